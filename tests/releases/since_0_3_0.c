/* What release 0.3.0 was the first to store. */
#include "open.h"

#include "support/redis.h"

#define DAY_MS (MINUTE_MS * 60 * 24)

static const sf_test_response *recover(const char *token)
{
    return sf_test_post(stranger(), "/api/account/recover",
                        "token=%s&formerPassword=" PASSWORD "&password=a third long password",
                        held(token));
}

static void mailed_links_sign_in_undo_a_change_and_reopen_an_account(void **state)
{
    open_release(state);
    sf_assert_contains(send_with(bearer("bobSession"), "/api/email", NULL), "robert@example.com");

    sf_test_client *joe = stranger();
    sf_assert_status(sf_test_post(joe, "/api/login/link/confirm", "token=%s", held("joeLink")),
                     200);
    sf_assert_json(sf_test_get(joe, "/api/me"), "email", "joe@example.com");

    assert_int_equal(status_with(held("halSession")), 200);
    sf_assert_status(recover("halRecovery"), 200);
    assert_int_equal(status_with(held("halSession")), 401);
    sf_assert_status(log_in_as(stranger(), "hal", "a third long password"), 200);

    sf_assert_status(log_in_as(stranger(), "ivy", PASSWORD), 401);
    sf_assert_status(recover("ivyRecovery"), 200);
    sf_assert_status(log_in_as(stranger(), "ivy", "a third long password"), 200);
}

static void pass_days(int days)
{
    fake_clock_advance(&time_then, days * DAY_MS);
    sf_test_run_jobs(app);
}

/* Hal's first job has failed. His second and Ivy's are due in ten days, and Ivy has left. */
static void jobs_wait_and_go_with_an_owner_whose_week_is_over(void **state)
{
    open_release(state);
    sf_test_run_jobs(app);
    assert_string_equal(delivered, "");
    assert_has(run_command(0, SF_NAMES("queue", "list", "failed")), "nobody was home");
    run_command(0, SF_NAMES("queue", "retry", "deliver"));

    const char *closed = "SELECT count(*) AS it FROM auth_users WHERE closed = 1";
    pass_days(6);
    assert_string_equal(delivered, "[Hal's first]");
    assert_string_equal(stored(closed), "1");
    pass_days(2);
    assert_string_equal(stored(closed), "0");
    assert_string_equal(delivered, "[Hal's first]");
    pass_days(2);
    assert_string_equal(delivered, "[Hal's first][Hal's second]");
}

static void check_counts(void)
{
    for (const char *const *key = SF_NAMES("1", ADAS_ADDRESS); *key; key++) {
        sf_decision fixed = sf_limiter_get(limiter_of(&fixed_limit), *key);
        assert_int_equal(fixed.used, 3);
        assert_int_equal(fixed.refillMs, 119 * MINUTE_MS);
        sf_decision smooth = sf_limiter_get(limiter_of(&smooth_limit), *key);
        assert_int_equal(smooth.used, 4);
        assert_int_equal(smooth.refillMs, 59 * MINUTE_MS);
    }
}

static void counts_a_banned_range_and_an_override_hold(void **state)
{
    open_release(state);
    check_counts();
    sf_assert_status(sf_test_get(sf_test_connect(app, "203.0.113.200"), "/api/ping"), 429);
    sf_test_client *slowed = sf_test_connect(app, "203.0.113.8");
    for (int call = 1; call <= 3; call++)
        sf_assert_status(sf_test_get(slowed, "/api/ping"), call <= 2 ? 200 : 429);
}

static void counts_in_redis_hold(void **state)
{
    if (!SF_BUILT_REDIS)
        skip();
    _Atomic int64_t *now;
    test_redis *redis = redis_start(NULL, redis_fake_time(&now));
    *now = MADE_MS;
    assert_exit(process_run(SF_NAMES(require_program("redis-cli"), "-u", redis->url), NULL,
                            scratch_read(fixture(state, "redis.txt"))),
                0);
    *now += MINUTE_MS;
    open_with(state,
              SF_NAMES("RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_TIMEOUT=30s", redis->setting));
    check_counts();
    account_stop(state);
    redis_stop(redis);
}

static void a_quota_keeps_its_usage_thresholds_and_reservation(void **state)
{
    open_release(state);
    const sf_task *task = sf_test_task(app);
    sf_quota_usage usage = sf_quota_get(task, &words_quota, "team", NULL);
    assert_int_equal(usage.used, 60);
    assert_int_equal(usage.reserved, 30);
    assert_null(sf_quota_reserve(task, &words_quota, "team", 35));
    assert_int_equal(sf_quota_get(task, &words_quota, "big team", NULL).limit, 500);

    fake_clock_advance(&time_then, 10 * MINUTE_MS); /* past the lease */
    sf_reservation *reservation = sf_quota_reserve(task, &words_quota, "team", 35);
    assert_non_null(reservation);
    assert_int_equal(sf_quota_settle(task, reservation, 35, NULL), SF_OK);
    sf_test_run_jobs(app);
    assert_int_equal(sf_quota_get(task, &words_quota, "team", NULL).used, 95);
    assert_string_equal(announced, "[90]");
}

static void each_tab_has_its_draft_and_a_form_is_stored_once(void **state)
{
    open_release(state);
    const char *ada = scratch_printf("Cookie: %s", held("adaCookies"));
    const char *tab = scratch_printf("/notes/new?sf_draft=%s", held("adaSecondDraft"));
    sf_assert_contains(send_with(ada, tab, NULL), "The other half");
    sf_assert_contains(send_with(ada, "/notes/new", held("adaPostedForm")), "already been sent");
    sf_assert_status(send_with(ada, "/api/notes/2", NULL), 404);
}

/* No module lists the value, so the rotation has not sealed it anew. */
static void check_retired_key(void)
{
    const sf_task *task = sf_test_task(app);
    const char *text = sf_app_unseal(task->app, task->arena, SEAL_PURPOSE, held("sealedBefore"));
    assert_non_null(text);
    assert_string_equal(text, "From before");
    assert_null(sf_app_unseal_recent(task->app, task->arena, SEAL_PURPOSE, held("sealedBefore")));
}

static void a_retired_key_opens_its_value_and_the_certificate_stays(void **state)
{
    open_release(state);
    check_retired_key();
    if (!SF_BUILT_EVENTS)
        return;
    const char *folder = scratch_folder(),
               *pair = scratch_read(fixture(state, "data/self-signed.pem"));
    const char *path = scratch_write(folder, "self-signed.pem", pair);
    call_over_https(folder);
    assert_string_equal(scratch_read(path), pair);
}

static void the_backup_is_restored_whole(void **state)
{
    open_backup(state);
    sf_assert_json(send_with(bearer("adaKey"), "/api/notes/1", NULL), "title", "Łódź");
    assert_string_equal(send_with(bearer("adaSession"), "/api/files/plan.txt", NULL)->body,
                        "A plan\n");
    check_retired_key();
    check_counts();
    assert_string_equal(
        scratch_read(scratch_printf("%s/self-signed.pem", sf_app_data_dir(sf_test_task(app)->app))),
        scratch_read(fixture(state, "data/self-signed.pem")));
}

const release_check checks_since_0_3_0[] = {
    { CHECK(mailed_links_sign_in_undo_a_change_and_reopen_an_account) },
    { CHECK(jobs_wait_and_go_with_an_owner_whose_week_is_over) },
    { CHECK(counts_a_banned_range_and_an_override_hold) },
    { CHECK(counts_in_redis_hold) },
    { CHECK(a_quota_keeps_its_usage_thresholds_and_reservation) },
    { CHECK(each_tab_has_its_draft_and_a_form_is_stored_once) },
    { CHECK(a_retired_key_opens_its_value_and_the_certificate_stays) },
    { CHECK(the_backup_is_restored_whole) },
    { 0 },
};
