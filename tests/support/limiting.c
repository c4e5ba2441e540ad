#include "support/limiting.h"

#include "base/settings.h"
#include "limit/service.h"
#include "support/process.h"
#include "support/scratch.h"

#include <sf/testing.h>

static void keep_line(void *data, sf_log_level level, const char *line)
{
    test_limits *limits = data;
    limits->log = scratch_printf("%s%s\n", limits->log, line);
}

static void release(void *service)
{
    sf_limit_service_free(service);
}

test_limits *limits_start(const char *const *settings, const sf_store *own)
{
    sf_arena *arena = scratch_arena();
    test_limits *limits = sf_arena_alloc(arena, sizeof *limits);
    *limits = (test_limits){ .folder = scratch_folder(), .log = "" };
    fake_clock_start(&limits->time);
    const sf_limit_setup setup = {
        .settings = sf_settings_load(arena, settings),
        .data_dir = limits->folder,
        .stores = (const sf_store *const[]){ own, NULL },
        .clock = &limits->time.clock,
        .log = { keep_line, limits },
    };
    sf_limit_service *service = sf_limit_service_configure(&setup, &limits->error);
    if (service && sf_limit_service_start(scratch_defer(release, service), &limits->error) == SF_OK)
        limits->service = service;
    return limits;
}

const char *assert_limits_refused(const char *const *settings, const char *part)
{
    test_limits *limits = limits_start(settings, NULL);
    assert_null(limits->service);
    assert_has(limits->error.message, part);
    return limits->error.message;
}

sf_limiter *limits_make(test_limits *limits, sf_limit limit)
{
    limit.keyPrefix = limit.keyPrefix ? limit.keyPrefix : "test";
    sf_limiter *limiter =
        limits->service ? sf_limiter_for(limits->service, &limit, &limits->error) : NULL;
    if (!limiter)
        fail_msg("%s", limits->error.message);
    return limiter;
}

int limits_allowed(sf_limiter *limiter, const char *key, int calls)
{
    int allowed = 0;
    while (calls-- > 0)
        allowed += sf_limiter_consume(limiter, key).allowed;
    return allowed;
}
