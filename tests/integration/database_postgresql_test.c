/* The real app on a PostgreSQL that is behind a pooler, restarts or cannot be written. */
/* test: on-events needs-postgresql */
#include "support/postgresql.h"
#include "support/support.h"

static test_server *server;
static const char *ada;

static void start_on(const char *url, bool limited)
{
    server = server_start(
        NULL,
        SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", url), "SF_SECRET=the same on every host",
                 "SF_THREADS=32", "SF_DATABASE_TIMEOUT=60",
                 limited ? "RATE_LIMIT_ENABLED=true" : "RATE_LIMIT_ENABLED=false"));
    server_add_user(server, ADA, PASSWORD);
    ada = server_sign_in(server, ADA, PASSWORD);
}

static void behind_pgbouncer_no_request_runs_the_statement_of_another(void **state)
{
    enum { NOTES = 8, ROUNDS = 5 };
    const char *url = pgbouncer_url();
    start_on(url, false);
    const char *const *headers = SF_NAMES(ada);
    http_call calls[3 * NOTES];
    for (int i = 1; i <= NOTES; i++)
        sf_assert_status(http_post(server->port, "/api/notes", headers, "title=%d", i), 201);
    for (size_t i = 0; i < COUNT(calls); i++) {
        bool deletes = i % 3 == 0;
        const char *path = scratch_printf("/api/notes/%zu", deletes ? 999 : i / 3 + 1);
        calls[i] = (http_call){
            .port = server->port,
            .request = { .method = deletes ? "DELETE" : "GET", .path = path, .headers = headers },
        };
    }

    for (int round = 0; round < ROUNDS; round++) {
        http_at_once(calls, COUNT(calls));
        for (size_t i = 0; i < COUNT(calls); i++) {
            sf_assert_status(calls[i].response, i % 3 ? 200 : 404);
            if (i % 3)
                sf_assert_json(calls[i].response, "title", scratch_printf("%zu", i / 3 + 1));
        }
    }
    assert_int_equal(strtol(postgresql_ask(url, "SELECT count(*) FROM notes"), NULL, 10), NOTES);
    server_stop(server);
}

static void a_stricter_default_isolation_fails_no_concurrent_edit(void **state)
{
    for (const char *const *url = SF_NAMES(postgresql_url(), pgbouncer_url()); *url; url++) {
        postgresql_ask(
            *url, "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET "
                  "default_transaction_isolation = serializable', current_database()); END $$");
        /* The pooler's processes may be older than that setting. */
        for (int i = 0; i < PGBOUNCER_POOL; i++)
            postgresql_ask(*url, "SET default_transaction_isolation = serializable");
        assert_string_equal(postgresql_ask(*url, "SHOW transaction_isolation"), "serializable\n");
        start_on(*url, false);
        const char *const *headers = SF_NAMES(ada);
        sf_assert_status(http_post(server->port, "/api/notes", headers, "title=a"), 201);
        http_call calls[24];
        for (size_t i = 0; i < COUNT(calls); i++)
            calls[i] = (http_call){
                .port = server->port,
                .request = { .method = "PATCH",
                             .path = "/api/notes/1",
                             .headers = headers,
                             .type = "application/json",
                             .body = scratch_printf("{\"title\":\"%zu\"}", i) },
            };
        for (int round = 0; round < 4; round++) {
            http_at_once(calls, COUNT(calls));
            assert_int_equal(http_count(calls, COUNT(calls), 200), COUNT(calls));
        }
        server_stop(server);
    }
}

static void on_a_read_only_database_an_old_session_still_reads(void **state)
{
    const char *url = postgresql_url();
    start_on(url, false);
    sf_assert_status(http_post(server->port, "/api/notes", SF_NAMES(ada), "title=Kept"), 201);
    postgresql_ask(url, scratch_printf("UPDATE auth_sessions SET used_at = used_at - 61000;"
                                       "ALTER DATABASE %s SET default_transaction_read_only = on",
                                       strrchr(url, '/') + 1));
    postgresql_stop();
    postgresql_start();

    sf_assert_json(http_get(server->port, "/api/notes/1", SF_NAMES(ada)), "title", "Kept");
    process_await(server->process, "job sf-auth-session-uses failed");
    sf_assert_json(http_get(server->port, "/api/notes/1", SF_NAMES(ada)), "title", "Kept");
    sf_assert_status(http_post(server->port, "/api/notes", SF_NAMES(ada), "title=Lost"), 503);
    assert_has(server_log(server), "read-only transaction");
    server_stop(server);
}

static void a_restart_of_the_database_locks_nobody_out(void **state)
{
    static const struct {
        const char *path, *body;
        int status;
    } posts[] = {
        { "/api/login", RIGHT_LOGIN, 200 },
        { "/api/reset", "email=" ADA, 200 },
        { "/api/reset/confirm", "token=unknown&password=" PASSWORD, 400 },
        { "/api/2fa/verify", "challenge=unknown&code=123456", 400 },
    };
    start_on(postgresql_url(), true);
    postgresql_stop();
    for (size_t i = 0; i < COUNT(posts); i++)
        for (int again = 0; again < 6; again++)
            sf_assert_status(http_post(server->port, posts[i].path, NULL, "%s", posts[i].body),
                             503);
    postgresql_start();
    for (int waited = 0; http_get(server->port, "/api/me", SF_NAMES(ada))->status != 200;)
        assert_true(keep_waiting(&waited));
    for (size_t i = 0; i < COUNT(posts); i++)
        sf_assert_status(http_post(server->port, posts[i].path, NULL, "%s", posts[i].body),
                         posts[i].status);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_a_read_only_database_an_old_session_still_reads),
        cmocka_unit_test(a_stricter_default_isolation_fails_no_concurrent_edit),
        cmocka_unit_test(a_restart_of_the_database_locks_nobody_out),
        cmocka_unit_test(behind_pgbouncer_no_request_runs_the_statement_of_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
