/* What an operator sees of an attack: failed sign-ins, refusals, and the example alerts. */
/* test: on-postgresql:no-sanitizer */
#include "limit/refusals.h"
#include "sample.h"
#include "support/account.h"
#include "support/postgresql.h"
#include "support/redis.h"

#include <sf/store.h>

#define WATCHED "SF_METRICS_TOKEN=metrics", "SF_ATTACK_FAILURES=10"

static const char *metrics_of(sf_test *test)
{
    const sf_test_request scrape = { .path = "/metrics",
                                     .headers = SF_NAMES("Authorization: Bearer metrics") };
    return sf_test_send(sf_test_connect(test, NULL), &scrape)->body;
}

/* Tries one password on that many accounts, each from another address, so that no limit sees it. */
static void spray(sf_test *test, int guesses)
{
    static int count;
    cheapen_hashing(sf_test_task(test)->app);
    for (; guesses > 0; guesses--, count++)
        sf_assert_status(
            sf_test_post(sf_test_connect(test, scratch_printf("2001:db8:a:%x::1", count)),
                         "/api/login", "email=user%d@example.com&password=winter", count),
            401);
    sf_test_run_jobs(test);
}

static void wait_for(const char *duration)
{
    sf_test_advance(app, duration);
    sf_test_run_jobs(app);
}

static const char *heard = "";

static sf_status hear(const sf_task *task, bool started, int64_t failures, sf_error *error)
{
    heard = scratch_printf("%s%s %d;", heard, started ? "start" : "end", (int)failures);
    return SF_OK;
}

static void an_attack_starts_and_ends_once(void **state)
{
    account_start(SF_NAMES(WATCHED));
    sf_auth_add_hooks(sf_test_task(app)->app, &(sf_auth_hooks){ .attack = hear }, NULL);
    owner();
    spray(app, 9);
    assert_has(metrics_of(app), "\nsf_login_attack 0\n");
    wait_for("2m");
    spray(app, 1);
    spray(app, 5);
    assert_has(metrics_of(app), "\nsf_login_attack 1\n");
    assert_has(metrics_of(app), "\nsf_login_failures_recent 15\n");

    wait_for("3m");
    assert_has(metrics_of(app), "\nsf_login_failures_recent 6\n");
    assert_string_equal(heard, "start 10;");
    wait_for("2m");
    wait_for("1m");
    assert_string_equal(heard, "start 10;end 0;");
    assert_int_equal(count_of(sf_test_log(app), "attack on sign-in has started: 10 failures"), 1);
    assert_int_equal(count_of(sf_test_log(app), "has ended; at its height there were 15"), 1);
    assert_has(metrics_of(app), "\nsf_login_attack 0\n");
    assert_has(metrics_of(app), "\nsf_login_failures_total 15\n");
}

static void a_full_memory_store_does_not_multiply_the_count(void **state)
{
    account_start(SF_NAMES(WATCHED, "RATE_LIMIT_MAX_KEYS=1", "RATE_LIMIT_PING_POINTS=1",
                           "RATE_LIMIT_PING_DURATION=1h"));
    sf_assert_status(sf_test_get(stranger(), "/api/ping"), 200);
    spray(app, 3);
    wait_for("5s");
    assert_has(metrics_of(app), "\nsf_login_failures_recent 3\n");
}

static void an_attack_shows_while_limits_are_off(void **state)
{
    account_start(SF_NAMES(WATCHED, "RATE_LIMIT_ENABLED=false"));
    spray(app, 10);
    assert_has(metrics_of(app), "\nsf_login_attack 1\n");
}

static const sf_test_response *top(const char *query)
{
    sf_test_client *admin = stranger();
    sf_test_sign_in(admin, &(sf_user){ .id = "1", .features = SF_NAMES("admin") });
    return sf_test_get(admin, scratch_printf("/api/admin/limits/top%s", query));
}

static void refuse_pings(sf_test *test, const char *address, int refusals)
{
    sf_test_client *client = sf_test_connect(test, address);
    while (refusals > 0)
        refusals -= sf_test_get(client, "/api/ping")->status == 429;
}

static sf_status update_own(void *data, const char *key, sf_step *step, sf_error *error)
{
    static struct {
        const char *key;
        sf_record record;
    } kept[200];
    size_t i = 0;
    while (kept[i].key && strcmp(kept[i].key, key) != 0)
        assert_true(++i < COUNT(kept));
    kept[i].key = scratch_printf("%s", key);
    sf_record record = kept[i].record;
    sf_record_change change = sf_step_apply(step, &record);
    if (change != SF_RECORD_KEEP)
        kept[i].record = change == SF_RECORD_WRITE ? record : (sf_record){ 0 };
    return SF_OK;
}

static void assert_two_apps_count_together(const char *const *store)
{
    const sf_module own = { .name = "own",
                            .needs = (const sf_module *const[]){ &sample_module, NULL },
                            .stores = (const sf_store *const[]){
                                &(sf_store){ .name = "own", .update = update_own }, NULL } };
    sf_app_options options = sample_options;
    options.modules = (const sf_module *const[]){ &own, NULL };
    const char *const *settings = with_test_database(scratch_join(
        store, SF_NAMES(WATCHED, "RATE_LIMIT_PING_POINTS=1", "RATE_LIMIT_PING_DURATION=1h",
                        scratch_printf("SF_DATA_DIR=%s", scratch_folder()))));
    app = sf_test_new(&options, settings);
    sf_test *other = sf_test_new(&options, settings);
    refuse_pings(app, "203.0.113.7", 2);
    refuse_pings(other, "203.0.113.7", 3);
    spray(app, 6);
    spray(other, 4);
    sf_test_run_jobs(app);

    assert_has(metrics_of(app), "\nsf_login_failures_recent 10\n");
    assert_has(metrics_of(app), "\nsf_login_attack 1\n");
    assert_has(metrics_of(other), "\nsf_login_attack 1\n");
    sf_assert_json(top(""), "top.0.refusals", "5");
    sf_test_free(other);
    account_stop(NULL);
}

static void processes_count_together_on_every_shared_store(void **state)
{
    assert_two_apps_count_together(
        SF_NAMES("RATE_LIMIT_STRATEGY=sqlite", "RATE_LIMIT_TIMEOUT=30s"));
    assert_two_apps_count_together(SF_NAMES("RATE_LIMIT_STRATEGY=own", "RATE_LIMIT_TIMEOUT=30s"));
    if (SF_BUILT_REDIS)
        assert_two_apps_count_together(SF_NAMES("RATE_LIMIT_STRATEGY=redis",
                                                "RATE_LIMIT_TIMEOUT=30s",
                                                redis_start(NULL, NULL)->setting));
}

static void the_admin_route_names_clients_and_no_email(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_PING_POINTS=1"));
    sf_assert_status(sf_test_get(stranger(), "/api/admin/limits/top"), 401);
    sf_assert_status(sf_test_get(owner(), "/api/admin/limits/top"), 403);
    sf_assert_json(top(""), "top", "[]");
    sf_assert_status(top("?minutes=61"), 422);

    refuse_pings(app, "203.0.113.7", 4);
    sf_test_run_jobs(app);
    wait_for("10m");
    sf_test_client *guesser = sf_test_connect(app, "203.0.113.8");
    for (int i = 0; i < 5 + 3; i++)
        sf_test_post(guesser, "/api/login", "email=nobody@example.com&password=wrong");
    for (const char *const *id = SF_NAMES("42", ADA); *id; id++) {
        sf_test_client *user = sf_test_connect(app, "203.0.113.9");
        sf_test_sign_in(user, &(sf_user){ .id = *id, .email = ADA });
        for (int i = 0; i < 3; i++)
            sf_test_send(user, &(sf_test_request){ .path = "/api/exports", .hold = true });
    }
    sf_test_run_jobs(app);

    const sf_test_response *all = top("");
    const char *const expected[][3] = { { "ping", "203.0.113.7", "4" },
                                        { "login", "203.0.113.8", "3" },
                                        { "open-exports", "203.0.113.9", "1" },
                                        { "open-exports", "42", "1" } };
    for (size_t i = 0; i < COUNT(expected); i++) {
        sf_assert_json(all, scratch_printf("top.%zu.limit", i), expected[i][0]);
        sf_assert_json(all, scratch_printf("top.%zu.client", i), expected[i][1]);
        sf_assert_json(all, scratch_printf("top.%zu.refusals", i), expected[i][2]);
    }
    assert_null(strchr(all->body, '@'));
    sf_assert_json(top("?minutes=5"), "top.0.limit", "login");
}

static void the_table_keeps_the_largest_counts_for_an_hour(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_PING_POINTS=1"));
    refuse_pings(app, "203.0.113.7", 3);
    for (int i = 0; i < 250; i++)
        refuse_pings(app, scratch_printf("198.51.100.%d", i), 1);
    sf_test_run_jobs(app);
    wait_for("1m");
    assert_string_equal(stored("SELECT count(*) AS it FROM sf_refusals"), "200");
    wait_for("59m");
    sf_assert_json(top(""), "top.0.client", "203.0.113.7");
    wait_for("1m");
    assert_string_equal(stored("SELECT count(*) AS it FROM sf_refusals"), "0");
}

static void a_frequent_client_stands_out_from_a_crowd(void **state)
{
    static const char prefix[] = "ping";
    static sf_refused taken[SF_REFUSALS_KEPT];
    sf_refusals *refusals = sf_refusals_new(scratch_arena());
    for (int i = 1; i <= 100000; i++) {
        char client[16];
        snprintf(client, sizeof client, "%d", i > 10000 && i % 100 == 0 ? 0 : i);
        sf_refusals_add(refusals, prefix, client);
    }
    int64_t frequent = 0;
    for (size_t i = sf_refusals_take(refusals, taken); i-- > 0;)
        if (strcmp(taken[i].client, "0") == 0)
            frequent = taken[i].count;
        else
            assert_int_equal(taken[i].count, 1);
    assert_in_range(frequent, 800, 900);
    assert_int_equal(sf_refusals_take(refusals, taken), 0);
}

static void the_command_sees_a_server_with_the_memory_store(void **state)
{
    test_server *server = server_start(
        NULL,
        with_test_database(SF_NAMES("RATE_LIMIT_PING_POINTS=1", "RATE_LIMIT_PING_DURATION=1h")));
    const char *const *command = SF_NAMES("limits", "top", "10m");
    assert_has(process_output(server_command(server, command, NULL)),
               "No limit has refused anyone");
    assert_exit(server_command(server, SF_NAMES("limits", "top", "2h"), NULL), 1);
    for (int i = 0; i < 4; i++)
        sf_assert_status(http_get(server->port, "/api/ping", NULL), i ? 429 : 200);
    for (int waited = 0; strcmp(process_output(server_command(server, command, NULL)),
                                "3\tping\t127.0.0.1\n") != 0;)
        assert_true(keep_waiting(&waited));
    server_stop(server);
}

static void the_example_alerts_fire_and_name_real_metrics(void **state)
{
    const char *alerts = SOURCE_DIR "/app/deploy/alerts.yml";
    const char *cases = SOURCE_DIR "/tests/data/alerts_test.yml";
    const char *promtool = require_program("promtool");
    assert_exit(process_run(SF_NAMES(promtool, "check", "rules", alerts), NULL, NULL), 0);
    assert_exit(process_run(SF_NAMES(promtool, "test", "rules", cases), NULL, NULL), 0);

    account_start(SF_NAMES(WATCHED));
    sf_test_get(stranger(), "/api/ping");
    const char *metrics = metrics_of(app);
    int named = 0;
    for (const char *name = scratch_read(alerts); (name = strstr(name, "sf_")); name++, named++)
        assert_has(metrics, scratch_printf("# TYPE %.*s ",
                                           (int)strspn(name, "abcdefghijklmnopqrstuvwxyz_"), name));
    assert_true(named > 0);
    assert_has(metrics, ",status=\"200\"}");
    assert_has(metrics, "{limit=\"ping\",result=\"refused\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_attack_starts_and_ends_once),
        TEST(a_full_memory_store_does_not_multiply_the_count),
        TEST(an_attack_shows_while_limits_are_off),
        TEST(processes_count_together_on_every_shared_store),
        TEST(the_admin_route_names_clients_and_no_email),
        TEST(the_table_keeps_the_largest_counts_for_an_hour),
        TEST(a_frequent_client_stands_out_from_a_crowd),
        TEST(the_command_sees_a_server_with_the_memory_store),
        TEST(the_example_alerts_fire_and_name_real_metrics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
