/* test: tsan needs-redis */
#include "limit/service.h"
#include "limit/stores/redis.h"
#include "redis/slot.h"
#include "support/limiting.h"
#include "support/redis.h"
#include "support/site.h"
#include "support/support.h"

#include <sf/auth.h>

static const sf_limit three = { .points = 3, .duration = 60, .blockDuration = 90 };

static _Atomic int64_t *redis_time;

static void set_redis_time(int64_t ms)
{
    *redis_time = ms;
}

static test_redis *start_with_fake_time(void)
{
    return redis_start(NULL, redis_fake_time(&redis_time));
}

/* A patient deadline, since the machine that runs the tests may be busy. */
static const char *const *settings_for(const char *url)
{
    return scratch_join(SF_NAMES("RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_TIMEOUT=20s",
                                 scratch_printf("REDIS_URL=%s", url)),
                        NULL);
}

static test_limits *connect_to(const char *url)
{
    return limits_start(settings_for(url), NULL);
}

static void assert_url_refused(const char *url, const char *part)
{
    test_limits *limits = connect_to(url);
    assert_null(limits->service);
    assert_has(limits->error.message, part);
    assert_null(strstr(limits->error.message, "hunter2"));
}

static void it_conforms_and_leaves_no_key_without_an_expiry(void **state)
{
    test_redis *redis = start_with_fake_time();
    sf_test_store(sf_redis_store(scratch_arena(), redis->url, 20000, NULL), set_redis_time);
    const char *lasting =
        "local n = 0 for _, k in ipairs(redis.call('KEYS', '*')) do if redis.call('PTTL', k) == -1 then n = n + 1 end end return n";
    assert_string_equal(redis_cli(redis, SF_NAMES("EVAL", lasting, "0")), "0");
    assert_string_not_equal(redis_cli(redis, SF_NAMES("DBSIZE")), "0");
}

static void a_decision_is_one_command_on_a_plain_counter(void **state)
{
    test_redis *redis = start_with_fake_time();
    sf_limiter *limiter = limits_make(connect_to(redis->url), three);
    assert_string_equal(redis_cli(redis, SF_NAMES("DBSIZE")), "0");
    redis_cli(redis, SF_NAMES("CONFIG", "RESETSTAT"));
    limits_allowed(limiter, "203.0.113.7", 5);
    assert_string_equal(redis_cli(redis, SF_NAMES("GET", "rl:test:203.0.113.7")), "5");
    assert_string_equal(redis_cli(redis, SF_NAMES("PTTL", "rl:test:203.0.113.7")), "90000");
    assert_has(redis_cli(redis, SF_NAMES("INFO", "commandstats")), "cmdstat_evalsha:calls=5,");
}

static void a_count_that_another_program_spoilt_is_mended(void **state)
{
    test_redis *redis = start_with_fake_time();
    sf_limiter *limiter = limits_make(connect_to(redis->url), three);
    for (const char *const *value = SF_NAMES("-7", "junk"); *value; value++) {
        redis_cli(redis, SF_NAMES("SET", "rl:test:key", *value));
        assert_int_equal(limits_allowed(limiter, "key", 5), 3);
        assert_string_equal(redis_cli(redis, SF_NAMES("PTTL", "rl:test:key")), "90000");
    }
}

static void a_clock_that_steps_back_frees_nobody(void **state)
{
    test_limits *limits = connect_to(start_with_fake_time()->url);
    sf_limiter *fixed = limits_make(limits, three);
    sf_limiter *smooth =
        limits_make(limits, (sf_limit){ .limit = 3, .window = "270s", .keyPrefix = "smooth" });
    limits_allowed(fixed, "key", 4);
    limits_allowed(smooth, "key", 4);
    *redis_time -= 3600000;
    assert_false(sf_limiter_consume(fixed, "key").allowed);
    assert_int_equal(sf_limiter_consume(smooth, "key").waitMs, 90000);
}

static void counting_goes_on_after_a_flush_of_scripts_or_a_restart(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    test_limits *limits = connect_to(redis->url);
    sf_limiter *limiter = limits_make(limits, three);
    sf_limiter_consume(limiter, "key");
    redis_cli(redis, SF_NAMES("SCRIPT", "FLUSH"));
    assert_int_equal(sf_limiter_consume(limiter, "key").remaining, 1);
    redis_stop(redis);
    redis_restart(redis);
    sf_limiter_consume(limiter, "key");
    assert_string_equal(redis_cli(redis, SF_NAMES("GET", "rl:test:key")), "1");
    assert_string_equal(limits->log, "");
}

static void a_silent_server_is_an_outage_from_the_start(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    kill(redis->process->pid, SIGSTOP);
    test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_STRATEGY=redis", redis->setting), NULL);
    assert_int_equal(limits_allowed(limits_make(limits, three), "key", 1000), 3);
    assert_int_equal(count_of(limits->log, "timed out"), 1);
    redis_stop(redis);
}

static void the_url_gives_user_password_and_database(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    redis_cli(redis, SF_NAMES("ACL", "SETUSER", "app", "on", ">p@ss/word", "~*", "+@all"));
    const char *url = scratch_printf("redis://app:p%%40ss%%2Fword@127.0.0.1:%d/2", redis->port);
    sf_limiter_consume(limits_make(connect_to(url), three), "key");
    assert_string_equal(redis_cli(redis, SF_NAMES("-n", "2", "GET", "rl:test:key")), "1");
    assert_has(redis_cli(redis, SF_NAMES("CLIENT", "LIST")), "user=app");

    assert_url_refused(scratch_printf("redis://app:hunter2@127.0.0.1:%d", redis->port),
                       "was rejected");
    assert_url_refused(scratch_printf("%s/99", redis->url), "out of range");
    assert_url_refused(redis_start(SF_NAMES("--requirepass", "hunter2"), NULL)->url,
                       "wants a password");
}

static void a_malformed_url_is_explained_and_never_quoted(void **state)
{
    const char *const cases[][2] = {
        { "", "is not set" },
        { ":hunter2@127.0.0.1:1", "no scheme" },
        { "http://:hunter2@127.0.0.1:1", "unknown scheme" },
        { "redis://:hunter2@", "no valid host" },
        { "redis://:hunter2@127.0.0.1:99999", "port" },
        { "redis://:hunter2@[::1:1", "IPv6" },
        { "redis://:hunter2@127.0.0.1:1/two", "database" },
        { "redis://:hunter2%00@127.0.0.1:1", "NUL" },
        { "redis://127.0.0.1:1?password=hunter2", "no options" },
        { "redis+cluster://:hunter2@127.0.0.1:1", "unknown scheme" },
        { "redis://:hunter2@127.0.0.1:1,", "no valid host" },
        { scratch_printf("redis://%sa", scratch_repeat("a,", 16)), "more than 16" },
        { "redis+sentinel://:hunter2@127.0.0.1:1", "lacks the name" },
        { "redis+sentinel://127.0.0.1:1/main?password=hunter2", "sentinel_password" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_url_refused(cases[i][0], cases[i][1]);
}

static void tls_verifies_the_certificate_and_the_name(void **state)
{
    const char *certificate = make_certificate("IP:127.0.0.1");
    test_redis *redis = redis_start_with_tls(certificate, NULL, NULL);
    const char *url = scratch_printf("rediss://127.0.0.1:%d", redis->tls_port);
    assert_url_refused(url, "certificate was refused: self-signed");

    setenv("SSL_CERT_FILE", certificate, 1);
    assert_url_refused(scratch_printf("rediss://localhost:%d", redis->tls_port),
                       "hostname mismatch");
    assert_int_equal(limits_allowed(limits_make(connect_to(url), three), "key", 5), 3);
    assert_string_equal(redis_cli(redis, SF_NAMES("GET", "rl:test:key")), "5");
    unsetenv("SSL_CERT_FILE");
}

/* Gives the user "app" the rights of the example, changed by one more rule. Returns its URL. */
static const char *user_with(const test_redis *redis, const char *rule)
{
    const char *rights = strstr(scratch_read(SOURCE_DIR "/app/deploy/redis.conf"), ">PASSWORD ");
    assert_non_null(rights);
    rights += strlen(">PASSWORD ");
    const char *const *command = SF_NAMES("ACL", "SETUSER", "app", "reset", "on", ">hunter2");
    for (size_t size; (size = strcspn(rights, " \n")); rights += size + (rights[size] == ' '))
        command = scratch_join(command, SF_NAMES(scratch_printf("%.*s", (int)size, rights)));
    redis_cli(redis, scratch_join(command, SF_NAMES(rule)));
    return scratch_printf("redis://app:hunter2@127.0.0.1:%d/1", redis->port);
}

static void start_up_names_what_the_user_may_not_do(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    const char *const cases[][2] = {
        { "-get", "GET was refused" }, { "-set", "SET was refused" },
        { "-del", "DEL was refused" }, { "-pttl", "PTTL was refused" },
        { "-evalsha", "evalsha" },     { "-pexpire", "PEXPIRE was refused" },
        { "-script", "script" },       { "resetkeys", "key" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_url_refused(user_with(redis, cases[i][0]), cases[i][1]);

    test_limits *limits = connect_to(user_with(redis, "-time"));
    assert_non_null(limits->service);
    assert_has(limits->log, "could not count a smooth limit");
    assert_has(limits->log, "TIME was refused");

    limits = connect_to(user_with(redis, "on"));
    assert_int_equal(limits_allowed(limits_make(limits, three), "key", 5), 3);
    assert_string_equal(limits->log, "");
}

static void rights_to_only_some_keys_stop_start_up(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    const char *const *settings = settings_for(user_with(redis, "resetkeys"));
    redis_cli(redis, SF_NAMES("ACL", "SETUSER", "app", "~rl:test:*"));
    assert_site_refused((sf_module){ 0 }, settings, "NOPERM");
}

static void a_replica_stops_start_up(void **state)
{
    const char *port = scratch_printf("%d", redis_start(NULL, NULL)->port);
    const char *url = redis_start(SF_NAMES("--replicaof", "127.0.0.1", port), NULL)->url;
    assert_site_refused((sf_module){ 0 }, settings_for(url), "read only replica");
}

static void start_up_warns_of_a_server_that_evicts(void **state)
{
    test_redis *redis = redis_start(SF_NAMES("--maxmemory-policy", "allkeys-lru"), NULL);
    assert_string_equal(connect_to(redis->url)->log, "");
    redis_cli(redis, SF_NAMES("CONFIG", "SET", "maxmemory", "100mb"));
    assert_has(connect_to(user_with(redis, "on"))->log, "maxmemory-policy allkeys-lru,");
    redis_cli(redis, SF_NAMES("CONFIG", "SET", "maxmemory-policy", "noeviction"));
    assert_string_equal(connect_to(redis->url)->log, "");
}

static void smooth_keys_of_release_0_2_0_count_and_keep_their_shape(void **state)
{
    test_redis *redis = start_with_fake_time();
    sf_limiter *limiter =
        limits_make(connect_to(redis->url), (sf_limit){ .limit = 7, .window = "1m" });
    long long now = *redis_time;
    redis_cli(redis, SF_NAMES("SET", "rl:test:key", scratch_printf("1 %lld %lld", now + 17143, now),
                              "PX", "17143"));
    redis_cli(redis, SF_NAMES("SET", "rl:test:blocked",
                              scratch_printf("0 %lld %lld", now + 600000, now), "PX", "600000"));
    assert_int_equal(sf_limiter_get(limiter, "blocked").waitMs, 600000 - 51428);
    assert_int_equal(limits_allowed(limiter, "key", 7), 5);
    const char *stored = redis_cli(redis, SF_NAMES("GET", "rl:test:key"));
    assert_string_equal(stored + strspn(stored, "0123456789"),
                        scratch_printf(" %lld %lld", now + 60000, now));
}

static sf_limiter *limiter_of_app(const char *url, const char *id, bool predates, sf_limit limit)
{
    test_limits *limits = connect_to(url);
    sf_limit_service_identify(limits->service, id, predates);
    return limits_make(limits, limit);
}

static void assert_apps_count_their_users_apart(const char *url)
{
    const sf_limit limit = { .limit = 3, .window = "1h", .keyPrefix = "apart" };
    sf_limiter *shop = limiter_of_app(url, "shop", false, limit);
    sf_limiter *blog = limiter_of_app(url, "blog", false, limit);
    sf_limiter *shop_again = limiter_of_app(url, "shop", false, limit);
    const char *email = sf_sha256(scratch_arena(), ADA, strlen(ADA));
    const char *const keys[] = {
        "1",           "account-1",     "key:0a1b", email, scratch_printf("%s:2fa-on", email),
        "203.0.113.7", "2001:db8::/64", "team-7"
    };
    for (size_t i = 0; i < COUNT(keys); i++) {
        limits_allowed(shop, keys[i], 2);
        assert_int_equal(sf_limiter_get(shop_again, keys[i]).used, 2);
        assert_int_equal(sf_limiter_get(blog, keys[i]).used, i < 5 ? 0 : 2);
    }

    /* An app with no id stores what release 0.2.0 did. */
    const sf_limit by_user = {
        .points = 3, .duration = 60, .keyPrefix = "users", .by = SF_BY_USER
    };
    sf_limiter *released = limits_make(connect_to(url), by_user);
    sf_limiter *upgraded = limiter_of_app(url, "shop", true, by_user);
    sf_limiter *also_upgraded = limiter_of_app(url, "blog", true, by_user);
    sf_limiter *new_app = limiter_of_app(url, "wiki", false, by_user);
    for (const char *const *user = SF_NAMES("1", "2", "ada", email); *user; user++) {
        limits_allowed(released, *user, 2);
        assert_int_equal(limits_allowed(upgraded, *user, 5), 1);
        assert_int_equal(limits_allowed(also_upgraded, *user, 5), 1);
        assert_int_equal(limits_allowed(new_app, *user, 5), 3);
        sf_limiter_delete(upgraded, *user);
        assert_false(sf_limiter_get(upgraded, *user).found);
    }
    sf_limiter_consume(upgraded, "203.0.113.7");
    assert_int_equal(sf_limiter_get(released, "203.0.113.7").used, 1);
}

static sf_response *export_by_hand(sf_request *req)
{
    static const sf_limit once = { .limit = 1, .window = "1h", .keyPrefix = "exports" };
    sf_response *refusal = sf_request_enforce(req, &once, "1");
    return refusal ? refusal : say_ok(req);
}

static void apps_with_their_own_databases_count_their_users_apart(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    const char *url = user_with(redis, "resetkeys");
    redis_cli(redis,
              SF_NAMES("ACL", "SETUSER", "app", "~rl:sf_trial:*", "~rl:apart:*", "~rl:users:*"));
    assert_apps_count_their_users_apart(url);

    for (int app = 0; app < 2; app++) {
        site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", export_by_hand))) },
                   settings_for(redis->url));
        sf_assert_status(ask("GET", "/", NULL, NULL), 200);
        sf_assert_status(ask("GET", "/", NULL, NULL), 429);
    }
}

static void a_server_that_stays_out_of_memory_is_one_outage(void **state)
{
    test_redis *redis = redis_start(NULL, NULL);
    test_limits *limits = connect_to(redis->url);
    sf_limiter *limiter = limits_make(limits, three);
    redis_cli(redis, SF_NAMES("CONFIG", "SET", "maxmemory", "1"));
    for (int i = 0; i < 5; i++) {
        sf_limiter_get(limiter, "key");
        sf_limiter_consume(limiter, "key");
        fake_clock_advance(&limits->time, 1000);
    }
    assert_int_equal(count_of(limits->log, "OOM"), 1);
    assert_int_equal(count_of(limits->log, "has recovered"), 0);
    assert_has(connect_to(redis->url)->log, "is unavailable");

    redis_cli(redis, SF_NAMES("CONFIG", "SET", "maxmemory", "0"));
    sf_limiter_get(limiter, "key");
    assert_int_equal(count_of(limits->log, "has recovered"), 1);
}

static void it_conforms_behind_sentinels_and_follows_a_demotion(void **state)
{
    test_redis *primary = start_with_fake_time(), *sentinel = redis_start_sentinel(primary, NULL);
    user_with(primary, "-role");
    const char *hosts = scratch_printf("redis+sentinel://app:hunter2@127.0.0.1:%d,127.0.0.1:%d",
                                       scratch_port(), sentinel->port);
    const char *url = scratch_printf("%s/main/1?sentinel_password=watch%%77ord", hosts);
    sf_test_store(sf_redis_store(scratch_arena(), url, 20000, NULL), set_redis_time);
    assert_string_not_equal(redis_cli(primary, SF_NAMES("-n", "1", "DBSIZE")), "0");

    assert_url_refused(scratch_printf("%s/main", hosts), "no ?sentinel_password=");
    assert_url_refused(scratch_printf("%s/main?sentinel_password=hunter2", hosts),
                       "sentinel_password in REDIS_URL was rejected");
    assert_url_refused(scratch_printf("%s/other?sentinel_password=watchword", hosts),
                       "no primary named \"other\"");
    assert_url_refused(scratch_printf("redis://:watchword@127.0.0.1:%d", sentinel->port),
                       "it is a sentinel");
    assert_url_refused(scratch_printf("%s,127.0.0.1:%d", primary->url, scratch_port()),
                       "no node of a cluster");

    test_redis *successor = redis_start(NULL, NULL);
    const char *port = scratch_printf("%d", successor->port);
    user_with(successor, "-role");
    test_limits *limits = connect_to(url);
    redis_cli(sentinel, TO_SENTINEL("REMOVE", "main"));
    redis_cli(sentinel, TO_SENTINEL("MONITOR", "main", "127.0.0.1", port, "1"));
    redis_cli(primary, SF_NAMES("REPLICAOF", "127.0.0.1", port));
    sf_limiter *limiter = limits_make(limits, three);
    sf_limiter_consume(limiter, "key");
    redis_stop(sentinel);
    assert_int_equal(limits_allowed(limiter, "key", 4), 2);
    assert_string_equal(redis_cli(successor, SF_NAMES("-n", "1", "GET", "rl:test:key")), "5");
    assert_string_equal(limits->log, "");
}

/* The primaries are announced by an address, which the certificate lacks. */
static void a_second_sentinel_stands_in_with_tls_and_a_user_of_its_own(void **state)
{
    const char *certificate = make_certificate("DNS:localhost");
    setenv("SSL_CERT_FILE", certificate, 1);
    test_redis *primaries[2], *sentinels[2];
    for (size_t i = 0; i < 2; i++) {
        primaries[i] = redis_start_with_tls(certificate, NULL, NULL);
        sentinels[i] = redis_start_sentinel(primaries[i], certificate);
        redis_cli(sentinels[i],
                  SF_NAMES("--no-auth-warning", "-a", "watchword", "ACL", "SETUSER", "asker", "on",
                           ">hunter2", "+sentinel|get-master-addr-by-name"));
    }
    const char *url = scratch_printf(
        "rediss+sentinel://localhost:%d,localhost:%d/main?sentinel_password=hunter2&sentinel_username=asker",
        sentinels[0]->tls_port, sentinels[1]->tls_port);
    assert_url_refused(scratch_printf("%s2", url), "sentinel_username");

    test_limits *limits = connect_to(url);
    sf_limiter *limiter = limits_make(limits, three);
    sf_limiter_consume(limiter, "key");
    assert_string_equal(redis_cli(primaries[0], SF_NAMES("GET", "rl:test:key")), "1");

    redis_stop(sentinels[0]);
    redis_cli(primaries[0],
              SF_NAMES("REPLICAOF", "127.0.0.1", scratch_printf("%d", primaries[1]->port)));
    limits_allowed(limiter, "key", 2);
    assert_string_equal(redis_cli(primaries[1], SF_NAMES("GET", "rl:test:key")), "2");
    assert_string_equal(limits->log, "");
    unsetenv("SSL_CERT_FILE");
}

/* The remaining cases share it. Its nodes announce addresses, which their certificate lacks. */
static test_redis *cluster[3];
static const char *cluster_url;

static int start_cluster(void **state)
{
    const char *certificate = make_certificate("DNS:localhost");
    setenv("SSL_CERT_FILE", certificate, 1);
    redis_start_cluster(cluster, COUNT(cluster), certificate, redis_fake_time(&redis_time));
    for (size_t i = 0; i < COUNT(cluster); i++) {
        *redis_time += 10000;
        user_with(cluster[i], "+cluster|slots");
        redis_await(cluster[i], SF_NAMES("CLUSTER", "INFO"), "cluster_state:ok");
    }
    cluster_url = scratch_printf("rediss://app:hunter2@localhost:%d", cluster[1]->tls_port);
    return 0;
}

static void it_conforms_on_a_cluster_with_tls_and_a_password(void **state)
{
    sf_test_store(sf_redis_store(scratch_arena(), cluster_url, 20000, NULL), set_redis_time);
    for (size_t i = 0; i < COUNT(cluster); i++)
        assert_has(redis_cli(cluster[i], SF_NAMES("INFO", "commandstats")), "cmdstat_evalsha:");
    assert_url_refused(scratch_printf("rediss://app:hunter2@127.0.0.1:%d", cluster[1]->tls_port),
                       "IP address mismatch");
    user_with(cluster[1], "-cluster|slots");
    assert_url_refused(cluster_url, "cluster|slots");
    user_with(cluster[1], "+cluster|slots");
}

static void apps_count_their_users_apart_on_a_cluster(void **state)
{
    assert_apps_count_their_users_apart(cluster_url);
}

static void a_hash_tag_decides_the_slot_as_it_does_in_redis(void **state)
{
    for (const char *const *key =
             SF_NAMES("", "Zoë", "a{b}c", "a{}{b}", "a{{b}}", "}a{b", "{a}{b}");
         *key; key++)
        assert_string_equal(scratch_printf("%d", sf_redis_slot(*key)),
                            redis_cli(cluster[0], SF_NAMES("CLUSTER", "KEYSLOT", *key)));
}

static void a_shard_has_its_own_outage_which_ends_with_or_without_its_keys(void **state)
{
    const char *const keys[] = { "{b}", "{c}", "{a}" }; /* on the first, second and third node */
    test_limits *limits = connect_to(scratch_printf(
        "rediss://app:hunter2@localhost:%d,localhost:%d", scratch_port(), cluster[0]->tls_port));
    sf_limiter *limiter = limits_make(limits, three);
    for (size_t i = 1; i < 3; i++)
        redis_cli(cluster[i], SF_NAMES("CONFIG", "SET", "maxmemory", "1"));
    for (int round = 0; round < 5; round++) {
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(sf_limiter_consume(limiter, keys[i]).allowed, round < 3);
        fake_clock_advance(&limits->time, 1000);
    }
    assert_string_equal(redis_cli(cluster[0], SF_NAMES("GET", "rl:test:{b}")), "5");
    assert_int_equal(count_of(limits->log, "\n"), 2);
    assert_has(limits->log, "is unavailable for the shard that begins at slot 5462: Redis at");

    for (size_t i = 1; i < 3; i++)
        redis_cli(cluster[i], SF_NAMES("CONFIG", "SET", "maxmemory", "0"));
    sf_limiter_consume(limiter, keys[1]);
    assert_string_equal(redis_cli(cluster[1], SF_NAMES("GET", "rl:test:{c}")), "1");
    assert_int_equal(sf_limit_service_report(limits->service).outages, 1);
    fake_clock_advance(&limits->time, 5000);
    sf_limiter_consume(limiter, keys[0]);
    assert_int_equal(sf_limit_service_report(limits->service).outages, 0);
    assert_int_equal(count_of(limits->log, "has recovered for the shard"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_conforms_and_leaves_no_key_without_an_expiry),
        cmocka_unit_test(a_decision_is_one_command_on_a_plain_counter),
        cmocka_unit_test(a_clock_that_steps_back_frees_nobody),
        cmocka_unit_test(counting_goes_on_after_a_flush_of_scripts_or_a_restart),
        cmocka_unit_test(a_silent_server_is_an_outage_from_the_start),
        cmocka_unit_test(the_url_gives_user_password_and_database),
        cmocka_unit_test(a_malformed_url_is_explained_and_never_quoted),
        cmocka_unit_test(tls_verifies_the_certificate_and_the_name),
        cmocka_unit_test(a_count_that_another_program_spoilt_is_mended),
        cmocka_unit_test(start_up_names_what_the_user_may_not_do),
        cmocka_unit_test(rights_to_only_some_keys_stop_start_up),
        cmocka_unit_test(a_replica_stops_start_up),
        cmocka_unit_test(start_up_warns_of_a_server_that_evicts),
        cmocka_unit_test(smooth_keys_of_release_0_2_0_count_and_keep_their_shape),
        cmocka_unit_test(apps_with_their_own_databases_count_their_users_apart),
        cmocka_unit_test(a_server_that_stays_out_of_memory_is_one_outage),
        cmocka_unit_test(it_conforms_behind_sentinels_and_follows_a_demotion),
        cmocka_unit_test(a_second_sentinel_stands_in_with_tls_and_a_user_of_its_own),
        cmocka_unit_test_setup(it_conforms_on_a_cluster_with_tls_and_a_password, start_cluster),
        cmocka_unit_test(apps_count_their_users_apart_on_a_cluster),
        cmocka_unit_test(a_hash_tag_decides_the_slot_as_it_does_in_redis),
        cmocka_unit_test(a_shard_has_its_own_outage_which_ends_with_or_without_its_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
