/* The certificate of a device whose address changes, and whose owner brings one. */
/* test: needs-events */
#include "support/site.h"

#include <sf/start.h>
#include <sf/tls.h>

static const sf_route home_route = { SF_GET("/", say_ok) };
static const char *folder;
static sf_app *app;

static void start(const char *address)
{
    sf_stop(app);
    sf_app_options options = *site_options((sf_module){ ROUTES(&home_route) });
    options.settings =
        SF_NAMES(scratch_printf("SF_LISTEN=%s:0", address), "SF_TLS_CERT=self-signed",
                 "SF_LOG_LEVEL=error", scratch_printf("SF_DATA_DIR=%s", folder),
                 scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR));
    sf_error error;
    if (!(app = sf_start(&options, &error)))
        fail_msg("%s", error.message);
}

static bool is_trusted(const char *address, const char *certificate)
{
    const char *url = scratch_printf("https://%s%s/", address, strrchr(sf_app_base_url(app), ':'));
    return !process_run(SF_NAMES(require_program("curl"), "-sf", "--noproxy", "*", "--cacert",
                                 certificate, url),
                        NULL, NULL)
                ->status;
}

static const char *own(void)
{
    return scratch_printf("%s/self-signed.pem", folder);
}

static const char *own_key(void)
{
    return strstr(scratch_read(own()), "-----BEGIN PRIVATE");
}

static int set_up(void **state)
{
    folder = scratch_folder();
    return 0;
}

static int tear_down(void **state)
{
    sf_stop(app);
    app = NULL;
    return 0;
}

static void it_names_the_address_and_follows_it_with_the_same_key(void **state)
{
    start("127.0.0.2");
    const char *first = scratch_write(scratch_folder(), "first", scratch_read(own()));
    const char *key = own_key();
    start("127.0.0.2");
    assert_true(is_trusted("127.0.0.2", first));
    start("127.0.0.3");
    assert_true(is_trusted("127.0.0.3", scratch_write(folder, "second", scratch_read(own()))));
    assert_string_equal(own_key(), key);
}

static void a_new_address_of_the_machine_is_named_without_a_restart(void **state)
{
    start("0.0.0.0");
    const char *before = scratch_write(scratch_folder(), "before", scratch_read(own()));
    assert_true(is_trusted("127.0.0.1", before));
    assert_false(is_trusted("127.0.0.9", before));
    assert_true(is_trusted("127.0.0.9", own()));
}

static void a_file_that_a_power_cut_damaged_is_replaced(void **state)
{
    start("127.0.0.1");
    const char *whole = scratch_read(own());
    for (const char *const *text =
             SF_NAMES("", scratch_printf("%.*s", (int)strlen(whole) - 90, whole));
         *text; text++) {
        scratch_write(folder, "self-signed.pem", *text);
        scratch_write(folder, "certificate.pem", *text);
        start("127.0.0.1");
        assert_true(is_trusted("127.0.0.1", own()));
    }
}

static void an_owners_pair_is_used_at_once_and_until_it_is_removed(void **state)
{
    start("127.0.0.1");
    const char *pair = make_certificate("IP:127.0.0.1");
    sf_buffer saved = { .arena = scratch_arena() };
    sf_buffer_printf(&saved, "%s", "\xef\xbb\xbf  ");
    for (const char *c = scratch_read(pair); *c; c++)
        sf_buffer_printf(&saved, "%s%c", *c == '\n' ? "\r" : "", *c);
    assert_false(is_trusted("127.0.0.1", pair));
    assert_int_equal(sf_tls_install(app, sf_buffer_text(&saved), NULL, NULL), SF_OK);
    assert_true(is_trusted("127.0.0.1", pair));
    start("127.0.0.1");
    assert_true(is_trusted("127.0.0.1", pair));
    assert_int_equal(sf_tls_remove(app, NULL), SF_OK);
    assert_true(is_trusted("127.0.0.1", own()));
}

static const char *made_with(const char *const *options)
{
    const char *const *command = SF_NAMES(require_program("openssl"), "req", "-x509", "-nodes",
                                          "-subj", "/CN=a", "-keyout", "-");
    return process_output(process_run(scratch_join(command, options), NULL, NULL));
}

static void assert_refused(const char *certificate, const char *key, const char *cause)
{
    sf_error error;
    assert_int_equal(sf_tls_install(app, certificate, key, &error), SF_INVALID);
    assert_has(error.message, cause);
}

static void a_bad_pair_is_refused_with_its_cause_and_changes_nothing(void **state)
{
    start("127.0.0.1");
    const char *pair = scratch_read(make_certificate("IP:127.0.0.1"));
    assert_refused("hello", pair, "not a certificate");
    assert_refused(NULL, NULL, "not a certificate");
    assert_refused(pair, "", "The key must be");
    assert_refused(pair, own_key(), "does not belong");
    assert_refused(made_with(SF_NAMES("-newkey", "rsa:1024")), NULL, "too weak");
    assert_refused(
        made_with(SF_NAMES("-newkey", "ed25519", "-addext", "extendedKeyUsage=clientAuth")), NULL,
        "not meant");
    assert_true(is_trusted("127.0.0.1", own()));

    const char *for_a_day = made_with(SF_NAMES("-newkey", "ed25519", "-days", "1"));
    sf_error error;
    site_start((sf_module){ 0 }, SF_NAMES("SF_TLS_CERT=self-signed"));
    sf_test_advance(site, "3650d");
    sf_test_advance(site, "3650d");
    assert_int_equal(sf_tls_install(sf_test_task(site)->app, for_a_day, NULL, &error), SF_INVALID);
    assert_has(error.message, "has expired");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_names_the_address_and_follows_it_with_the_same_key),
        TEST(a_new_address_of_the_machine_is_named_without_a_restart),
        TEST(a_file_that_a_power_cut_damaged_is_replaced),
        TEST(an_owners_pair_is_used_at_once_and_until_it_is_removed),
        TEST(a_bad_pair_is_refused_with_its_cause_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
