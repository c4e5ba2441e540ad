/*
 * Fails each of our allocations, and Jansson's, in turn. Under AddressSanitizer every request to an
 * arena is an allocation of its own, and the sanitizer reports any leak.
 */
#include "app/app.h"
#include "faults/countdown.h"
#include "sample.h"
#include "support/account.h"
#include "support/direct.h"

static void start_up_fails_in_words(void **state)
{
    const char *locales = scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR);
    const char *folder = scratch_printf("SF_DATA_DIR=%s", scratch_folder());
    sf_app_options options = sample_options;
    options.settings =
        SF_NAMES(locales, folder, "SF_METRICS_TOKEN=metrics", "RATE_LIMIT_STRATEGY=sqlite",
                 "SF_TRUSTED_ORIGINS=https://a.example");
    long nth = 0, refusals = 0;
    for (bool more = true; more;) {
        sf_error error = { 0 };
        arm(++nth);
        sf_app *started = sf_app_new(&options, &error);
        bool ready = started && sf_app_start(started, &error) == SF_OK;
        more = disarm();
        sf_app_free(started);
        if (!ready && !more)
            fail_msg("start-up failed with all the memory it asked for: %s", error.message);
        if (!ready)
            assert_has(error.message, "memory");
        refusals += !ready;
    }
    assert_true(refusals > 0);
    print_message("%ld allocations in start-up\n", nth - 1);
}

static sf_app *target;
static const char *bearer;

static void start_sample(void)
{
    app = sf_test_new(
        &sample_options,
        SF_NAMES("SF_LOG_LEVEL=error", "RATE_LIMIT_LOGIN_IP_POINTS=1000000",
                 "RATE_LIMIT_LOGIN_POINTS=1000000", "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1000000",
                 "RATE_LIMIT_API_QUOTA_POINTS=1000000", "RATE_LIMIT_RESET_IP_POINTS=1000000",
                 "RATE_LIMIT_RESET_POINTS=1000000", "RATE_LIMIT_RESET_MAIL_POINTS=1000000",
                 "RATE_LIMIT_RESET_CONFIRM_POINTS=1000000"));
    target = sf_test_task(app)->app;
    target->site.logger.level = SF_LOG_ERROR + 1; /* the kit's log would allocate too */
    cheapen_hashing(target);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    bearer = scratch_printf("Bearer %s", sf_test_cookie(owner(), "sf_session"));
}

static int send_once(const char *path, const char *authorization, const char *body)
{
    const sf_header headers[] = {
        { "Authorization", authorization },
        { "Accept-Language", "de" },
        { "Content-Type",
          body && *body == '{' ? "application/json" : "application/x-www-form-urlencoded" },
    };
    const sf_incoming in = { body ? "POST" : "GET", path, .headers = headers,
                             .header_count = COUNT(headers) };
    return dispatch_directly(target, in, (sf_bytes){ body, body ? strlen(body) : 0 });
}

/* Short of memory, a request gets its usual status or an error, and never a success instead. */
static void fail_each_allocation(const char *path, const char *authorization, const char *body,
                                 int usual)
{
    long nth = 0;
    for (bool more = true; more;) {
        arm(++nth);
        int status = send_once(path, authorization, body);
        more = disarm();
        if (status != usual && !(more && status >= 500))
            fail_msg("%s gave %d when allocation %ld failed", path, status, nth);
    }
    print_message("%ld allocations in %s\n", nth - 1, path);
}

static void a_login_succeeds_only_with_the_password(void **state)
{
    start_sample();
    fail_each_allocation("/api/login", "", RIGHT_LOGIN, 200);
    fail_each_allocation("/api/login", "", "{\"email\":\"" ADA "\",\"password\":\"wrong\"}", 401);
    fail_each_allocation("/login", "", WRONG_LOGIN, 401);
}

static void nothing_gets_past_require_auth(void **state)
{
    start_sample();
    const char *forged = scratch_printf("Bearer %s", scratch_repeat("A", 43));
    fail_each_allocation("/api/notes", forged, "title=Forged", 401);
    fail_each_allocation("/api/admin/users", bearer, NULL, 403);
    assert_null(stored("SELECT 1 AS it FROM notes"));
    fail_each_allocation(
        "/api/notes", bearer,
        "{\"title\":\"Mine\",\"body\":\"Long enough that a parser must grow its buffer\"}", 201);
    assert_null(stored(
        "SELECT 1 AS it FROM notes WHERE title <> 'Mine' OR body <> 'Long enough that a parser must grow its buffer'"));
    stored("DELETE FROM notes WHERE id <> (SELECT min(id) FROM notes)");
    fail_each_allocation("/api/notes", bearer, NULL, 200);
    fail_each_allocation("/account", bearer, NULL, 200);
}

static void a_reset_is_mailed_and_confirmed_whole_or_not_at_all(void **state)
{
    start_sample();
    fail_each_allocation("/api/reset", "", "email=" ADA, 200);
    stored("DELETE FROM sf_queue_jobs");
    for (long nth = 1, more = true; more; nth++) {
        sf_error error;
        sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);
        arm(nth);
        sf_jobs_run_now(target->jobs, &error);
        more = disarm();
        sf_test_advance(app, "20s");
        const char *body =
            scratch_printf("token=%s&password=" NEW_PASSWORD, token_in(sf_test_take_mail(app)));
        assert_null(sf_test_take_mail(app));

        arm(nth);
        int status = send_once("/api/reset/confirm", "", body);
        more |= disarm();
        assert_true(status == 200 || status >= 500);
        if (status != 200)
            send_once("/api/reset/confirm", "", body);
        assert_int_equal(send_once("/api/reset/confirm", "", body), 400);
        sf_assert_status(log_in(stranger(), NEW_PASSWORD), 200);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(start_up_fails_in_words),
        TEST(a_login_succeeds_only_with_the_password),
        TEST(nothing_gets_past_require_auth),
        TEST(a_reset_is_mailed_and_confirmed_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
