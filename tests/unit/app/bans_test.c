/* An operator's bans and overrides, through the functions of sf/bans.h. */
/* test: on-postgresql */
#include "support/postgresql.h"
#include "support/site.h"

#include <sys/stat.h>

#define DIGEST "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const sf_limit fixed = { .points = 3, .duration = 60, .keyPrefix = "fixed" };

static const char *team_of(sf_request *req)
{
    return sf_request_header(req, "X-Team");
}

static const sf_module module = {
    ROUTES(
        ROUTE(SF_GET("/fixed", say_ok),
              .rateLimit = { .points = 3, .duration = 60, .keyPrefix = "fixed" }),
        ROUTE(SF_GET("/smooth", say_ok), .requireAuth = true,
              .rateLimit = { .limit = 4, .window = "2d", .keyPrefix = "smooth", .by = SF_BY_USER }),
        ROUTE(SF_GET("/team", say_ok),
              .rateLimit = { .limit = 2, .window = "1m", .keyPrefix = "team", .key = team_of }),
        ROUTE(SF_GET("/cap", say_ok), .rateLimit = { .inFlight = 1, .keyPrefix = "cap" }),
        ROUTE(SF_GET("/open", say_ok))),
    .limits = (const sf_limit *const[]){ &fixed, NULL },
};

static sf_error error;

static void start(const char *const *settings)
{
    site_start(module, with_test_database(settings));
}

static sf_status ban(const char *prefix, const char *key, const char *duration)
{
    return sf_ban_add(sf_test_task(site), prefix, key, duration, &error);
}

static sf_status lift(const char *prefix, const char *key)
{
    return sf_ban_lift(sf_test_task(site), prefix, key, &error);
}

static sf_status override(const char *prefix, const char *key, int64_t points, const char *window)
{
    return sf_limit_override_set(sf_test_task(site), prefix, key, points, window, &error);
}

static const sf_test_response *from(const char *address, const char *path, const char *header)
{
    return sf_test_send(sf_test_connect(site, address),
                        &(sf_test_request){ .path = path, .headers = SF_NAMES(header) });
}

static int allowed(const char *path, const char *header)
{
    int count = 0;
    while (count < 100 && from(NULL, path, header)->status == 200)
        count++;
    return count;
}

#define AS_ADA "Authorization: Bearer ada"
#define AS_ROOT "Authorization: Bearer root"

static void a_ban_leaves_the_count_alone(void **state)
{
    for (const char *const *strategy = SF_NAMES("", "memory", "sqlite"); *strategy; strategy++) {
        start(SF_NAMES(scratch_printf("RATE_LIMIT_STRATEGY=%s", *strategy)));
        sf_assert_status(from(NULL, "/fixed", NULL), 200);
        assert_int_equal(ban("fixed", "192.0.2.1", "2s"), SF_OK);
        for (int i = 0; i < 5; i++)
            sf_assert_header(from(NULL, "/fixed", NULL), "Retry-After", "2");
        sf_assert_status(from(NULL, "/team", NULL), 200);
        sf_assert_status(from("192.0.2.2", "/fixed", NULL), 200);
        sf_test_advance(site, "2s");
        assert_int_equal(sf_rows_count(sf_ban_list(sf_test_task(site), NULL)), 0);
        assert_int_equal(lift("fixed", "192.0.2.1"), SF_NOT_FOUND);
        sf_assert_status(from(NULL, "/fixed", NULL), 200);

        assert_int_equal(ban("fixed", "192.0.2.1", NULL), SF_OK);
        sf_assert_header(from(NULL, "/fixed", NULL), "Retry-After", "60");
        assert_int_equal(lift("fixed", "192.0.2.1"), SF_OK);
        assert_int_equal(allowed("/fixed", NULL), 1);
    }
}

static void an_address_is_read_in_any_usual_spelling(void **state)
{
    /* As typed, as listed, a client that it bans, and one that it does not. */
    const char *const cases[][4] = {
        { " 203.0.113.7\r\n", "203.0.113.7", "::ffff:203.0.113.7", "203.0.113.8" },
        { "\xEF\xBB\xBF"
          "203.0.113.7:443",
          "203.0.113.7", "203.0.113.7", "203.0.113.6" },
        { "203.0.113.7/32", "203.0.113.7", "203.0.113.7", "cb00:7107::1" },
        { "[::FFFF:CB00:7107]:80", "203.0.113.7", "203.0.113.7", "::1" },
        { "203.0.113.77 / 24", "203.0.113.0/24", "203.0.113.255", "203.0.114.0" },
        { "::ffff:203.0.112.0/119", "203.0.112.0/23", "203.0.113.1", "203.0.111.255" },
        { "0.0.0.0/0", "0.0.0.0/0", "8.8.8.8", "2001:db8::1" },
        { "2001:db8:1:2::7", "2001:db8:1:2::/64", "2001:db8:1:2:ffff::1", "2001:db8:1:3::7" },
        { "[2001:0DB8:1:2:0:0:0:7]:8080", "2001:db8:1:2::/64", "2001:db8:1:2::7", "2001:db8::" },
        { "2001:db8:1:2::7/128", "2001:db8:1:2::/64", "2001:db8:1:2::7", "2001:db8:1:1::7" },
        { "2001:db8:1:2::/47", "2001:db8::/47", "2001:db8:0:ffff::1", "2001:db8:2::1" },
        { "fe80::1%eth0", "fe80::/64", "fe80::2", "fe81::1" },
        { "::1", "::/64", "::1", "127.0.0.1" },
    };
    start(SF_NAMES("RATE_LIMIT_FIXED_POINTS=99"));
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(ban("fixed", cases[i][0], "1h"), SF_OK);
        assert_string_equal(sf_rows_text(sf_ban_list(sf_test_task(site), "fixed"), 0, "key"),
                            cases[i][1]);
        sf_assert_status(from(cases[i][2], "/fixed", NULL), 429);
        sf_assert_status(from(cases[i][3], "/fixed", NULL), 200);
        assert_int_equal(lift("fixed", cases[i][1]), SF_OK);
    }
}

static void a_mistyped_address_is_refused_and_another_key_is_not(void **state)
{
    start(NULL);
    for (const char *const *typed = SF_NAMES(
             "203.0.113", "203.0.113.256", "203.0.113.7.", "203.0.113.07", "203.O.113.7",
             "203,0,113,7", "203.0.113.*", "203.0.x.x", "10.0/16", "203.0.113.0/33", "203.0.113.0/",
             "203.0.113.7:99999", "203.0.113.1-203.0.113.9", "203.0.113.1, 203.0.113.2",
             "\"203.0.113.7\"", "http://203.0.113.7/", "2001:db8::g", "2001:db8:1:2",
             "2001:db8::1::2", "2001:db8::/129", "[2001:db8::1", "::ffff:203.0.113.0/24");
         *typed; typed++) {
        if (ban("fixed", *typed, "1h") != SF_INVALID)
            fail_msg("%s was taken", *typed);
        assert_has(error.message, "neither an address nor a range");
    }
    for (const char *const *typed = SF_NAMES("", " ", "a\tb", "\xff", scratch_repeat("k", 513));
         *typed; typed++)
        assert_int_equal(ban("fixed", *typed, "1h"), SF_INVALID);
    assert_int_equal(ban("fixed", NULL, "1h"), SF_INVALID);

    sf_limiter *limiter = sf_limiter_for(sf_app_limits(sf_test_task(site)->app), &fixed, NULL);
    const char *const keys[][2] = {
        { "42", "42" },
        { "global", "global" },
        { "team:7:eu", "team:7:eu" },
        { "raw:a.b.c@example.com", "a.b.c@example.com" },
        { "raw:1.2.3", "1.2.3" },
        { "2001:DB8::7:" DIGEST, "2001:db8::/64:" DIGEST },
    };
    for (size_t i = 0; i < COUNT(keys); i++) {
        assert_true(sf_limiter_get(limiter, keys[i][1]).allowed);
        assert_int_equal(ban("fixed", keys[i][0], "1h"), SF_OK);
        assert_true(sf_limiter_consume(limiter, keys[i][1]).banned);
    }
}

static void a_banned_address_is_refused_whatever_the_limit_counts_by(void **state)
{
    start(NULL);
    for (const char *const *prefix = SF_NAMES("smooth", "team", "cap"); *prefix; prefix++) {
        const char *path = scratch_printf("/%s", *prefix);
        const char *header = **prefix == 't' ? "X-Team: red" : AS_ADA;
        assert_int_equal(ban(*prefix, "198.51.100.0/24", "1h"), SF_OK);
        sf_assert_header(from("198.51.100.9", path, header), "Retry-After", "3600");
        sf_assert_status(from(NULL, path, header), 200);
    }
    assert_int_equal(allowed("/smooth", AS_ADA), 3);
}

static void a_ban_from_every_limit_takes_an_address_or_a_user(void **state)
{
    start(NULL);
    assert_int_equal(ban(SF_ALL_LIMITS, "198.51.100.9", NULL), SF_INVALID);
    assert_int_equal(ban(SF_ALL_LIMITS, "key:red", "1h"), SF_INVALID);
    assert_int_equal(ban(SF_ALL_LIMITS, "198.51.100.9", "1h"), SF_OK);
    for (const char *const *path = SF_NAMES("/fixed", "/smooth", "/team", "/cap"); *path; path++)
        sf_assert_status(from("198.51.100.9", *path, AS_ROOT), 429);
    sf_assert_status(from("198.51.100.9", "/open", NULL), 200);

    assert_int_equal(ban(SF_ALL_LIMITS, "global", "1h"), SF_OK);
    sf_assert_status(from("unix", "/fixed", NULL), 429);

    assert_int_equal(ban(SF_ALL_LIMITS, "ada", "1h"), SF_OK);
    sf_assert_status(from(NULL, "/smooth", AS_ADA), 429);
    sf_assert_status(from(NULL, "/smooth", AS_ROOT), 200);
    /* To another limit the same text may name a team. */
    sf_limiter *limiter = sf_limiter_for(sf_app_limits(sf_test_task(site)->app), &fixed, NULL);
    assert_true(sf_limiter_consume(limiter, "ada").allowed);
}

static void what_a_key_function_returned_is_never_stored(void **state)
{
    start(NULL);
    assert_int_equal(ban("team", "key:secret-red", "1h"), SF_OK);
    sf_assert_status(from(NULL, "/team", "X-Team: secret-red"), 429);
    sf_assert_status(from(NULL, "/team", "X-Team: blue"), 200);
    const sf_task *task = sf_test_task(site);
    const sf_rows *row = sf_db_query(task->db, "SELECT key || typed AS it FROM sf_limit_rules");
    assert_null(strstr(sf_rows_text(row, 0, "it"), "secret"));
    assert_int_equal(lift("team", sf_rows_text(sf_ban_list(task, NULL), 0, "key")), SF_OK);
    sf_assert_status(from(NULL, "/team", "X-Team: secret-red"), 200);
}

static void a_ban_that_would_refuse_nobody_is_not_confirmed(void **state)
{
    start(SF_NAMES("RATE_LIMIT_ALLOWLIST=10.0.0.0/24", "RATE_LIMIT_TEAM_LOG_ONLY=true",
                   "RATE_LIMIT_CAP_ENABLED=false"));
    const char *const cases[][4] = {
        { "fixed", "10.0.0.7", "1h", "RATE_LIMIT_ALLOWLIST" },
        { "team", "192.0.2.1", "1h", "log-only" },
        { "cap", "192.0.2.1", "1h", "turned off" },
        { "fxied", "192.0.2.1", "1h", "there are: fixed" },
        { "fixed", "192.0.2.1", "0", "at least a second" },
        { "fixed", "ada@example.com", "1h", "not by email" },
        { "*", "ada@example.com", "1h", "not by email" },
        { "fixed", "192.0.2.1", "soon", "not a duration" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_not_equal(ban(cases[i][0], cases[i][1], cases[i][2]), SF_OK);
        assert_has(error.message, cases[i][3]);
    }

    assert_int_equal(ban(SF_ALL_LIMITS, "10.0.0.0/8", "1h"), SF_OK);
    sf_assert_status(from("10.0.1.7", "/fixed", NULL), 429);
    sf_assert_status(from("10.0.0.7", "/fixed", NULL), 200);
    sf_assert_status(from("10.0.1.7", "/team", NULL), 200);
    sf_assert_status(from("10.0.1.7", "/cap", NULL), 200);
}

static void a_key_that_its_limit_never_counts_by_is_refused(void **state)
{
    start(NULL);
    const char *const cases[][3] = {
        { "cap", "42", "counts by address" },
        { "cap", "key:red", "counts by address" },
        { "team", "red", "key:TEXT" },
        { "smooth", "key:ada", "a user's id" },
        { "smooth", "ada@example.com", "not by email" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(ban(cases[i][0], cases[i][1], "1h"), SF_INVALID);
        assert_has(error.message, cases[i][2]);
        assert_int_equal(override(cases[i][0], cases[i][1], 5, NULL), SF_INVALID);
        assert_int_equal(ban(cases[i][0], scratch_printf("raw:%s", cases[i][1]), "1h"), SF_OK);
    }
    assert_int_equal(ban("cap", "global", "1h"), SF_OK);
}

static void a_change_holds_once_its_transaction_commits(void **state)
{
    start(NULL);
    const sf_task *task = sf_test_task(site);
    for (int commits = 0; commits < 2; commits++) {
        sf_db_begin(task->db);
        assert_int_equal(sf_ban_add(task, "fixed", "192.0.2.1", "1h", &error), SF_OK);
        sf_assert_status(from(NULL, "/fixed", NULL), 200);
        if (commits)
            sf_db_commit(task->db);
        else
            sf_db_rollback(task->db);
    }
    sf_assert_header(from(NULL, "/fixed", NULL), "Retry-After", "3600");
}

static void another_process_follows_and_keeps_a_ban_through_new_numbers(void **state)
{
    const char *const *settings =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    site_start(module, settings);
    sf_test *first = site;
    assert_int_equal(ban("smooth", "ada", "30d"), SF_OK);

    site_start(module, scratch_join(settings, SF_NAMES("RATE_LIMIT_SMOOTH_POINTS=1000")));
    sf_assert_header(from(NULL, "/smooth", AS_ADA), "Retry-After", "2592000");
    assert_int_equal(sf_ban_lift(sf_test_task(first), "smooth", "ada", &error), SF_OK);
    sf_test_run_jobs(site);
    sf_assert_status(from(NULL, "/smooth", AS_ADA), 200);
}

static void an_idle_app_writes_nothing_even_when_a_ban_ends(void **state)
{
    site_start(module, NULL);
    assert_int_equal(ban("fixed", "192.0.2.1", "1s"), SF_OK);
    sf_test_run_jobs(site);
    const char *log = scratch_printf("%s/app.db-wal", sf_app_data_dir(sf_test_task(site)->app));
    struct stat before, after;
    assert_int_equal(stat(log, &before), 0);
    sf_test_advance(site, "1h");
    sf_test_run_jobs(site);
    assert_int_equal(stat(log, &after), 0);
    assert_int_equal(after.st_size, before.st_size);

    /* The next change deletes the ban that has ended. */
    assert_int_equal(ban("fixed", "192.0.2.2", "1s"), SF_OK);
    assert_int_equal(stat(log, &after), 0);
    assert_true(after.st_size > before.st_size);
    assert_int_equal(
        sf_rows_count(sf_db_query(sf_test_task(site)->db, "SELECT key FROM sf_limit_rules")), 1);
}

static void an_override_changes_one_keys_numbers_and_keeps_its_count(void **state)
{
    for (const char *const *strategy = SF_NAMES("", "memory", "sqlite"); *strategy; strategy++) {
        start(SF_NAMES(scratch_printf("RATE_LIMIT_STRATEGY=%s", *strategy)));
        assert_int_equal(allowed("/smooth", AS_ADA), 4);
        assert_int_equal(override("smooth", "ada", 10, NULL), SF_OK);
        assert_int_equal(allowed("/smooth", AS_ADA), 6);
        sf_assert_header(from(NULL, "/smooth", AS_ADA), "X-RateLimit-Limit", "10");
        assert_int_equal(allowed("/smooth", AS_ROOT), 4);

        /* The count stays where it is, though a limit with this window would count in memory. */
        assert_int_equal(override("smooth", "ada", 12, "1m"), SF_OK);
        assert_int_equal(allowed("/smooth", AS_ADA), 2);
        sf_assert_header(from(NULL, "/smooth", AS_ADA), "Retry-After", "5");
        const sf_rows *list = sf_limit_override_list(sf_test_task(site), "smooth");
        assert_int_equal(sf_rows_count(list), 1);
        assert_int_equal(sf_rows_int(list, 0, "window_ms"), 60000);

        assert_int_equal(sf_limit_override_clear(sf_test_task(site), "smooth", "ada", NULL), SF_OK);
        sf_assert_header(from(NULL, "/smooth", AS_ADA), "X-RateLimit-Limit", "4");
        assert_int_equal(sf_limit_override_clear(sf_test_task(site), "smooth", "ada", NULL),
                         SF_NOT_FOUND);
    }
}

static void the_narrowest_override_holds_and_lifts_no_ban(void **state)
{
    start(NULL);
    assert_int_equal(override("fixed", "192.0.2.1", 7, NULL), SF_OK);
    assert_int_equal(override("fixed", "192.0.2.0/24", 1, NULL), SF_OK);
    assert_int_equal(ban("fixed", "192.0.2.1", "1s"), SF_OK);
    assert_int_equal(allowed("/fixed", NULL), 0);
    sf_test_advance(site, "1s");
    assert_int_equal(allowed("/fixed", NULL), 7);
    sf_assert_status(from("192.0.2.2", "/fixed", NULL), 200);
    sf_assert_status(from("192.0.2.2", "/fixed", NULL), 429);

    assert_int_equal(override("cap", "192.0.2.1", 2, NULL), SF_OK);
    for (int i = 0; i < 3; i++)
        sf_assert_status(sf_test_send(visitor, &(sf_test_request){ .path = "/cap", .hold = true }),
                         i < 2 ? 200 : 429);
}

static void numbers_that_a_limit_cannot_have_are_refused(void **state)
{
    start(NULL);
    assert_int_equal(override("fixed", "ada", 0, NULL), SF_INVALID);
    assert_int_equal(override("smooth", "ada", INT64_MAX, NULL), SF_INVALID);
    assert_int_equal(override("smooth", "ada", 5, "0s"), SF_INVALID);
    assert_int_equal(override("cap", "ada", 5, "1m"), SF_INVALID);
    assert_int_equal(override(SF_ALL_LIMITS, "ada", 5, NULL), SF_NOT_FOUND);
    assert_int_equal(sf_rows_count(sf_limit_override_list(sf_test_task(site), NULL)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ban_leaves_the_count_alone),
        cmocka_unit_test(an_address_is_read_in_any_usual_spelling),
        cmocka_unit_test(a_mistyped_address_is_refused_and_another_key_is_not),
        cmocka_unit_test(a_banned_address_is_refused_whatever_the_limit_counts_by),
        cmocka_unit_test(a_ban_from_every_limit_takes_an_address_or_a_user),
        cmocka_unit_test(what_a_key_function_returned_is_never_stored),
        cmocka_unit_test(a_ban_that_would_refuse_nobody_is_not_confirmed),
        cmocka_unit_test(a_key_that_its_limit_never_counts_by_is_refused),
        cmocka_unit_test(a_change_holds_once_its_transaction_commits),
        cmocka_unit_test(another_process_follows_and_keeps_a_ban_through_new_numbers),
        cmocka_unit_test(an_idle_app_writes_nothing_even_when_a_ban_ends),
        cmocka_unit_test(an_override_changes_one_keys_numbers_and_keeps_its_count),
        cmocka_unit_test(the_narrowest_override_holds_and_lifts_no_ban),
        cmocka_unit_test(numbers_that_a_limit_cannot_have_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
