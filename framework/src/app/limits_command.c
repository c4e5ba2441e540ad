#include "app/commands.h"

#include "base/clock.h"
#include "dispatch/describe.h"
#include "http/enforce.h"
#include "limit/service.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct target {
    sf_limiter *limiter;
    const char *key;
} target;

static sf_status unknown_prefix(const sf_task *task, sf_error *error)
{
    sf_buffer known = { .arena = task->arena };
    for (sf_limiter *each = NULL; (each = sf_limit_service_next(task->app->site.limits, each));)
        sf_buffer_printf(&known, "%s%s", known.size ? ", " : "", sf_limiter_policy(each)->prefix);
    return sf_fail(error, SF_NOT_FOUND, "no limit has the prefix \"%.80s\"; there are: %s",
                   task->argv[0], sf_buffer_text(&known));
}

static sf_status find(const sf_task *task, target *found, sf_error *error)
{
    const sf_site *site = &task->app->site;
    if (!sf_limit_service_is_shared(site->limits))
        return sf_fail(
            error, SF_INVALID,
            "the memory store keeps its counts inside the server's process, where no command can reach them; set RATE_LIMIT_STRATEGY to sqlite or redis");

    found->limiter = sf_table_limiter(site, task->argv[0]);
    if (!found->limiter)
        return unknown_prefix(task, error);
    if (sf_limiter_policy(found->limiter)->in_flight)
        return sf_fail(
            error, SF_INVALID,
            "the limit \"%s\" counts requests in flight inside each server's process, where no command can reach them",
            task->argv[0]);
    if (!sf_limiter_policy(found->limiter)->enabled)
        return sf_fail(error, SF_INVALID, "the limit \"%s\" is turned off, so it counts nothing",
                       task->argv[0]);

    const char *key = task->argv[1];
    found->key = strncmp(key, "key:", 4) == 0 ? sf_function_key(task->arena, key + 4) : key;
    return sf_limit_service_start(site->limits, error);
}

static sf_status report(const sf_task *task, const target *found, sf_decision decision,
                        sf_error *error)
{
    /* A limit that fails open has just counted in this process's memory, which helps nobody. */
    sf_store_report store = sf_limit_service_report(task->app->site.limits);
    if (decision.status != SF_OK || !store.healthy || store.failures)
        return sf_fail(error, SF_UNAVAILABLE, "the %s store did not answer", store.name);

    int64_t points = sf_limiter_policy(found->limiter)->points;
    const char *wait = sf_describe_duration(task->arena, (decision.waitMs + 999) / 1000 * 1000);
    if (!decision.found)
        printf("allowed: nothing counted, all %" PRId64 " left\n", points);
    else if (decision.allowed)
        printf("allowed: %" PRId64 " of %" PRId64 " left\n", decision.remaining, points);
    else
        printf("refused: 0 of %" PRId64 " left, for another %s\n", points, wait);
    return SF_OK;
}

sf_status sf_command_limits_get(const sf_task *task, sf_error *error)
{
    target found = { 0 };
    SF_TRY(find(task, &found, error));
    return report(task, &found, sf_limiter_get(found.limiter, found.key), error);
}

sf_status sf_command_limits_reset(const sf_task *task, sf_error *error)
{
    target found = { 0 };
    SF_TRY(find(task, &found, error));
    return report(task, &found, sf_limiter_delete(found.limiter, found.key), error);
}

sf_status sf_command_limits_block(const sf_task *task, sf_error *error)
{
    target found = { 0 };
    SF_TRY(find(task, &found, error));
    const sf_policy *policy = sf_limiter_policy(found.limiter);
    int64_t ms = policy->block_ms ? policy->block_ms : policy->window_ms;
    if (task->argc > 2)
        SF_TRY(sf_seconds_or_duration(task->argv[2], &ms, error));

    sf_decision decision = sf_limiter_block(found.limiter, found.key, (ms + 999) / 1000);
    if (decision.status == SF_INVALID)
        return sf_fail(error, SF_INVALID, "a block lasts at least a second");
    return report(task, &found, decision, error);
}

sf_status sf_command_limits_top(const sf_task *task, sf_error *error)
{
    const int64_t minute_ms = 60000;
    int64_t ms = SF_REFUSAL_MINUTES * minute_ms;
    if (task->argc)
        SF_TRY(sf_seconds_or_duration(task->argv[0], &ms, error));
    if (ms < minute_ms || ms > SF_REFUSAL_MINUTES * minute_ms)
        return sf_fail(error, SF_INVALID, "give a time from 1m to 1h, such as 10m");

    const sf_rows *top = sf_top_refusals(task, (ms + minute_ms - 1) / minute_ms);
    SF_TRY(sf_db_status(task->db, error));
    if (!sf_rows_count(top))
        printf("No limit has refused anyone in the last %s.\n",
               sf_describe_duration(task->arena, ms));
    for (size_t i = 0; i < sf_rows_count(top); i++)
        printf("%" PRId64 "\t%s\t%s\n", sf_rows_int(top, i, "refusals"),
               sf_rows_text(top, i, "limit"), sf_rows_text(top, i, "client"));
    return SF_OK;
}
