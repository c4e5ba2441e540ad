/* Races for the first administrator and over the last, between two servers on one database. */
/* test: tsan on-postgresql:no-sanitizer */
#include "support/postgresql.h"
#include "support/server.h"
#include "support/support.h"

enum { RACERS = 4, ROUNDS = 12 };

static test_server *servers[2];

static void set_up_succeeds_once(void **state)
{
    http_call calls[RACERS];
    for (int i = 0; i < RACERS; i++)
        calls[i] = (http_call){
            .port = servers[i % 2]->port,
            .request = { "POST", "/api/setup",
                         .body = scratch_printf(
                             "code=12345678&email=a%d@example.com&password=" PASSWORD, i) }
        };
    http_at_once(calls, RACERS);
    assert_int_equal(http_count(calls, RACERS, 200), 1);
    assert_int_equal(http_count(calls, RACERS, 404), RACERS - 1);
    assert_int_equal(
        count_of(process_output(server_command(servers[0], SF_NAMES("user", "list"), NULL)), "@"),
        1);
}

static void of_two_administrators_who_step_down_at_once_one_stays(void **state)
{
    static const char *const emails[] = { "one@example.com", "two@example.com" };
    server_command(servers[0], SF_NAMES("factory-reset", "--erase"), NULL);
    const char *bearers[2], *paths[2];
    for (int i = 0; i < 2; i++) {
        server_command(servers[0], SF_NAMES("user", "add", emails[i], "--feature", "admin"),
                       PASSWORD "\n");
        bearers[i] = server_sign_in(servers[i], emails[i], PASSWORD);
        paths[i] = scratch_printf(
            "/api/admin/accounts/%s",
            sf_test_json(http_get(servers[i]->port, "/api/me", SF_NAMES(bearers[i])), "id"));
    }
    for (int round = 0; round <= ROUNDS; round++) {
        const char *const *headers[] = { SF_NAMES(bearers[0]), SF_NAMES(bearers[1]) };
        const char *const doors[] = { round < ROUNDS ? "revoke" : "delete",
                                      round < ROUNDS ? "revoke" : "disable" };
        http_call calls[2];
        for (int i = 0; i < 2; i++)
            calls[i] =
                (http_call){ .port = servers[i]->port,
                             .request = { "POST", scratch_printf("%s/%s", paths[i], doors[i]),
                                          headers[i], .body = "feature=admin" } };
        http_at_once(calls, 2);
        assert_int_equal(http_count(calls, 2, 200), 1);
        int stays = calls[0].response->status == 200;
        sf_assert_json(calls[stays].response, "code", "last_admin");
        if (round < ROUNDS)
            sf_assert_status(http_post(servers[0]->port, scratch_printf("%s/grant", paths[!stays]),
                                       headers[stays], "feature=admin"),
                             200);
    }
}

int main(void)
{
    const char *const *settings = with_test_database(SF_NAMES("SF_SETUP_CODE=1234-5678"));
    servers[0] = server_start(NULL, settings);
    servers[1] = server_start(servers[0]->data_dir, settings);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_up_succeeds_once),
        cmocka_unit_test(of_two_administrators_who_step_down_at_once_one_stays),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    server_stop(servers[0]);
    server_stop(servers[1]);
    return failed;
}
