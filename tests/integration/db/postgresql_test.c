/* test: tsan needs-postgresql */
#include "sample.h"
#include "support/database.h"
#include "support/postgresql.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>

static void no_message_holds_any_of_the_password(void **state)
{
    const char *place = strrchr(postgresql_url(), '@');
    static const struct {
        const char *password;
        const char *part;
    } cases[] = {
        { "hunter2", "password authentication failed" },
        { "hunter2@hunter2", "%40" },
        { "hunter2/hunter2", "%2F" },
        { "hunter2%zz", "%25" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_database test;
        sf_error error;
        const char *url = scratch_printf("postgres://app:%s%s", cases[i].password, place);
        assert_int_not_equal(database_try_open(&test, url, NULL, &error), SF_OK);
        assert_has(error.message, cases[i].part);
        assert_null(strstr(error.message, "hunter2"));
        assert_null(strchr(error.message, '\n'));
    }
}

static void a_lost_server_is_unavailable_until_it_is_back(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    sf_db *cut_off = database_handle(&test);
    sf_db_query(cut_off, "CREATE TABLE a AS SELECT 1 AS n");
    sf_db_begin(cut_off);
    sf_db_query(cut_off, "UPDATE a SET n = 2");
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);

    postgresql_stop();
    assert_int_equal(sf_db_commit(cut_off), SF_UNAVAILABLE);
    sf_db *meanwhile = database_handle(&test);
    sf_db_query(meanwhile, "SELECT n FROM a");
    assert_db_failed(meanwhile, SF_UNAVAILABLE, "Connection refused");

    /* The connection that sat idle throughout costs no failure. */
    postgresql_start();
    sf_db_begin(database_handle(&test));
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);
    database_close(&test);
}

static void a_silent_server_costs_one_bounded_wait(void **state)
{
    test_database test = database_open(postgresql_url(), "SF_DATABASE_TIMEOUT=500ms");
    pid_t backend = (pid_t)database_number(&test, "pg_backend_pid()");
    sf_db *db = database_handle(&test);
    assert_true(backend > 1);
    assert_return_code(kill(backend, SIGSTOP), 0);
    sf_db_query(db, "SELECT 1");
    kill(backend, SIGCONT);
    assert_db_failed(db, SF_UNAVAILABLE, "did not answer in time");
    assert_int_not_equal(database_number(&test, "pg_backend_pid()"), backend);
    database_close(&test);
}

static void a_migration_may_outlast_the_timeout(void **state)
{
    test_database test = database_open(postgresql_url(), "SF_DATABASE_TIMEOUT=300ms");
    const sf_file *slow = MIGRATIONS(MIGRATION("1-slow.sql", "SELECT pg_sleep(0.4)"));
    assert_int_equal(sf_database_migrate(test.database, "mine", slow, NULL), SF_OK);
    sf_db *db = database_handle(&test);
    sf_db_query(db, "SELECT pg_sleep(60)");
    assert_db_failed(db, SF_UNAVAILABLE, "PostgreSQL");
    database_close(&test);
}

static void the_server_keeps_no_more_statements_than_we_do(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    for (int i = 0; i < 150; i++)
        database_number(&test, scratch_printf("%d", i));
    assert_int_equal(database_number(&test, "SELECT count(*) FROM pg_prepared_statements"), 100);
    database_close(&test);
}

/* How many times this process has sent something from the port. */
static unsigned sendings_from(int64_t port)
{
    for (int fd = 0; fd < 1024; fd++) {
        struct sockaddr_in own = { 0 };
        struct tcp_info counts;
        if (getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof own }) == 0 &&
            own.sin_family == AF_INET && ntohs(own.sin_port) == port &&
            getsockopt(fd, IPPROTO_TCP, TCP_INFO, &counts, &(socklen_t){ sizeof counts }) == 0)
            return counts.tcpi_data_segs_out - counts.tcpi_total_retrans;
    }
    fail_msg("no socket has the port %d", (int)port);
    return 0;
}

static void a_transaction_takes_a_round_trip_for_each_statement_and_its_commit(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    postgresql_ask(test.url, "CREATE TABLE a (n BIGINT)");
    int64_t port = database_number(&test, "inet_client_port()");
    unsigned before = 0;
    for (int round = 0; round < 2; round++) { /* the first prepares the statements */
        sf_db *db = database_handle(&test);
        before = sendings_from(port);
        sf_db_begin(db);
        assert_int_equal(sf_db_commit(db), SF_OK);
        sf_db_begin(db);
        sf_db_query(db, "INSERT INTO a VALUES ($1)", round);
        sf_db_query(db, "UPDATE a SET n = n + 10");
        assert_int_equal(sf_db_commit(db), SF_OK);
    }
    assert_int_equal(sendings_from(port) - before, 3);
    assert_string_equal(postgresql_ask(test.url, "SELECT n FROM a ORDER BY n"), "11\n20\n");
    database_close(&test);
}

static void a_write_never_changes_its_value(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    postgresql_ask(test.url, "CREATE TABLE a (n INTEGER, x REAL); INSERT INTO a VALUES (1)");
    for (const char *const *sql = SF_NAMES("INSERT INTO a VALUES ($1)", "UPDATE a SET n = $1",
                                           "UPDATE a SET n = coalesce(n + $1, 0) WHERE n = 1");
         *sql; sql++) {
        for (const char *const *text = SF_NAMES("3000000000", "abc", ""); *text; text++) {
            sf_db *db = database_handle(&test);
            sf_db_query(db, *sql, *text);
            assert_db_failed(db, SF_FAILED, "$1 is not a whole number");
        }
    }
    const char *set = "UPDATE a SET n = $1, x = $2";
    assert_int_equal(sf_rows_status(sf_db_query(database_handle(&test), set, 1.0, 0.5)), SF_OK);
    assert_int_equal(sf_rows_status(sf_db_query(database_handle(&test), set, 2.5, 0.5)), SF_FAILED);
    assert_int_equal(sf_rows_status(sf_db_query(database_handle(&test), set, INT64_MAX, 0.5)),
                     SF_FAILED);
    assert_string_equal(postgresql_ask(test.url, "SELECT * FROM a"), "1|0.5\n");
    database_close(&test);
}

static const char *const *settings_for(const char *url)
{
    return scratch_join(
        SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", url), "SF_SECRET=the same on every host"),
        NULL);
}

static void numeric_keeps_its_digits(void **state)
{
    sf_test *app = sf_test_new(&(sf_app_options){ .name = "bank" }, settings_for(postgresql_url()));
    sf_rows *rows = sf_db_query(sf_test_task(app)->db, "SELECT 12.50 AS price, $1::numeric AS sum",
                                "9007199254740993.01");
    assert_string_equal(sf_rows_text(rows, 0, "price"), "12.50");
    assert_true(sf_rows_real(rows, 0, "price") == 12.5);
    assert_string_equal(sf_rows_text(rows, 0, "sum"), "9007199254740993.01");
    assert_true(sf_rows_int(rows, 0, "sum") == INT64_C(9007199254740993));
    const json_t *row = json_array_get(sf_rows_json(rows), 0);
    assert_true(json_real_value(json_object_get(row, "price")) == 12.5);
    assert_string_equal(json_string_value(json_object_get(row, "sum")), "9007199254740993.01");
    sf_test_free(app);
}

/* The URL for a new role, which has the right to read and write the tables that exist. */
static const char *url_for_role(const char *url, const char *role, const char *options)
{
    postgresql_ask(url, scratch_printf("CREATE ROLE %s LOGIN PASSWORD 'secret' %s;"
                                       "REVOKE CREATE ON SCHEMA public FROM PUBLIC;"
                                       "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES "
                                       "IN SCHEMA public TO %s",
                                       role, options, role));
    return scratch_printf("postgresql://%s:secret%s", role, strrchr(url, '@'));
}

static void a_role_that_cannot_create_starts_on_a_migrated_database(void **state)
{
    const char *url = postgresql_url();
    assert_int_equal(sf_test_try_start(&sample_options, settings_for(url), NULL), SF_OK);
    sf_test_free(sf_test_new(&sample_options, settings_for(url_for_role(url, "plain", ""))));
}

static void *sleep_in_the_database(void *database)
{
    sf_arena *arena = sf_arena_new();
    sf_db *db = sf_database_handle(database, arena);
    for (int i = 0; i < 4; i++)
        sf_db_query(db, "SELECT pg_sleep(0.01)");
    bool done = sf_db_status(db, NULL) == SF_OK;
    sf_arena_free(arena);
    return done ? database : NULL;
}

static void callers_share_the_connections_that_the_server_allows(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    database_close(&test);
    const char *url = url_for_role(test.url, "rationed", "CONNECTION LIMIT 2");
    test = database_open(url, "SF_DATABASE_TIMEOUT=60");
    pthread_t threads[16];
    size_t served = 0;
    for (size_t i = 0; i < 16; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sleep_in_the_database, test.database),
                         0);
    for (size_t i = 0; i < 16; i++) {
        void *done;
        pthread_join(threads[i], &done);
        served += done != NULL;
    }
    assert_int_equal(served, 16);
    database_close(&test);
}

static void start_up_names_an_encoding_that_cannot_hold_all_text(void **state)
{
    const char *url = postgresql_url();
    postgresql_ask(url,
                   scratch_printf("CREATE DATABASE %s_latin ENCODING LATIN1 TEMPLATE template0",
                                  strrchr(url, '/') + 1));
    const char *const *settings = settings_for(scratch_printf("%s_latin", url));
    sf_error error;
    const sf_app_options options = { .name = "shop" };
    assert_int_equal(sf_test_try_start(&options, settings, &error), SF_INVALID);
    assert_has(error.message, "LATIN1");

    /* One that holds data already is opened, with a warning. */
    postgresql_ask(scratch_printf("%s_latin", url), "DROP TABLE sf_migrations");
    postgresql_ask(scratch_printf("%s_latin", url),
                   scratch_read(SOURCE_DIR "/tests/data/releases/0.1.0/postgresql.sql"));
    sf_test *app =
        sf_test_new(&options, SF_NAMES(settings[0], "SF_SECRET=the secret of release 0.1.0"));
    assert_has(sf_test_log(app), "LATIN1");
    sf_test_free(app);
}

static void sql_that_only_sqlite_takes_fails_with_its_cure(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    static const char *const cases[][2] = {
        { "SELECT $1 AS a WHERE EXISTS (SELECT 1) = 1", "CASE WHEN test" },
        { "SELECT $1 AS a WHERE 1", "flag = 1" },
        { "SELECT ($1) IS NULL AS a", "CAST($1 AS TEXT)" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sf_db *db = database_handle(&test);
        sf_db_query(db, cases[i][0], "x");
        assert_db_failed(db, SF_FAILED, cases[i][1]);
    }
    database_close(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_message_holds_any_of_the_password),
        cmocka_unit_test(a_lost_server_is_unavailable_until_it_is_back),
        cmocka_unit_test(a_silent_server_costs_one_bounded_wait),
        cmocka_unit_test(a_migration_may_outlast_the_timeout),
        cmocka_unit_test(the_server_keeps_no_more_statements_than_we_do),
        cmocka_unit_test(a_transaction_takes_a_round_trip_for_each_statement_and_its_commit),
        cmocka_unit_test(a_write_never_changes_its_value),
        cmocka_unit_test(numeric_keeps_its_digits),
        cmocka_unit_test(sql_that_only_sqlite_takes_fails_with_its_cure),
        cmocka_unit_test(a_role_that_cannot_create_starts_on_a_migrated_database),
        cmocka_unit_test(callers_share_the_connections_that_the_server_allows),
        cmocka_unit_test(start_up_names_an_encoding_that_cannot_hold_all_text),
    };
    return run_query_suite(postgresql_url) + run_walk_suite(postgresql_url) +
           run_migration_suite(postgresql_url) + cmocka_run_group_tests(tests, NULL, NULL);
}
