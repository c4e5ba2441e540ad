/* What was acknowledged is there after kill -9, and after SIGTERM nothing else is. */
/* test: tsan on-events:no-tsan */
#include "support/support.h"

#include <pthread.h>
#include <sqlite3.h>

enum { NOTE_WRITERS = 4, MOST_LOGOUTS = 1000 };

static test_server *server;

static const char *session; /* the writers', whose account keeps its password */
static _Atomic int notes_acknowledged, last_note;
static int password, logouts; /* the first counts the changes that were acknowledged */
static const char *ended[MOST_LOGOUTS];

static const char *password_text(int number)
{
    return number ? scratch_printf(PASSWORD " %d", number) : PASSWORD;
}

static const sf_test_response *log_in(int number)
{
    return http_post(server->port, "/api/login", NULL, "email=" ADA "&password=%s",
                     password_text(number));
}

static void *write_notes(void *highest)
{
    for (;;) {
        const sf_test_response *response =
            http_post(server->port, "/api/notes", SF_NAMES(session), "title=%d", ++last_note);
        if (response->status != 201 || !response->json)
            return NULL;
        notes_acknowledged++;
        sf_buffer_printf(highest, ",%s", sf_test_json(response, "title"));
    }
}

static const char *new_bearer(void)
{
    const char *token = sf_test_json(log_in(password), "token");
    return scratch_printf("Authorization: Bearer %s", token ? token : "");
}

static void *change_the_account(void *unused)
{
    while (logouts < MOST_LOGOUTS) {
        const char *bearer = new_bearer();
        if (http_post(server->port, "/api/logout", SF_NAMES(bearer), "{}")->status != 200)
            break;
        ended[logouts++] = bearer;
        if (http_post(server->port, "/api/password", SF_NAMES(new_bearer()),
                      "currentPassword=%s&newPassword=%s", password_text(password),
                      password_text(password + 1))
                ->status != 200)
            break;
        password++;
    }
    return NULL;
}

/* Returns the titles that were acknowledged, as a list for SQL. */
static const char *interrupt_writers(int signal, long after_ms)
{
    pthread_t threads[NOTE_WRITERS + 1];
    sf_buffer titles[NOTE_WRITERS];
    notes_acknowledged = logouts = 0;
    for (int i = 0; i < NOTE_WRITERS; i++) {
        titles[i] = (sf_buffer){ .arena = scratch_arena() };
        pthread_create(&threads[i], NULL, write_notes, &titles[i]);
    }
    pthread_create(&threads[NOTE_WRITERS], NULL, change_the_account, NULL);
    for (int waited = 0; !notes_acknowledged;)
        assert_true(keep_waiting(&waited));
    usleep((useconds_t)after_ms * 1000);
    assert_int_equal(process_stop(server->process, signal), signal == SIGKILL ? 128 + SIGKILL : 0);

    const char *all = "0";
    for (int i = 0; i <= NOTE_WRITERS; i++) {
        pthread_join(threads[i], NULL);
        all = i < NOTE_WRITERS ? scratch_printf("%s%s", all, sf_buffer_text(&titles[i])) : all;
    }
    return all;
}

static int count_in_database(const char *sql)
{
    sqlite3 *db;
    sqlite3_stmt *query;
    sqlite3_open(scratch_printf("%s/app.db", server->data_dir), &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    sqlite3_prepare_v2(db, sql, -1, &query, NULL);
    int count = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    sqlite3_finalize(query);
    sqlite3_close(db);
    return count;
}

static int start(void **state)
{
    server = server_start_with_ada(SF_NAMES("SF_INTEGRATION_TEST=true", "SF_THREADS=16"));
    server_add_user(server, "bob@example.com", PASSWORD);
    session = server_sign_in(server, "bob@example.com", PASSWORD);
    password = 0;
    return 0;
}

static void a_kill_loses_nothing_that_was_acknowledged(void **state)
{
    unsigned short seed[3] = { 1, 2, 3 };
    int all_notes = 0, all_logouts = 0, kills = test_size("TEST_KILLS", 5);
    for (int round = 0; round < kills; round++) {
        const char *titles = interrupt_writers(SIGKILL, nrand48(seed) % 500);
        server = server_start(server->data_dir, server->settings);
        assert_int_equal(
            count_in_database(
                "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check <> 'ok'"),
            0);
        assert_int_equal(count_in_database(scratch_printf(
                             "SELECT count(*) FROM notes WHERE title + 0 IN (%s)", titles)),
                         notes_acknowledged);
        for (int i = 0; i < logouts; i++)
            sf_assert_status(http_get(server->port, "/api/me", SF_NAMES(ended[i])), 401);
        /* A change may have been stored and not yet acknowledged. */
        if (log_in(password)->status != 200)
            sf_assert_status(log_in(++password), 200);
        all_notes += notes_acknowledged;
        all_logouts += logouts;
    }
    print_message("%d kills: %d notes, %d logouts and %d password changes were kept\n", kills,
                  all_notes, all_logouts, password);
    server_stop(server);
}

static void sigterm_answers_every_request_that_had_begun(void **state)
{
    interrupt_writers(SIGTERM, 200);
    assert_int_equal(count_in_database("SELECT count(*) FROM notes"), notes_acknowledged);
    assert_int_equal(count_in_database("SELECT client_generation - 1 FROM auth_users"), password);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, NULL)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_kill_loses_nothing_that_was_acknowledged),
        TEST(sigterm_answers_every_request_that_had_begun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
