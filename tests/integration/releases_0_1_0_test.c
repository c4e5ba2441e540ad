/* What release 0.1.0 stored must open, whole, in every later one. */
#include "sample.h"
#include "support/account.h"
#include "support/clock.h"
#include "support/postgresql.h"

/* What its files were made with, and a moment a minute later. */
#define SECRET "SF_SECRET=the secret of release 0.1.0"
#define NOW_MS INT64_C(1798233683000)

static fake_clock time_then;

static void start_then(const char *const *settings)
{
    fake_clock_start(&time_then);
    time_then.wall = NOW_MS;
    sf_app_options options = sample_options;
    options.clock = &time_then.clock;
    app = sf_test_new(&options, settings);
}

static void open_release(void)
{
    const char *folder = scratch_folder();
    for (const char *const *name = SF_NAMES("app.db", "rate-limits.db"); *name; name++)
        assert_exit(
            process_run(SF_NAMES(require_program("cp"),
                                 scratch_printf(SOURCE_DIR "/tests/data/releases/0.1.0/%s", *name),
                                 folder),
                        NULL, NULL),
            0);
    start_then(
        SF_NAMES(SECRET, "RATE_LIMIT_STRATEGY=sqlite", scratch_printf("SF_DATA_DIR=%s", folder)));
}

/* `codes` are one from the authenticator and a recovery code. */
static void check_ada(const char *session, const char *const *codes)
{
    sf_test_request request = { .path = "/api/notes/1",
                                .headers =
                                    SF_NAMES(scratch_printf("Authorization: Bearer %s", session)) };
    assert_string_equal(sf_test_send(stranger(), &request)->body,
                        "{\"id\":1,\"title\":\"Łódź\",\"body\":\"Kept\"}");
    request.path = "/api/me";
    sf_assert_json(sf_test_send(stranger(), &request), "features", "[\"admin\"]");

    for (const char *const *code = codes; *code; code++) {
        const char *challenge = sf_test_json(log_in(stranger(), PASSWORD), "challenge");
        sf_assert_status(
            sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s", challenge, *code),
            200);
    }
    sf_assert_status(confirm_reset(stranger(), token_in(next_link_mail(app)), NEW_PASSWORD), 200);
}

static void its_accounts_notes_and_queued_mail_are_there(void **state)
{
    open_release();
    check_ada("6c428WHo0bBy_cgdnkH6mt3ny9hfVG3Lr6SQ2eL91nw",
              SF_NAMES("662583", "NP7QF3-4HIZND-SA4GMF-2YO6SF"));
}

static void open_release_on_postgresql(void)
{
    if (!SF_BUILT_POSTGRESQL)
        skip();
    const char *url = postgresql_url();
    postgresql_ask(url, scratch_read(SOURCE_DIR "/tests/data/releases/0.1.0/postgresql.sql"));
    start_then(
        SF_NAMES(SECRET, "RATE_LIMIT_STRATEGY=sqlite", scratch_printf("SF_DATABASE_URL=%s", url)));
}

static void so_they_are_on_postgresql_with_a_queued_link_request(void **state)
{
    open_release_on_postgresql();
    check_ada("4zte9jE1b2yHdZeBHXShbud8SGr2iOhoWUWXNZIU_uA",
              SF_NAMES("989864", "3CROWU-6X6WDY-3T6SDF-WSELO3"));

    const char *mail = next_link_mail(app);
    assert_has(mail, "To: bob@example.com");
    sf_test_client *bob = stranger();
    sf_assert_status(confirm_reset(bob, token_in(mail), NEW_PASSWORD), 200);
    sf_assert_status(
        sf_test_post(bob, "/api/login", "email=bob@example.com&password=" NEW_PASSWORD), 200);
    sf_assert_json(sf_test_post(bob, "/api/notes", "title=Next"), "id", "2");
}

/* Spends a budget under the key that the release used for an account: its email's hash. */
static void spend_as_released(const char *prefix, int points, const char *window)
{
    const sf_limit limit = {
        .keyPrefix = prefix, .limit = points, .window = window, .onStoreError = SF_FAIL_OPEN
    };
    sf_limiter *limiter = sf_limiter_for(sf_app_limits(sf_test_task(app)->app), &limit, NULL);
    assert_false(
        sf_limiter_charge(limiter, sf_sha256(scratch_arena(), ADA, strlen(ADA)), points).allowed);
}

static void check_counts_cookies_and_events(void)
{
    spend_as_released("login-account", 20, "2h");
    spend_as_released("2fa-account", 10, "1d");
    const char *signature =
        sf_app_sign(sf_test_task(app)->app, scratch_arena(), "device", "1 1 " ADA " laptop");
    sf_test_request login = { .method = "POST",
                              .path = "/api/login",
                              .headers = SF_NAMES(
                                  scratch_printf("Cookie: sf_device=laptop.%s", signature)) };
    for (const char *const *email = SF_NAMES(ADA, "new@example.com"); *email; email++) {
        assert_int_equal(sf_auth_set_email(sf_test_task(app), 1, *email, NULL), SF_OK);
        assert_int_equal(guess_from_everywhere(*email, 1), 0);
        login.body = scratch_printf("{\"email\":\"%s\",\"password\":\"" PASSWORD "\"}", *email);
        const sf_test_response *known = sf_test_send(stranger(), &login);
        sf_assert_status(known, 200);
        sf_assert_status(sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=000000",
                                      sf_test_json(known, "challenge")),
                         429);
    }
    assert_string_equal(stored("SELECT user_id AS it FROM auth_events WHERE event = '2fa-on'"),
                        "1");
}

static void its_counts_device_cookies_and_events_outlast_a_new_email(void **state)
{
    open_release();
    check_counts_cookies_and_events();
}

static void so_they_do_on_postgresql(void **state)
{
    open_release_on_postgresql();
    check_counts_cookies_and_events();
}

static void its_blocks_hold_for_their_hour(void **state)
{
    open_release();
    sf_test_client *blocked = sf_test_connect(app, "203.0.113.7");
    for (int minutes = 0; minutes <= 60; minutes += 30) {
        sf_assert_status(sf_test_get(blocked, "/api/ping"), minutes < 60 ? 429 : 200);
        sf_assert_status(sf_test_get(blocked, "/api/reports"), minutes < 60 ? 429 : 200);
        fake_clock_advance(&time_then, 30 * 60000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(its_accounts_notes_and_queued_mail_are_there),
        TEST(so_they_are_on_postgresql_with_a_queued_link_request),
        TEST(its_counts_device_cookies_and_events_outlast_a_new_email),
        TEST(so_they_do_on_postgresql),
        TEST(its_blocks_hold_for_their_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
