/* Runs the main journey as in production: over https, under a path, on PostgreSQL and Redis. */
#include "support/nginx.h"
#include "support/postgresql.h"
#include "support/redis.h"
#include "support/support.h"

int main(void)
{
    int port = scratch_port();
    test_nginx nginx = nginx_start(port, "/app");
    const json_t *settings = sf_json_make(
        scratch_arena(),
        SF_JSON("SF_LISTEN", scratch_printf("127.0.0.1:%d", port), "SF_BASE_URL",
                scratch_printf("https://127.0.0.1:%d/app", nginx.port), "SF_COOKIE_PREFIX", "shop_",
                "SF_DATABASE_URL", postgresql_url(), "SF_SECRET", "a secret for this test alone",
                "RATE_LIMIT_STRATEGY", "redis", "REDIS_URL", redis_start(NULL, NULL)->url,
                "RATE_LIMIT_TIMEOUT", "5s", "RATE_LIMIT_TRUST_PROXY", "127.0.0.1"));
    const char *text = scratch_defer(free, json_dumps(settings, 0));

    test_process *journey =
        process_start(SF_NAMES(SOURCE_DIR "/tests/browser/run", "flow.mjs", BUILD_DIR "/sf-app"),
                      SF_NAMES(scratch_printf("DEPLOYMENT=%s", text),
                               scratch_printf("SF_TEST_STRICT=%d", test_size("SF_TEST_STRICT", 0))),
                      NULL);
    while (process_running(journey))
        usleep(100000);
    printf("%s%s", process_output(journey), process_errors(journey));
    return journey->status;
}
