#include "support/redis.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THIRD_OF_SLOTS = 5462, LAST_SLOT = 16383, NODES_MAX = 8 };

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

const char *const *redis_fake_time(_Atomic int64_t **now)
{
    const char *path = scratch_write(scratch_folder(), "time", "12345678");
    int file = open(path, O_RDWR);
    *now = mmap(NULL, sizeof **now, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    **now = 1800000000000;
    return scratch_join(NULL, SF_NAMES("LD_PRELOAD=" BUILD_DIR "/tests/preload/libfake-time.so",
                                       scratch_printf("FAKE_TIME_FILE=%s", path)));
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

void redis_await(const test_redis *redis, const char *const *arguments, const char *part)
{
    const char *output;
    for (int waited = 0; !strstr(output = redis_cli(redis, arguments), part); usleep(30000)) {
        waited += 30;
        if (!keep_waiting(&waited))
            assert_has(output, part);
    }
}

static const char *decimal(int number)
{
    return scratch_printf("%d", number);
}

test_redis *redis_start_with_tls(const char *certificate, const char *const *options,
                                 const char *const *environment)
{
    if (!certificate)
        return redis_start(options, environment);
    int port = scratch_port();
    const char *const *tls =
        SF_NAMES("--tls-port", decimal(port), "--tls-cert-file", certificate, "--tls-key-file",
                 certificate, "--tls-ca-cert-file", certificate, "--tls-auth-clients", "no");
    test_redis *redis = redis_start(scratch_join(tls, options), environment);
    redis->tls_port = port;
    process_await_port(redis->process, port);
    return redis;
}

static const char *announced_port(const test_redis *redis)
{
    return decimal(redis->tls_port ? redis->tls_port : redis->port);
}

void redis_start_cluster(test_redis **nodes, size_t count, const char *certificate,
                         const char *const *environment)
{
    const char *buses[NODES_MAX];
    for (size_t i = 0; i < count; i++) {
        buses[i] = decimal(scratch_port());
        nodes[i] = redis_start_with_tls(certificate,
                                        SF_NAMES("--cluster-enabled", "yes", "--cluster-port",
                                                 buses[i], "--cluster-node-timeout",
                                                 "1000000000000", "--cluster-require-full-coverage",
                                                 "no", "--repl-diskless-sync-delay", "0",
                                                 "--tls-cluster", certificate ? "yes" : "no"),
                                        environment);

        int first = (int)i * THIRD_OF_SLOTS, last = i == 2 ? LAST_SLOT : first + THIRD_OF_SLOTS - 1;
        redis_cli(nodes[i], SF_NAMES("CLUSTER", "SET-CONFIG-EPOCH", decimal((int)i + 1)));
        if (i < 3)
            redis_cli(nodes[i],
                      SF_NAMES("CLUSTER", "ADDSLOTSRANGE", decimal(first), decimal(last)));
        for (size_t other = 0; other < i; other++)
            redis_cli(nodes[i], SF_NAMES("CLUSTER", "MEET", "127.0.0.1",
                                         announced_port(nodes[other]), buses[other]));
    }
    for (size_t i = 0; i < count; i++)
        redis_await(nodes[i], SF_NAMES("CLUSTER", "INFO"), "cluster_slots_ok:16384");
}

size_t redis_first_holder(const test_redis *node, const char *key)
{
    return strtoul(redis_cli(node, SF_NAMES("CLUSTER", "KEYSLOT", key)), NULL, 10) / THIRD_OF_SLOTS;
}

test_redis *redis_start_sentinel(const test_redis *primary, const char *certificate)
{
    test_redis *sentinel =
        redis_start_with_tls(certificate,
                             SF_NAMES("--tls-replication", certificate ? "yes" : "no",
                                      "--requirepass", "watchword", "--sentinel"),
                             NULL);
    /* After a stall of two seconds, it would distrust its clock and do nothing for thirty. */
    assert_string_equal(redis_cli(sentinel, TO_SENTINEL("DEBUG", "tilt-trigger", "600000")), "OK");
    redis_cli(sentinel, TO_SENTINEL("MONITOR", "main", "127.0.0.1", announced_port(primary), "1"));
    return sentinel;
}
