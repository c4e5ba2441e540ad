/* test: needs-dlopen needs-smtp needs-fetch on-events */
/* Which shared libraries the sample maps, and what it does without one. */
#include "support/smtp.h"
#include "support/support.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IDLE_LIBRARIES = 16 };

/* Their paths, one to a line. A sanitizer's own are left out. */
static const char *mapped(const test_server *server)
{
    const char *script = "grep -o '/[^ ]*\\.so\\.[^ ]*' /proc/$0/maps | sort -u |"
                         "grep -vE 'lib(asan|ubsan|tsan|stdc|gcc_s)'";
    const char *pid = scratch_printf("%d", server->process->pid);
    return process_output(process_run(SF_NAMES("sh", "-c", script, pid), NULL, NULL));
}

/* What the program's ELF notes tell a packager that it may load, or NULL. */
static const char *noted_soname(const char *stem)
{
    const char *pattern = scratch_printf("(?<=\"soname\":\\[\")%s\\.so[0-9.]*", stem);
    const char *found =
        process_output(process_run(SF_NAMES("grep", "-aoP", pattern, (SAMPLE_APP)), NULL, NULL));
    return *found ? scratch_printf("%.*s", (int)strcspn(found, "\n"), found) : NULL;
}

static const char *searched_first(const char *folder)
{
    return scratch_printf("LD_LIBRARY_PATH=%s", folder);
}

static void the_idle_sample_maps_only_what_it_needs(void **state)
{
    const char *idle = NULL;
    for (const char *const *mail =
             SF_NAMES("SF_MAIL_URL=file:mail", "SF_MAIL_URL=smtp://127.0.0.1:1");
         *mail; mail++) {
        test_server *server = server_start(NULL, SF_NAMES(*mail));
        sf_assert_status(http_get(server->port, "/login", NULL), 200);
        idle = mapped(server);
        server_stop(server);
        assert_has(idle, on_events() ? "libuv." : "libcivetweb.");
        assert_in_range(count_of(idle, "\n"), 1, MOST_IDLE_LIBRARIES);
        for (const char *const *name = SF_NAMES("libcurl", "libssl", "libidn2", "libzxcvbn",
                                                on_events() ? "libcivetweb" : "libuv");
             *name; name++)
            assert_int_equal(count_of(idle, *name), 0);
        /* The page has a sealed token, for which only an older processor needs OpenSSL. */
        if (sodium_init() >= 0 && crypto_aead_aes256gcm_is_available())
            assert_int_equal(count_of(idle, "libcrypto"), 0);
    }
}

/* If this fails, a function is missing from steadfast_load, or a source lacks its loaded/ header.
 */
static void no_library_is_both_loaded_and_linked(void **state)
{
    assert_non_null(noted_soname("libcurl"));
    const char *linked = process_output(
        process_run(SF_NAMES(require_program("readelf"), "-d", SAMPLE_APP), NULL, NULL));
    assert_has(linked, "[libsodium.");
    for (const char *at = linked; (at = strstr(at, "[lib")); at++)
        if (noted_soname(scratch_printf("%.*s", (int)strcspn(at + 1, "."), at + 1)))
            fail_msg("the sample is linked with %.*s", (int)strcspn(at, "\n"), at);
}

/* An empty file that is found first stands for a library that is not there. */
static void start_up_stops_with_the_package_of_a_needed_library(void **state)
{
    const struct {
        const char *stem, *package;
        const char *const *needed_with; /* NULL if the sample always needs it */
    } cases[] = {
        { "libcurl", "libcurl4", NULL },
        { "libcrypto", "libssl3", NULL },
        { "libidn2", "libidn2-0", NULL },
        { "libzxcvbn", "libzxcvbn0", NULL },
        { "libqrcodegen", "libqrcodegen1", NULL },
        { "libcbor", "libcbor0.", NULL },
        { "libcsv", "libcsv3", NULL },
        { on_events() ? "libuv" : "libcivetweb", on_events() ? "libuv1" : "libcivetweb1", NULL },
        { "libssl", "libssl3", SF_NAMES("SF_TLS_CERT=self-signed") },
        { "libpq", "libpq5", SF_NAMES("SF_DATABASE_URL=postgresql://127.0.0.1:1/app") },
        { "libhiredis", "libhiredis",
          SF_NAMES("RATE_LIMIT_STRATEGY=redis", "REDIS_URL=redis://127.0.0.1:1") },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *soname = noted_soname(cases[i].stem), *folder = scratch_folder();
        if (!soname || (strcmp(cases[i].stem, "libssl") == 0 && !SF_BUILT_EVENTS))
            continue; /* this build leaves its feature out */
        scratch_write(folder, soname, "");
        const char *const *settings = SF_NAMES(searched_first(folder));
        if (cases[i].needed_with) {
            assert_exit(app_command(SF_NAMES("routes"), settings, NULL), 0);
            settings = scratch_join(settings, cases[i].needed_with);
        }
        for (const char *const *command = SF_NAMES("check", "serve"); *command; command++) {
            test_process *app = app_command(SF_NAMES(*command), settings, NULL);
            assert_exit(app, 1);
            assert_has(process_errors(app), scratch_printf("the package %s", cases[i].package));
        }
    }
}

static void check_also_finds_a_library_that_lacks_a_function(void **state)
{
    const char *folder = scratch_folder();
    assert_int_equal(symlink(BUILD_DIR "/tests/preload/libfake-time.so",
                             scratch_printf("%s/%s", folder, noted_soname("libzxcvbn"))),
                     0);
    test_process *app = app_command(SF_NAMES("check"), SF_NAMES(searched_first(folder)), NULL);
    assert_exit(app, 1);
    assert_has(process_errors(app), "undefined symbol: Zxcvbn");
}

static void a_library_that_is_away_for_a_while_loses_nothing(void **state)
{
    int port = scratch_port();
    test_process *mail = smtp_start(port, "plain", NULL);
    const char *folder = scratch_folder();
    test_server *server = server_start_with_ada(
        SF_NAMES(searched_first(folder), scratch_printf("SF_MAIL_URL=smtp://127.0.0.1:%d", port)));
    const char *curl = scratch_write(folder, noted_soname("libcurl"), "");
    const char *zxcvbn = scratch_write(folder, noted_soname("libzxcvbn"), "");

    sf_assert_status(http_post(server->port, "/api/reset", NULL, "email=" ADA), 200);
    process_await(server->process, "the package libcurl4");
    assert_int_equal(unlink(curl), 0);
    const char *token = token_in(process_await(mail, "For ['" ADA "']"));

    const char *form = scratch_printf("token=%s&password=quite-another-" PASSWORD, token);
    sf_assert_status(http_post(server->port, "/api/reset/confirm", NULL, "%s", form), 500);
    process_await(server->process, "the package libzxcvbn0");
    assert_int_equal(unlink(zxcvbn), 0);
    sf_assert_status(http_post(server->port, "/api/reset/confirm", NULL, "%s", form), 200);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_idle_sample_maps_only_what_it_needs),
        cmocka_unit_test(no_library_is_both_loaded_and_linked),
        cmocka_unit_test(start_up_stops_with_the_package_of_a_needed_library),
        cmocka_unit_test(check_also_finds_a_library_that_lacks_a_function),
        cmocka_unit_test(a_library_that_is_away_for_a_while_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
