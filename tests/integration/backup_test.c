/* The commands `backup` and `restore`, on the sample. */
/* test: tsan */
#include "support/folder.h"
#include "support/postgresql.h"
#include "support/support.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#define RELEASE SOURCE_DIR "/tests/data/releases/0.2.0"

static const char *in(const char *folder, const char *name)
{
    return scratch_printf("%s/%s", folder, name);
}

static const char *shell(const char *script, const char *argument)
{
    test_process *run =
        process_run(SF_NAMES(require_program("sh"), "-ec", script, "sh", argument), NULL, NULL);
    assert_exit(run, 0);
    return process_output(run);
}

static const sf_test_response *on_file(const test_server *server, const char *bearer,
                                       const char *method, const char *name, const char *body)
{
    return http_send(server->port, &(sf_test_request){ method, in("/api/files", name),
                                                       SF_NAMES(bearer), .body = body });
}

static const char *back_up(const test_server *server, const char *file)
{
    test_process *command = server_command(server, SF_NAMES("backup", file), NULL);
    assert_exit(command, 0);
    return process_output(command);
}

static test_process *restore(const char *file, const char *folder, const char *const *settings)
{
    return app_command(SF_NAMES("restore", file),
                       scratch_join(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder)), settings),
                       NULL);
}

static void assert_refused(test_process *command, const char *part)
{
    assert_exit(command, 1);
    assert_has(process_errors(command), part);
}

/* A stopped app with one stored file, and a backup of it. */
static const char *fresh_backup(test_server **server)
{
    *server = server_start_with_ada(NULL);
    sf_assert_status(on_file(*server, server_sign_in(*server, ADA, PASSWORD), "PUT", "a", "text"),
                     201);
    server_stop(*server);
    const char *file = in(scratch_folder(), "copy");
    back_up(*server, file);
    return file;
}

static void all_of_a_running_app_comes_back(void **state)
{
    const char *const *settings = SF_NAMES("RATE_LIMIT_STRATEGY=sqlite", "RATE_LIMIT_PING_POINTS=1",
                                           "RATE_LIMIT_PING_DURATION=1h");
    test_server *server = server_start_with_ada(settings);
    const char *ada = server_sign_in(server, ADA, PASSWORD);
    sf_assert_status(on_file(server, ada, "PUT", "a", "text"), 201);
    sf_assert_status(http_get(server->port, "/api/ping", NULL), 200);
    shell("cd $1; mkdir -m 755 own; cp " RELEASE "/app.db own/upload; echo log >own/upload-wal;"
          "ln -s /mnt/far own/far; mkfifo own/pipe",
          server->data_dir);

    const char *shelf = scratch_folder(), *file = in(shelf, "Ada's copy.db");
    const char *said = back_up(server, file);
    assert_has(said, "own/far points to");
    assert_has(said, "own/pipe, which is not a file");
    assert_int_equal(count_of(said, "Not copied"), 2);
    assert_int_equal(count_entries(shelf), 2);
    assert_string_equal(shell("find $1 -mindepth 1 ! -type l -perm /077 -o -name '*.db-*'", shelf),
                        "");
    assert_refused(restore(file, server->data_dir, NULL), "is in use");
    server_stop(server);
    assert_refused(restore(file, server->data_dir, NULL), "is not empty");

    const char *folder = in(scratch_folder(), "new/data");
    assert_exit(restore(file, folder, NULL), 0);
    shell("cd $1; cmp own/upload " RELEASE "/app.db; test -s own/upload-wal; test -L own/far",
          folder);
    server = server_start(folder, settings);
    assert_string_equal(on_file(server, ada, "GET", "a", NULL)->body, "text");
    sf_assert_status(http_get(server->port, "/api/ping", NULL), 429);
    server_stop(server);
}

typedef struct churn {
    const test_server *server;
    const char *bearer;
    atomic_bool stop;
    int failures;
} churn;

enum { NAMES = 8 };

static void *replace_and_delete(void *data)
{
    churn *it = data;
    for (int i = 0; i < 20000 && !it->stop; i++) {
        const char *name = scratch_printf("%d", i % NAMES);
        int status = i % 7 ? on_file(it->server, it->bearer, "PUT", name,
                                     scratch_repeat("x", 1 + (size_t)i % 100))
                                 ->status
                           : on_file(it->server, it->bearer, "DELETE", name, NULL)->status;
        it->failures += status != 404 && status / 100 != 2;
    }
    return NULL;
}

/* Returns how many files the database names. */
static int assert_has_its_files(const char *file)
{
    sqlite3 *db;
    sqlite3_stmt *rows;
    int count = 0;
    sqlite3_open(file, &db);
    assert_int_equal(sqlite3_prepare_v2(db, "SELECT id, size FROM files WHERE user_id IS NOT NULL",
                                        -1, &rows, NULL),
                     SQLITE_OK);
    for (; sqlite3_step(rows) == SQLITE_ROW; count++) {
        const char *text =
            scratch_read(scratch_printf("%s.data/files/%d", file, sqlite3_column_int(rows, 0)));
        assert_non_null(text);
        assert_int_equal(strlen(text), sqlite3_column_int(rows, 1));
    }
    sqlite3_finalize(rows);
    sqlite3_close(db);
    return count;
}

static void files_that_are_being_replaced_match_the_database(void **state)
{
    test_server *server = server_start_with_ada(SF_NAMES("RATE_LIMIT_ENABLED=false"));
    churn it = { .server = server, .bearer = server_sign_in(server, ADA, PASSWORD) };
    sf_assert_status(on_file(server, it.bearer, "PUT", "kept", "text"), 201);
    const char *shelf = scratch_folder();
    test_process *commands[8];
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, replace_and_delete, &it), 0);
    for (size_t i = 0; i < COUNT(commands); i++)
        commands[i] =
            server_command(server, SF_NAMES("backup", scratch_printf("%s/%zu", shelf, i)), NULL);
    it.stop = true;
    pthread_join(thread, NULL);
    server_stop(server);

    assert_int_equal(it.failures, 0);
    for (size_t i = 0; i < COUNT(commands); i++) {
        assert_exit(commands[i], 0);
        assert_true(assert_has_its_files(scratch_printf("%s/%zu", shelf, i)) > 0);
    }
}

/* Starts a backup while `db` holds the write lock, and waits until it has copied the stored file.
 */
static test_process *start_held_up(const test_server *server, sqlite3 **db, const char *file)
{
    sqlite3_open(in(server->data_dir, "app.db"), db);
    assert_int_equal(sqlite3_exec(*db, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    test_process *command =
        process_start(SF_NAMES(SAMPLE_APP, "backup", file), server->settings, NULL);
    for (int waited = 0; !*shell("cat $1.partial-*/rest/files/1 || true", file);)
        assert_true(keep_waiting(&waited) && process_running(command));
    return command;
}

static void a_file_that_is_replaced_after_it_was_copied_is_copied_again(void **state)
{
    test_server *server;
    sqlite3 *db;
    const char *file = scratch_printf("%s-2", fresh_backup(&server));
    test_process *command = start_held_up(server, &db, file);
    shell("cd $1/files; printf longer >2; rm 1", server->data_dir);
    assert_int_equal(
        sqlite3_exec(db, "UPDATE files SET id = 2, size = 6; COMMIT", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    assert_exit(command, 0);
    assert_int_equal(assert_has_its_files(file), 1);
    assert_int_equal(count_entries(scratch_printf("%s.data/files", file)), 1);
}

static void a_backup_that_fails_passes_for_none_and_harms_no_other(void **state)
{
    test_server *server;
    sqlite3 *db;
    const char *first = fresh_backup(&server);
    const char *shelf = scratch_folder(), *file = in(shelf, "copy");
    assert_refused(server_command(server, SF_NAMES("backup", first), NULL), "exists already");
    assert_refused(server_command(server, SF_NAMES("backup", in(shelf, "no/copy")), NULL),
                   "no/copy: No such file");
    assert_refused(process_run(SF_NAMES(require_program("sh"), "-c",
                                        "ulimit -f 100; exec $0 backup $1", (SAMPLE_APP), file),
                               server->settings, NULL),
                   "cannot copy the database");
    assert_int_equal(count_entries(shelf), 0);

    process_stop(start_held_up(server, &db, file), SIGKILL);
    sqlite3_close(db);
    assert_refused(restore(file, scratch_folder(), NULL), "cannot read the backup");
    back_up(server, file);
    assert_exit(restore(first, scratch_folder(), NULL), 0);
    assert_refused(app_command(SF_NAMES("backup", in(shelf, "none")), NULL, NULL), "no database");
}

static void backups_in_the_data_folder_do_not_hold_each_other(void **state)
{
    test_server *server;
    fresh_backup(&server);
    back_up(server, in(server->data_dir, "monday"));
    back_up(server, in(server->data_dir, "tuesday"));
    assert_string_equal(shell("ls $1/tuesday.data", server->data_dir),
                        "files\nincoming\nrate-limits.db\nsecret\n");
}

static void a_damaged_file_beside_the_database_is_copied_as_it_is(void **state)
{
    test_server *server;
    const char *file = scratch_printf("%s-2", fresh_backup(&server));
    shell("cd $1; head -c 5000 app.db >old.db; truncate -s 3000 rate-limits.db", server->data_dir);
    const char *said = back_up(server, file);
    assert_has(said, "old.db is damaged");
    assert_has(said, "rate-limits.db is damaged");

    const char *folder = scratch_folder();
    assert_exit(restore(file, folder, NULL), 0);
    shell(scratch_printf("cmp $1/old.db %s/old.db; test -s $1/files/1", server->data_dir), folder);
}

static void a_link_to_a_backup_restores_all_of_it(void **state)
{
    test_server *server;
    const char *latest = in(scratch_folder(), "latest"), *folder = scratch_folder();
    assert_int_equal(symlink(fresh_backup(&server), latest), 0);
    assert_exit(restore(latest, folder, NULL), 0);
    assert_string_equal(scratch_read(in(folder, "files/1")), "text");
}

static void a_backup_that_holds_the_secret_does_not_deny_it(void **state)
{
    test_server *server;
    const char *file = fresh_backup(&server), *folder = server->data_dir;
    const char *const cases[][2] = { { "cp", in(scratch_folder(), "key") },
                                     { "mv", in(folder, "key") } };
    for (size_t i = 0; i < COUNT(cases); i++) {
        shell(scratch_printf("%s $1/secret %s", cases[i][0], cases[i][1]), folder);
        test_process *command =
            app_command(SF_NAMES("backup", scratch_printf("%s-%zu", file, i)),
                        SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder),
                                 scratch_printf("SF_SECRET_FILE=%s", cases[i][1])),
                        NULL);
        assert_exit(command, 0);
        assert_has(process_output(command), "The backup holds the secret");
        assert_int_equal(count_of(process_output(command), "Not copied"), 0);
    }
}

static void a_restore_that_fails_leaves_nothing(void **state)
{
    test_server *server;
    const char *file = fresh_backup(&server);
    const char *const damage[][2] = {
        { "rm $1.data/files/1", "files/1 should have 4 bytes" },
        { "printf te >$1.data/files/1", "files/1 should have 4 bytes" },
        { "rm $1.data/.sf-backup", "is not whole" },
        { "truncate -s 20480 $1", "cannot copy the database" },
        { "truncate -s -100 $1", "was cut short" },
        { ": >$1", "is not a file that \"backup\" wrote" },
        { "cp " RELEASE "/rate-limits.db $1", "sf_migrations" },
    };
    for (size_t i = 0; i < COUNT(damage); i++) {
        const char *shelf = scratch_folder();
        shell(scratch_printf("cp -R $1 $1.data %s", shelf), file);
        shell(damage[i][0], in(shelf, "copy"));
        assert_refused(restore(in(shelf, "copy"), in(shelf, "data"), NULL), damage[i][1]);
        assert_int_equal(access(in(shelf, "data"), F_OK), -1);
    }

    /* This one fails at its very last step. */
    const char *folder = scratch_folder();
    assert_refused(
        restore(file, folder, SF_NAMES(scratch_printf("SF_DATABASE_URL=sqlite:%s/no/a", folder))),
        "no/a: No such file");
    assert_int_equal(count_entries(folder), 0);

    /* What a kill leaves does not start, and is restored over. */
    shell("mkdir -p $1/.sf-restoring/rest/files $1/lost+found", folder);
    assert_refused(server_launch(folder, NULL, NULL)->process, "was cut short");
    assert_exit(restore(file, folder, NULL), 0);
    server_stop(server_start(folder, NULL));
}

static void a_database_alone_restores_with_a_word_on_what_it_lacks(void **state)
{
    const char *shelf = scratch_folder(), *folder = scratch_folder();
    shell("cp " RELEASE "/app.db $1", shelf);
    test_process *command = restore(in(shelf, "app.db"), folder, NULL);
    assert_exit(command, 0);
    assert_has(process_output(command), "Not restored: the secret and any stored files");

    assert_refused(server_launch(folder, NULL, NULL)->process, "secret is missing");
    assert_null(scratch_read(in(folder, "secret")));
    scratch_write(folder, "secret", "the secret of release 0.2.0");
    const test_server *server = server_start(folder, NULL);
    assert_has(process_output(server_command(server, SF_NAMES("user", "list"), NULL)), ADA);
    process_stop(server->process, SIGTERM);
    assert_exit(server->process, 0);
}

static void a_database_and_a_secret_outside_the_folder(void **state)
{
    const char *away = scratch_folder(), *file = in(scratch_folder(), "copy");
    const char *const *settings = SF_NAMES(
        "SF_SECRET=0123456789abcdef", scratch_printf("SF_DATABASE_URL=sqlite:%s/db", away),
        "RATE_LIMIT_STRATEGY=sqlite", scratch_printf("RATE_LIMIT_DATABASE=%s/limits", away));
    test_server *server = server_start_with_ada(settings);
    const char *said = back_up(server, file);
    assert_has(said, "Not copied: the secret in SF_SECRET");
    assert_has(said, "Not copied: the limits' counts");
    server_stop(server);

    const char *folder = scratch_folder();
    assert_refused(restore(file, folder, settings), "db exists already");
    shell("rm $1/*", away);
    assert_exit(restore(file, folder, settings), 0);
    server = server_start(folder, settings);
    server_sign_in(server, ADA, PASSWORD);
    server_stop(server);
}

static void with_postgresql_the_data_folder_is_saved(void **state)
{
    if (!SF_BUILT_POSTGRESQL)
        skip();
    const char *const *settings = SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", postgresql_url()),
                                           "SF_SECRET=0123456789abcdef");
    test_server *server = server_start(NULL, settings);
    server_add_user(server, ADA, PASSWORD);
    const char *ada = server_sign_in(server, ADA, PASSWORD);
    sf_assert_status(on_file(server, ada, "PUT", "a", "text"), 201);
    const char *file = in(scratch_folder(), "copy"), *folder = scratch_folder();
    assert_has(back_up(server, file), "Not copied: the PostgreSQL database. Save it with pg_dump");
    server_stop(server);

    assert_refused(restore(RELEASE "/app.db", folder, settings), "names PostgreSQL");
    assert_has(process_output(restore(file, folder, settings)), "Not restored: the PostgreSQL");
    server = server_start(folder, settings);
    assert_string_equal(on_file(server, ada, "GET", "a", NULL)->body, "text");
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_a_running_app_comes_back),
        cmocka_unit_test(files_that_are_being_replaced_match_the_database),
        cmocka_unit_test(a_file_that_is_replaced_after_it_was_copied_is_copied_again),
        cmocka_unit_test(a_backup_that_fails_passes_for_none_and_harms_no_other),
        cmocka_unit_test(backups_in_the_data_folder_do_not_hold_each_other),
        cmocka_unit_test(a_damaged_file_beside_the_database_is_copied_as_it_is),
        cmocka_unit_test(a_link_to_a_backup_restores_all_of_it),
        cmocka_unit_test(a_backup_that_holds_the_secret_does_not_deny_it),
        cmocka_unit_test(a_restore_that_fails_leaves_nothing),
        cmocka_unit_test(a_database_alone_restores_with_a_word_on_what_it_lacks),
        cmocka_unit_test(a_database_and_a_secret_outside_the_folder),
        cmocka_unit_test(with_postgresql_the_data_folder_is_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
