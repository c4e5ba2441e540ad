/* make-fixtures FOLDER writes this release's fixtures into a new folder, as open.c describes it. */
#include "make.h"

#include "support/postgresql.h"
#include "support/redis.h"

#include <sys/stat.h>

static const char *target;

static const char *run(const char *const *argv, const char *input)
{
    test_process *process = process_run(argv, NULL, input);
    assert_exit(process, 0);
    return process_output(process);
}

static const char *new_folder(const char *parent, const char *name)
{
    const char *path = scratch_printf("%s/%s", parent, name);
    assert_int_equal(mkdir(path, 0777), 0);
    return path;
}

/* Commands with times to live, since Redis's own formats load only in versions that are as new. */
static void save_redis(const char *folder, const char *data, const char *url)
{
    _Atomic int64_t *now;
    test_redis *redis = redis_start(NULL, redis_fake_time(&now));
    *now = MADE_MS;
    use_data(data, url,
             SF_NAMES("RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_TIMEOUT=30s", redis->setting));
    start_at(MADE_MS);
    make_counts();
    account_stop(NULL);

    sf_buffer dump = { .arena = scratch_arena() };
    char *keys = (char *)redis_cli(redis, SF_NAMES("KEYS", "*"));
    for (const char *key; (key = strsep(&keys, "\n"));)
        sf_buffer_printf(&dump, "SET \"%s\" \"%s\" PX %s\n", key,
                         redis_cli(redis, SF_NAMES("GET", key)),
                         redis_cli(redis, SF_NAMES("PTTL", key)));
    scratch_write(folder, "redis.txt", sf_buffer_text(&dump));
    redis_stop(redis);
}

/* Plain SQL, without the comments and the commands that only psql knows. */
static void save_postgresql(const char *folder, const char *url)
{
    const char *dump =
        run(SF_NAMES(require_program("pg_dump"), "--inserts", "--no-owner", url), NULL);
    scratch_write(folder, "dump.sql", run(SF_NAMES("grep", "-vE", "^(--|\\\\|$)"), dump));
}

static json_t *save(const char *database, const char *url)
{
    const char *folder = new_folder(target, database), *data = new_folder(folder, "data");
    const char *device = scratch_folder();
    call_over_https(device);
    run(SF_NAMES("cp", scratch_printf("%s/self-signed.pem", device), data), NULL);

    json_t *held = make_data(data, url);
    save_redis(folder, data, url);
    if (url)
        save_postgresql(folder, url);

    /* Git keeps no empty folder, so the backup must not list one. */
    run(SF_NAMES("find", data, "-type", "d", "-empty", "-delete"), NULL);
    use_data(data, url, NULL);
    run_command(0, SF_NAMES("backup", scratch_printf("%s/backup", folder)));
    return held;
}

static void the_fixtures_are_saved(void **state)
{
    assert_int_equal(mkdir(target, 0777), 0);
    json_t *all = sf_json_keep(scratch_arena(), json_object());
    json_object_set(all, "sqlite", save("sqlite", NULL));
    json_object_set(all, "postgresql", save("postgresql", postgresql_url()));
    const char *text = scratch_defer(free, json_dumps(all, JSON_INDENT(2)));
    scratch_write(target, "held.json", scratch_printf("%s\n", text));
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: make-fixtures FOLDER\n", stderr);
        return 2;
    }
    target = argv[1];
    const struct CMUnitTest steps[] = { TEST(the_fixtures_are_saved) };
    return cmocka_run_group_tests(steps, NULL, NULL);
}
