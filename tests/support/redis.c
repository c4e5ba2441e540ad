#include "support/redis.h"

#include <string.h>

test_redis *redis_start(const char *const *options, const char *const *environment)
{
    test_redis *redis = sf_arena_alloc(scratch_arena(), sizeof *redis);
    redis->port = scratch_port();
    redis->url = scratch_printf("redis://127.0.0.1:%d", redis->port);
    redis->setting = scratch_printf("REDIS_URL=%s", redis->url);
    redis->environment = scratch_join(environment, NULL);

    /* Sentinel mode insists on a file. */
    const char *folder = scratch_folder();
    redis->argv =
        scratch_join(SF_NAMES(require_program("redis-server"),
                              scratch_write(folder, "redis.conf", "bind 127.0.0.1\nsave \"\"\n"),
                              "--dir", folder, "--port", scratch_printf("%d", redis->port)),
                     options);
    redis_restart(redis);
    return redis;
}

void redis_stop(test_redis *redis)
{
    process_stop(redis->process, SIGKILL);
}

void redis_restart(test_redis *redis)
{
    redis->process = process_start(redis->argv, redis->environment, NULL);
    process_await_port(redis->process, redis->port);
}

const char *redis_cli(const test_redis *redis, const char *const *arguments)
{
    const char *port = scratch_printf("%d", redis->port);
    test_process *cli = process_run(
        scratch_join(SF_NAMES(require_program("redis-cli"), "-h", "127.0.0.1", "-p", port),
                     arguments),
        NULL, NULL);
    assert_exit(cli, 0);
    const char *output = process_output(cli);
    return scratch_printf("%.*s", (int)strlen(output) - (*output != '\0'), output);
}
