#include "base/clock.h"
#include "base/settings.h"
#include "support/support.h"

#include <sf/auth.h>

static sf_settings *load(const char *const *entries)
{
    return sf_settings_load(scratch_arena(), entries);
}

static const char *in_file(const char *name, const char *contents)
{
    return scratch_printf("%s_FILE=%s", name, scratch_write(scratch_folder(), "value", contents));
}

/* Empty if there is none. */
static const char *failure(sf_settings *settings)
{
    sf_error error;
    return sf_settings_status(settings, &error) ? scratch_printf("%s", error.message) : "";
}

static void collect(void *text, sf_log_level level, const char *line)
{
    sf_buffer_printf(text, "%s\n", line);
}

static const char *warnings(sf_settings *settings)
{
    sf_buffer text = { .arena = scratch_arena() };
    sf_settings_warn(settings, &(sf_logger){ .sink = { collect, &text } });
    return sf_buffer_text(&text);
}

static void a_secret_comes_from_a_file_however_it_was_saved(void **state)
{
    static const char *const saved[] = { "s3 cret", "s3 cret\n", "\xef\xbb\xbfs3 cret\r\n\r\n" };
    for (size_t i = 0; i < COUNT(saved); i++) {
        sf_settings *settings = load(SF_NAMES(in_file("SHOP_KEY", saved[i]),
                                              "SHOP_KEY=", in_file("SF_MAIL_URL", saved[i]),
                                              in_file("REDIS_URL", saved[i]), "REDIS_URL=s3 cret"));
        assert_string_equal(sf_setting_secret(settings, "SHOP_KEY"), "s3 cret");
        assert_string_equal(sf_setting_text(settings, "SF_MAIL_URL", NULL), "s3 cret");
        assert_string_equal(sf_setting_text(settings, "REDIS_URL", NULL), "s3 cret");
        assert_string_equal(failure(settings), "");
        assert_string_equal(warnings(settings), "");
    }
}

static void an_app_may_give_name_file_a_meaning_of_its_own(void **state)
{
    sf_settings *settings = load(SF_NAMES("FEED_URL=a", "FEED_URL_FILE=b"));
    assert_string_equal(sf_setting_text(settings, "FEED_URL", NULL), "a");
    assert_string_equal(sf_setting_text(settings, "FEED_URL_FILE", NULL), "b");
    assert_string_equal(failure(settings), "");
}

static void a_file_that_gives_no_secret_is_named(void **state)
{
    const char *const cases[][3] = {
        { "KEY_FILE=/no/such/hunter2", NULL, "KEY_FILE names a file that cannot be read: No such" },
        { scratch_printf("KEY_FILE=%s", scratch_folder()), NULL, "Is a directory" },
        { in_file("KEY", " \r\n"), NULL, "KEY_FILE names an empty file" },
        { in_file("KEY", scratch_repeat("x", 65537)), NULL, "at most 64 KiB" },
        { "KEY_FILE=" SAMPLE_APP, NULL, "a file of text" },
        { in_file("KEY", "hunter2"), "KEY=hunter22", "KEY and KEY_FILE are both set" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sf_settings *settings = load(SF_NAMES(cases[i][0], cases[i][1]));
        assert_null(sf_setting_secret(settings, "KEY"));
        assert_has(failure(settings), cases[i][2]);
        assert_null(strstr(failure(settings), "hunter2"));
    }
}

static void quotes_are_dropped(void **state)
{
    sf_settings *settings =
        load(SF_NAMES("SF_DATA_DIR=\"/srv/x\"\r", "SF_THREADS='8'", "SHOP_OPEN=\"yes\"",
                      "SF_LISTEN=\"\"", "SF_MAIL_FROM=\"Shop\" <a@b.example>"));
    assert_string_equal(sf_setting_text(settings, "SF_DATA_DIR", NULL), "/srv/x");
    assert_int_equal(sf_setting_int(settings, "SF_THREADS", 1, 1, 9), 8);
    assert_true(sf_setting_bool(settings, "SHOP_OPEN", false));
    assert_null(sf_setting_text(settings, "SF_LISTEN", NULL));
    assert_string_equal(sf_setting_text(settings, "SF_MAIL_FROM", NULL), "\"Shop\" <a@b.example>");
    assert_string_equal(warnings(settings), "");
}

static void quotes_stay_where_stored_data_may_depend_on_them(void **state)
{
    const char *folder = scratch_folder();
    scratch_write(folder, "'limits.db'", "");
    assert_return_code(chdir(folder), 0);
    sf_settings *settings =
        load(SF_NAMES("SF_SECRET=\"hunter2\"", "SHOP_KEY='k'", "RATE_LIMIT_KEY_PREFIX='rl'",
                      "RATE_LIMIT_DATABASE='limits.db'"));
    assert_string_equal(sf_setting_secret(settings, "SF_SECRET"), "\"hunter2\"");
    assert_string_equal(sf_setting_text(settings, "SHOP_KEY", NULL), "'k'");
    assert_string_equal(sf_setting_text(settings, "RATE_LIMIT_KEY_PREFIX", NULL), "'rl'");
    assert_string_equal(sf_setting_text(settings, "RATE_LIMIT_DATABASE", NULL), "'limits.db'");
    assert_int_equal(count_of(warnings(settings), "is in quotes"), 4);
    assert_null(strstr(warnings(settings), "hunter2"));
}

static void a_short_lifetime_needs_a_clear_unit(void **state)
{
    enum { DAY = 86400000 };
    static const struct {
        const char *entry;
        int64_t doubtful_ms, ms;
        bool refused, warned;
    } cases[] = {
        { "AGE=90", DAY, 7, true, false },           { "AGE=\"6 M\"", DAY, 7, true, false },
        { "AGE=90s", DAY, 90000, false, false },     { "AGE=6min", DAY, 360000, false, false },
        { "AGE=1h30m", DAY, 5400000, false, false }, { "AGE=86400", DAY, DAY, false, false },
        { "AGE=900", 120000, 900000, false, true },  { "AGE=", DAY, 7, false, false },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sf_settings *settings = load(SF_NAMES(cases[i].entry));
        assert_int_equal(sf_setting_lifetime(settings, "AGE", 7, 1, cases[i].doubtful_ms),
                         cases[i].ms);
        assert_int_equal(count_of(failure(settings), "clear unit"), cases[i].refused);
        assert_int_equal(count_of(warnings(settings), "AGE has no unit"), cases[i].warned);
    }
}

static const char *checked(const char *const *settings)
{
    test_process *check = app_command(SF_NAMES("check"), settings, NULL);
    assert_exit(check, 0);
    return process_errors(check);
}

static void check_suggests_the_name_that_was_meant(void **state)
{
    static const char *const cases[][2] = {
        { "SF_DATABSE_URL", "SF_DATABASE_URL" },
        { "SF_DB_URL", "SF_DATABASE_URL" },
        { "sf_threads", "SF_THREADS" },
        { "SF_SECERT_FLIE", "SF_SECRET_FILE" },
        { "SF_EVN", "SF_ENV" },
        { "RATE_LIMT_STRATEGY", "RATE_LIMIT_STRATEGY" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_has(checked(SF_NAMES(scratch_printf("%s=x", cases[i][0]))),
                   scratch_printf("%s is set but nothing reads it; did you mean %s?", cases[i][0],
                                  cases[i][1]));

    assert_has(checked(SF_NAMES("REDIS_URL=redis://127.0.0.1")), "RATE_LIMIT_STRATEGY=redis");
    /* The sample's events use Redis, so this takes an app without them. */
    sf_test *app = sf_test_new(&(sf_app_options){ 0 }, SF_NAMES("REDIS_URL=redis://127.0.0.1",
                                                                "RATE_LIMIT_STRATEGY=memory"));
    assert_has(sf_test_log(app), "RATE_LIMIT_STRATEGY=redis");
    sf_test_free(app);
}

static void names_that_are_merely_not_in_use_get_no_warning(void **state)
{
    assert_string_equal(checked(SF_NAMES("SF_MAIL_STARTTLS=off", "RATE_LIMIT_DATABASE=x",
                                         "SF_TEST_STRICT=1", "SF_CALLER_DIR=/", "SF_SCREENSHOTS=x",
                                         "SSL_CERT_DIR=/", "DATABASE_URL=x")),
                        "");
}

static void the_app_stops_before_it_touches_data(void **state)
{
    static const char *const cases[][2] = {
        { "SF_AUDIT_RETENTION=90", "SF_AUDIT_RETENTION is \"90\"" },
        { "SF_SESSION_LIFETIME=30", "SF_SESSION_LIFETIME is \"30\"" },
        { "SF_SECRET_FILE=/no/such", "SF_SECRET_FILE names" },
        { "SF_METRICS_TOKEN_FILE=/no/such", "SF_METRICS_TOKEN_FILE names" },
        { "SF_DATABASE_URL_FILE=/no/such", "SF_DATABASE_URL_FILE names" },
        { "SF_MAIL_URL_FILE=/no/such", "SF_MAIL_URL_FILE names" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_server *server = server_launch(NULL, SF_NAMES(cases[i][0]), NULL);
        assert_exit(server->process, 1);
        assert_has(server_log(server), cases[i][1]);
        assert_int_equal(access(server->data_dir, F_OK), -1);
    }
}

static void a_database_opens_with_its_secret_from_a_file(void **state)
{
    test_server *server = server_start(NULL, SF_NAMES("SF_SECRET='0123456789abcdef'"));
    server_stop(server);
    server_stop(
        server_start(server->data_dir, SF_NAMES(in_file("SF_SECRET", "'0123456789abcdef'\r\n"))));
    assert_null(scratch_read(scratch_printf("%s/secret", server->data_dir)));
}

static void a_secret_file_that_does_not_fit_stops_start_up_and_names_both(void **state)
{
    test_server *server = server_start(NULL, NULL);
    server_stop(server);
    const char *const *settings = SF_NAMES(in_file("SF_SECRET", "0123456789abcdef"));
    for (const char *const *verdict = SF_NAMES("does:", "has none"); *verdict; verdict++) {
        server = server_launch(server->data_dir, settings, NULL);
        assert_exit(server->process, 1);
        assert_has(server_log(server), scratch_printf("SF_SECRET_FILE (%s) does not match",
                                                      strchr(*settings, '=') + 1));
        assert_has(server_log(server), scratch_printf("%s/secret %s", server->data_dir, *verdict));
        scratch_write(server->data_dir, "secret", "neither is this the one");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_comes_from_a_file_however_it_was_saved),
        cmocka_unit_test(an_app_may_give_name_file_a_meaning_of_its_own),
        cmocka_unit_test(a_file_that_gives_no_secret_is_named),
        cmocka_unit_test(quotes_are_dropped),
        cmocka_unit_test(quotes_stay_where_stored_data_may_depend_on_them),
        cmocka_unit_test(a_short_lifetime_needs_a_clear_unit),
        cmocka_unit_test(check_suggests_the_name_that_was_meant),
        cmocka_unit_test(names_that_are_merely_not_in_use_get_no_warning),
        cmocka_unit_test(the_app_stops_before_it_touches_data),
        cmocka_unit_test(a_database_opens_with_its_secret_from_a_file),
        cmocka_unit_test(a_secret_file_that_does_not_fit_stops_start_up_and_names_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
