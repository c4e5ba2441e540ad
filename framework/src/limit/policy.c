#include "limit/policy.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

/* No app's prefix has a dot, so "sf." keeps those of built-in modules apart. */
static bool is_built_in(const char *prefix)
{
    return strncmp(prefix, "sf.", 3) == 0 && prefix[3];
}

static sf_status check_prefix(const char *prefix, sf_error *error)
{
    if (!prefix || !*prefix)
        return sf_fail(error, SF_INVALID, "the limit needs a keyPrefix");
    size_t start = is_built_in(prefix) ? 3 : 0;
    size_t size = start + strspn(prefix + start, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (prefix[size] || size > SF_PREFIX_MAX)
        return sf_fail(error, SF_INVALID,
                       "the keyPrefix \"%.80s\" must be at most %d of a-z, 0-9 and \"-\"", prefix,
                       SF_PREFIX_MAX);
    return SF_OK;
}

static sf_status read_fixed(sf_policy *policy, const sf_limit *limit, sf_error *error)
{
    const int64_t ten_years = SF_TEN_YEARS_MS / 1000;
    if (limit->points < 1)
        return sf_fail(
            error, SF_INVALID,
            "the limit needs points of at least 1 and a duration, or a limit and a window");
    if (limit->duration < 1 || limit->duration > ten_years)
        return sf_fail(error, SF_INVALID, "the limit needs a duration from 1 second to ten years");
    if (limit->blockDuration < 0 || limit->blockDuration > ten_years)
        return sf_fail(error, SF_INVALID, "the limit's blockDuration must be from 0 to ten years");

    policy->points = limit->points;
    policy->window_ms = limit->duration * 1000;
    policy->block_ms = limit->blockDuration * 1000;
    return SF_OK;
}

static sf_status read_smooth(sf_policy *policy, const sf_limit *limit, sf_error *error)
{
    sf_error cause;
    if (limit->points || limit->duration || limit->blockDuration)
        return sf_fail(
            error, SF_INVALID,
            "the limit mixes a fixed window (points, duration, blockDuration) with smooth refill (limit, window)");
    if (limit->limit < 1)
        return sf_fail(error, SF_INVALID, "the limit's window needs a limit of at least 1");
    if (!limit->window)
        return sf_fail(error, SF_INVALID, "the limit needs a window, such as \"1m\"");
    if (sf_duration_parse(limit->window, &policy->window_ms, &cause) != SF_OK)
        return sf_fail(error, SF_INVALID, "the limit's window %s", cause.message);
    if (policy->window_ms < 1)
        return sf_fail(error, SF_INVALID, "the limit's window must be at least 1ms");

    policy->points = limit->limit;
    return SF_OK;
}

static sf_status read_in_flight(sf_policy *policy, const sf_limit *limit, sf_error *error)
{
    if (policy->smooth || limit->points || limit->duration || limit->blockDuration ||
        limit->onStoreError)
        return sf_fail(
            error, SF_INVALID,
            "a limit with inFlight has no window and no store; put a rate in a limit of its own");
    if (limit->inFlight < 1)
        return sf_fail(error, SF_INVALID, "the limit's inFlight must be at least 1");
    policy->points = limit->inFlight;
    return SF_OK;
}

sf_status sf_policy_read(sf_policy *policy, const sf_limit *limit, sf_error *error)
{
    *policy = (sf_policy){ .prefix = limit->keyPrefix,
                           .smooth = limit->limit || limit->window,
                           .in_flight = limit->inFlight,
                           .enabled = true,
                           .log_only = limit->logOnly };
    sf_status status = (policy->in_flight ? read_in_flight
                        : policy->smooth  ? read_smooth
                                          : read_fixed)(policy, limit, error);
    if (status != SF_OK)
        return status;
    if (policy->points > sf_policy_max_points(policy))
        return sf_fail(error, SF_INVALID,
                       "the limit is too large: its window can hold at most %" PRId64 " points",
                       sf_policy_max_points(policy));
    if ((unsigned)limit->onStoreError > SF_REFUSE)
        return sf_fail(error, SF_INVALID,
                       "the limit's onStoreError must be SF_FAIL_OPEN or SF_REFUSE");
    return check_prefix(limit->keyPrefix, error);
}

int64_t sf_policy_max_points(const sf_policy *policy)
{
    int64_t most = policy->smooth ? INT64_MAX / policy->window_ms : SF_POINTS_MAX;
    return most < SF_POINTS_MAX ? most : SF_POINTS_MAX;
}

bool sf_policy_renumber(sf_policy *policy, int64_t points, int64_t window_ms)
{
    if (points < 0 || window_ms < 0 || window_ms > SF_TEN_YEARS_MS)
        return false;
    sf_policy next = *policy;
    if (points)
        next.points = points;
    if (window_ms && !next.in_flight)
        next.window_ms = window_ms;
    if (next.block_ms && next.window_ms > policy->window_ms && next.window_ms > next.block_ms)
        next.block_ms = next.window_ms;
    if (next.points > sf_policy_max_points(&next))
        return false;
    *policy = next;
    return true;
}
