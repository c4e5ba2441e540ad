#include "support/postgresql.h"

#include <glob.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    const char *programs;
    const char *folder;
    int port;
    int pooler_port;
    int databases;
    test_process *process;
} server;

/* Debian keeps the server's programs off PATH. */
static const char *find_programs(void)
{
    glob_t found;
    bool debian = glob("/usr/lib/postgresql/*/bin/initdb", 0, NULL, &found) == 0;
    const char *initdb = debian ? found.gl_pathv[found.gl_pathc - 1] : require_program("initdb");
    const char *folder = scratch_printf("%.*s", (int)(strrchr(initdb, '/') - initdb), initdb);
    globfree(&found);
    return folder;
}

/* PostgreSQL refuses to run as root. */
static test_process *launch(const char *program, const char *const *arguments)
{
    const char *argv[24] = { "setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups",
                             "--pdeathsig=QUIT" };
    size_t count = geteuid() == 0 ? 5 : 0;
    argv[count++] = *program == '/' ? program : scratch_printf("%s/%s", server.programs, program);
    while (*arguments)
        argv[count++] = *arguments++;
    argv[count] = NULL;
    return process_start(argv, SF_NAMES(scratch_printf("PGDATA=%s/data", server.folder)), NULL);
}

static void give_to_postgres(const char *path)
{
    const struct passwd *user = getpwnam("postgres");
    if (!user)
        skip_for_lack_of("a user named postgres");
    assert_return_code(chown(path, user->pw_uid, user->pw_gid), 0);
}

/* Killing it would leave its shared memory behind. */
static void shut_down(void *process)
{
    process_stop(process, SIGQUIT);
}

void postgresql_start(void)
{
    server.process = launch("postgres", SF_NAMES("-h", "127.0.0.1", "-k", "", "-F", "-B", "16MB",
                                                 "--wal_level=minimal", "--max_wal_senders=0", "-p",
                                                 scratch_printf("%d", server.port)));
    scratch_defer(shut_down, server.process);
    process_await(server.process, "ready to accept connections");
}

void postgresql_stop(void)
{
    assert_int_equal(process_stop(server.process, SIGINT), 0);
}

static void run_initdb(void)
{
    const char *password = scratch_write(server.folder, "password", POSTGRESQL_PASSWORD);
    if (geteuid() == 0)
        give_to_postgres(password);
    /* The tests connect thousands of times, and SCRAM would take a quarter of their time. */
    assert_exit(
        launch("initdb", SF_NAMES("--no-sync", "--no-locale", "--encoding=UTF8", "--username=app",
                                  "--auth=md5", "--wal-segsize=1", "--pwfile", password)),
        0);
}

static void copy_folder(const char *from, const char *to)
{
    assert_exit(process_start(SF_NAMES("cp", "-a", from, to), NULL, NULL), 0);
}

/* initdb is slow, so the tests that share a TEST_CACHE folder copy the first one's cluster. */
static void make_cluster(void)
{
    server.programs = find_programs();
    server.folder = scratch_folder();
    server.port = scratch_port();
    if (geteuid() == 0)
        give_to_postgres(server.folder);
    const char *cache = getenv("TEST_CACHE"), *data = scratch_printf("%s/data", server.folder);
    const char *kept = cache ? scratch_printf("%s/postgresql", cache) : NULL;
    if (kept && access(kept, F_OK) == 0) {
        copy_folder(kept, data);
    } else {
        run_initdb();
        if (kept) {
            const char *draft = scratch_printf("%s-%d", kept, (int)getpid());
            copy_folder(data, draft);
            rename(draft, kept); /* fails where another test came first */
        }
    }
    postgresql_start();
}

static const char *url_of(int port, const char *database)
{
    return scratch_printf("postgresql://app:hunter2%%40%%2Fhunter2@127.0.0.1:%d/%s", port,
                          database);
}

const char *postgresql_ask(const char *url, const char *sql)
{
    test_process *psql = process_start(
        SF_NAMES(scratch_printf("%s/psql", server.programs), "-XAtq", "-c", sql, url), NULL, NULL);
    assert_exit(psql, 0);
    return process_output(psql);
}

const char *postgresql_url(void)
{
    if (!server.process)
        make_cluster();
    const char *name = scratch_printf("test%d", ++server.databases);
    postgresql_ask(url_of(server.port, "postgres"), scratch_printf("CREATE DATABASE %s", name));
    return url_of(server.port, name);
}

static void start_pgbouncer(void)
{
    server.pooler_port = scratch_port();
    const char *users =
        scratch_write(server.folder, "users.txt", "\"app\" \"" POSTGRESQL_PASSWORD "\"\n");
    const char *settings = scratch_write(
        server.folder, "pgbouncer.ini",
        scratch_printf("[databases]\n* = host=127.0.0.1 port=%d\n"
                       "[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"
                       "unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = %s\n"
                       "pool_mode = transaction\ndefault_pool_size = %d\nserver_round_robin = 1\n",
                       server.port, server.pooler_port, users, PGBOUNCER_POOL));
    if (geteuid() == 0) {
        give_to_postgres(users);
        give_to_postgres(settings);
    }
    process_await(launch(require_program("pgbouncer"), SF_NAMES(settings)), "process up");
}

const char *pgbouncer_url(void)
{
    const char *name = strrchr(postgresql_url(), '/') + 1;
    if (!server.pooler_port)
        start_pgbouncer();
    return url_of(server.pooler_port, name);
}

const char *const *with_test_database(const char *const *settings)
{
    if (!getenv("TEST_DATABASE"))
        return scratch_join(settings, NULL);
    return scratch_join(settings, SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", postgresql_url()),
                                           "SF_SECRET=the same on every host"));
}
