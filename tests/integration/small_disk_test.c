/* What the sample takes of a disk, mostly on a real one of a few megabytes in a private mount. */
/* test: on-events */
#include "sample.h"
#include "support/folder.h"
#include "support/support.h"

#include <fcntl.h>
#include <sched.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

enum { KB = 1024 };

static const char *disk;
static test_server *server;
static const char *ada;

static bool write_text(const char *path, const char *text)
{
    int file = open(path, O_WRONLY);
    bool written = file >= 0 && write(file, text, strlen(text)) > 0;
    close(file);
    return written;
}

static bool enter_own_mounts(void)
{
    const char *user = scratch_printf("0 %d 1", (int)geteuid());
    const char *group = scratch_printf("0 %d 1", (int)getegid());
    bool entered =
        unshare(CLONE_NEWNS) == 0 ||
        (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_text("/proc/self/setgroups", "deny") &&
         write_text("/proc/self/uid_map", user) && write_text("/proc/self/gid_map", group));
    return entered && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static void unmount(void *path)
{
    umount2(path, MNT_DETACH);
}

/* Skips the test where the machine allows no mount. */
static void start_on(const char *size, const char *const *settings)
{
    static bool entered;
    entered = entered || enter_own_mounts();
    disk = scratch_folder();
    if (!entered || mount("none", disk, "tmpfs", 0, scratch_printf("size=%s", size)) != 0)
        skip();
    scratch_defer(unmount, (void *)disk);
    server = server_start(scratch_printf("%s/data", disk), settings);
    server_add_user(server, ADA, PASSWORD);
    ada = server_sign_in(server, ADA, PASSWORD);
}

static long free_bytes(void)
{
    struct statvfs facts;
    assert_int_equal(statvfs(disk, &facts), 0);
    return (long)(facts.f_bfree * facts.f_frsize);
}

/* As the log of another program does, it takes whatever has come free since the last time. */
static void fill_the_disk(void)
{
    static const char block[4 * KB];
    int file = open(scratch_printf("%s/filler", disk), O_WRONLY | O_CREAT | O_APPEND, 0600);
    while (write(file, block, sizeof block) > 0)
        continue;
    close(file);
}

static const sf_test_response *call(const char *method, const char *path, const char *body)
{
    return http_send(server->port, &(sf_test_request){ method, path, SF_NAMES(ada), .body = body });
}

static const sf_test_response *add_note(size_t size)
{
    return call("POST", "/api/notes",
                scratch_printf("title=Note&body=%s", scratch_repeat("x", size)));
}

static int readiness(void)
{
    return http_get(server->port, "/readyz", NULL)->status;
}

/* Together they write more than the disk holds. */
static void two_megabytes_are_enough_for_sign_ins(void **state)
{
    start_on("2m", SF_NAMES("RATE_LIMIT_ENABLED=false"));
    for (int left = 60; left > 0; left--)
        ada = server_sign_in(server, ADA, PASSWORD);
    sf_assert_status(add_note(1), 201);
    assert_int_equal(readiness(), 200);
    server_stop(server);
}

static void on_a_disk_that_another_has_filled_the_owner_signs_in_and_deletes(void **state)
{
    start_on("2m", NULL);
    sf_assert_status(call("PUT", "/api/files/a", scratch_repeat("x", 300 * KB)), 201);
    sf_assert_status(add_note(20 * KB), 201);
    for (const int *signal = (const int[]){ SIGTERM, SIGKILL, 0 }; *signal; signal++) {
        process_stop(server->process, *signal);
        fill_the_disk();
        server = server_start(server->data_dir, server->settings);
        for (int i = 0; i < 2; i++) {
            fill_the_disk();
            ada = server_sign_in(server, ADA, PASSWORD);
        }
    }
    fill_the_disk();
    sf_assert_json(http_get(server->port, "/readyz", NULL), "code", "disk_full");
    sf_assert_status(add_note(48 * KB), 503);
    sf_assert_status(call("PUT", "/api/files/b", "x"), 507);

    sf_assert_status(call("DELETE", "/api/notes/1", NULL), 200);
    fill_the_disk();
    sf_assert_status(call("DELETE", "/api/files/a", NULL), 200);
    unlink(scratch_printf("%s/filler", disk));
    assert_int_equal(readiness(), 200);
    sf_assert_status(add_note(48 * KB), 201);
    server_stop(server);
}

static void notes_cannot_take_the_room_for_signing_in(void **state)
{
    start_on("2m", SF_NAMES("RATE_LIMIT_ENABLED=false"));
    for (size_t size = 48 * KB; size >= 500; size /= 4) {
        int status;
        while ((status = add_note(size)->status) == 201)
            continue;
        assert_int_equal(status, 503);
    }
    assert_int_equal(readiness(), 503);
    for (int i = 0; i < 15; i++)
        ada = server_sign_in(server, ADA, PASSWORD);

    /* The file does not shrink, but what was deleted is used again. */
    sf_assert_status(call("DELETE", "/api/notes/1", NULL), 200);
    sf_assert_status(add_note(16 * KB), 201);
    server_stop(server);
}

static int begin_chunked_put(int number)
{
    int socket = http_connect(server->port);
    assert_true(http_write(
        socket,
        scratch_printf(
            "PUT /api/files/%d HTTP/1.1\r\nHost: 127.0.0.1\r\n%s\r\nTransfer-Encoding: chunked\r\n\r\n",
            number, ada)));
    return socket;
}

static void uploads_leave_room_for_the_database(void **state)
{
    start_on("4m", SF_NAMES("RATE_LIMIT_ENABLED=false"));
    const char *all = scratch_repeat("x", (size_t)free_bytes() - 8 * KB);
    int whole = http_connect(server->port);
    assert_true(http_write(
        whole,
        scratch_printf(
            "PUT /api/files/all HTTP/1.1\r\nHost: 127.0.0.1\r\n%s\r\nExpect: 100-continue\r\nContent-Length: %zu\r\n\r\n",
            ada, strlen(all))));
    sf_assert_status(http_read(whole), 507);
    close(whole);

    /* Together these are twice the disk, and none says how long it is. */
    int sockets[8];
    const char *chunk = scratch_printf("8000\r\n%s\r\n", scratch_repeat("x", 0x8000));
    for (size_t i = 0; i < COUNT(sockets); i++)
        sockets[i] = begin_chunked_put((int)i);
    for (int round = 0; round < 32; round++)
        for (size_t i = 0; i < COUNT(sockets); i++) {
            (void)http_write(sockets[i], chunk);
            assert_true(free_bytes() > 256 * KB);
        }
    for (size_t i = 0; i < COUNT(sockets); i++) {
        (void)http_write(sockets[i], "0\r\n\r\n");
        shutdown(sockets[i], SHUT_WR);
        for (char byte; read(sockets[i], &byte, 1) > 0;)
            continue;
        close(sockets[i]);
    }

    int stored = 0;
    for (size_t size = 32 * KB; size >= KB; size /= 2)
        while (call("PUT", scratch_printf("/api/files/small%d", stored), scratch_repeat("x", size))
                   ->status == 201)
            stored++;
    assert_true(free_bytes() > 256 * KB);
    assert_int_equal(readiness(), 200);
    sf_assert_status(add_note(48 * KB), 201);
    server_stop(server);
}

/* Returns the first value of the result. */
static int64_t run_sql(const char *sql)
{
    sqlite3 *db;
    sqlite3_stmt *query;
    sqlite3_open(scratch_printf("%s/app.db", server->data_dir), &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    assert_in_range(sqlite3_step(query), SQLITE_ROW, SQLITE_DONE);
    int64_t value = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(db);
    return value;
}

#define FOR_EACH_I_UP_TO(last)                                                                     \
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #last ") "

static void sessions_and_events_are_kept_to_a_share_of_the_disk(void **state)
{
    start_on("2m", NULL);
    server_add_user(server, "bob@example.com", PASSWORD);
    const char *bob = server_sign_in(server, "bob@example.com", PASSWORD);
    run_sql("UPDATE auth_sessions SET used_at = used_at - 9000 WHERE user_id = 2");
    run_sql(FOR_EACH_I_UP_TO(
        600) "INSERT INTO auth_sessions (token_hash, user_id, created_at, used_at, address, agent) "
             "SELECT i, user_id, created_at, used_at - i, '', '' FROM n, auth_sessions WHERE user_id = 1");
    run_sql(FOR_EACH_I_UP_TO(
        2600) "INSERT INTO auth_events (id, at, event) SELECT 3199 - i, (SELECT max(at) FROM auth_events), 'login' FROM n");
    server_stop(server);
    server = server_start(server->data_dir, server->settings);

    for (int waited = 0; run_sql("SELECT count(*) FROM auth_events") > 2048 ||
                         run_sql("SELECT count(*) FROM auth_sessions") > 512;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(run_sql("SELECT count(*) FROM auth_events"), 2048);
    for (const char *const *user = SF_NAMES(ada, bob); *user; user++)
        sf_assert_status(http_get(server->port, "/api/me", SF_NAMES(*user)), 200);
    server_stop(server);
}

static void the_journal_is_kept_to_a_share_of_the_disk(void **state)
{
    start_on("2m", NULL);
    server_add_user(server, "bob@example.com", PASSWORD);
    run_sql("DELETE FROM auth_changes");
    run_sql(FOR_EACH_I_UP_TO(
        900) "INSERT INTO auth_changes (id, user_id, at, event, name_before, client_generation_before) "
             "SELECT i, 1 + (i % 30 = 0), (SELECT max(at) FROM auth_events), "
             "iif(i = 800, 'email-changed', 'passkey-renamed'), '', 1 FROM n");
    run_sql(
        "INSERT INTO auth_credentials (user_id, kind, added_at, added_in, removed_at, removed_in) "
        "SELECT 1, 'gone', at, iif(id = 701, 5, id - 1), at, id FROM auth_changes WHERE id IN (701, 703)");
    server_stop(server);
    server = server_start(server->data_dir, server->settings);

    for (int waited = 0; run_sql("SELECT count(*) FROM auth_changes") > 512 ||
                         run_sql("SELECT count(*) FROM auth_credentials WHERE kind = 'gone'") > 1;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(run_sql("SELECT count(*) FROM auth_changes WHERE user_id = 2"), 30);
    assert_int_equal(run_sql("SELECT count(*) FROM auth_changes WHERE id <= 400"), 400);
    assert_int_equal(run_sql("SELECT count(*) FROM auth_changes WHERE id IN (800, 899)"), 2);
    assert_int_equal(run_sql("SELECT added_in FROM auth_credentials WHERE kind = 'gone'"), 5);
    server_stop(server);
}

static void a_burst_of_events_does_not_wait_for_the_next_sweep(void **state)
{
    start_on("2m", NULL);
    run_sql(FOR_EACH_I_UP_TO(
        2600) "INSERT INTO auth_events (id, at, event) SELECT 599 + i, (SELECT max(at) FROM auth_events), 'login' FROM n");
    server_sign_in(server, ADA, PASSWORD);
    for (int waited = 0; run_sql("SELECT count(*) FROM auth_events") > 2048;)
        assert_true(keep_waiting(&waited));
    server_stop(server);
}

/* A line of /proc/PID/io, such as the bytes that have been read. Skips the test without one. */
static int64_t io_count(pid_t pid, const char *name)
{
    const char *text = scratch_read(scratch_printf("/proc/%d/io", (int)pid));
    if (!text || !(text = strstr(text, name)))
        skip();
    return text ? strtoll(text + strlen(name), NULL, 10) : 0;
}

static void a_small_upload_does_not_read_the_users_other_files(void **state)
{
    server = server_start(NULL, SF_NAMES("SAMPLE_FILE_QUOTA=50001"));
    server_add_user(server, ADA, PASSWORD);
    ada = server_sign_in(server, ADA, PASSWORD);
    run_sql(FOR_EACH_I_UP_TO(
        50000) "INSERT INTO files (name, size, spared_until) SELECT i, 1, 1900000000000 FROM n");
    run_sql("UPDATE files SET user_id = 1");

    int64_t before = io_count(server->process->pid, "rchar:");
    sf_assert_status(call("PUT", "/api/files/a", "x"), 201);
    assert_in_range(io_count(server->process->pid, "rchar:") - before, 1, 500 * KB);
    sf_assert_status(call("PUT", "/api/files/a", "y"), 201);
    sf_assert_status(call("PUT", "/api/files/b", "x"), 413);
    sf_assert_status(call("DELETE", "/api/files/7", NULL), 200);
    sf_assert_status(call("PUT", "/api/files/b", "x"), 201);
    server_stop(server);
}

static void the_periodic_jobs_of_an_idle_app_write_nothing(void **state)
{
    sf_test *test = sf_test_new(&sample_options, NULL);
    sf_test_run_jobs(test);
    int64_t before = io_count(getpid(), "wchar:");
    for (int hour = 0; hour < 48; hour++) {
        sf_test_advance(test, "1h");
        sf_test_run_jobs(test);
    }
    assert_int_equal(io_count(getpid(), "wchar:"), before);
    sf_test_free(test);
}

static const char *make_partial(const char *parent, const char *name, const char *entry)
{
    const char *path = scratch_printf("%s/%s", parent, name);
    assert_int_equal(mkdir(path, 0700), 0);
    scratch_write(path, entry, "");
    return path;
}

static void what_a_killed_backup_left_is_removed(void **state)
{
    server = server_start(NULL, NULL);
    server_stop(server);
    const char *inside = make_partial(server->data_dir, "monday.partial-a1B2c3", "database");
    server = server_start(server->data_dir, NULL);
    assert_int_equal(count_entries(inside), 0);

    const char *backups = scratch_folder();
    const char *dead = make_partial(backups, "monday.partial-a1B2c3", "rest");
    const char *alive = make_partial(backups, "tuesday.partial-a1B2c3", "rest");
    const char *foreign = make_partial(backups, "thesis.partial-draft1", "chapter");
    int lock = open(alive, O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    assert_exit(
        server_command(server, SF_NAMES("backup", scratch_printf("%s/friday", backups)), NULL), 0);
    close(lock);
    assert_int_equal(count_entries(dead), 0);
    assert_int_equal(count_entries(alive) + count_entries(foreign), 2);
    assert_int_equal(access(scratch_printf("%s/app.db-reserve", server->data_dir), F_OK), 0);
    assert_int_equal(access(scratch_printf("%s/friday.data/app.db-reserve", backups), F_OK), -1);
    server_stop(server);
}

static const char *make_file(const char *folder, const char *name, const char *text, int hours_ago)
{
    const char *path = scratch_write(folder, name, text);
    const struct timespec then = { .tv_sec = time(NULL) - (time_t)hours_ago * 3600 };
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){ then, then }, 0), 0);
    return path;
}

static void what_a_killed_backup_of_0_2_0_left_is_removed(void **state)
{
    const char *data = scratch_folder();
    const char *const *dead = SF_NAMES(make_file(data, "a.partial-a1B2c3", "x", 25),
                                       make_file(data, "a.partial-a1B2c3-journal", "x", 25),
                                       make_file(data, "b.partial-a1B2c3", "", 25));
    const char *const *kept = SF_NAMES(make_file(data, "c.partial-a1B2c3", "", 1),
                                       make_file(data, "thesis.partial-draft1", "Chapter", 25));
    server_stop(server_start(data, NULL));
    for (; *dead; dead++)
        assert_int_equal(access(*dead, F_OK), -1);
    for (; *kept; kept++)
        assert_int_equal(access(*kept, F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_megabytes_are_enough_for_sign_ins),
        cmocka_unit_test(on_a_disk_that_another_has_filled_the_owner_signs_in_and_deletes),
        cmocka_unit_test(notes_cannot_take_the_room_for_signing_in),
        cmocka_unit_test(uploads_leave_room_for_the_database),
        cmocka_unit_test(sessions_and_events_are_kept_to_a_share_of_the_disk),
        cmocka_unit_test(the_journal_is_kept_to_a_share_of_the_disk),
        cmocka_unit_test(a_burst_of_events_does_not_wait_for_the_next_sweep),
        cmocka_unit_test(what_a_killed_backup_of_0_2_0_left_is_removed),
        cmocka_unit_test(a_small_upload_does_not_read_the_users_other_files),
        cmocka_unit_test(the_periodic_jobs_of_an_idle_app_write_nothing),
        cmocka_unit_test(what_a_killed_backup_left_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
