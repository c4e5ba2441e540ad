/* A limit once it has been validated. */
#ifndef SF_LIMIT_POLICY_H
#define SF_LIMIT_POLICY_H

#include <sf/limiter.h>

enum { SF_PREFIX_MAX = 200 };

/* Twice this is exact in a double, which is all that Lua and JavaScript have. */
#define SF_POINTS_MAX INT64_C(1000000000000000)

typedef struct sf_policy {
    const char *prefix;
    bool smooth;
    bool in_flight; /* `points` requests at once, with no window */
    bool enabled;
    bool log_only;
    int64_t points;
    int64_t window_ms;
    int64_t block_ms;
} sf_policy;

/* Validates the limit. The policy borrows its prefix. */
sf_status sf_policy_read(sf_policy *policy, const sf_limit *limit, sf_error *error);

/* The most points that the policy's algorithm can count over its window. */
int64_t sf_policy_max_points(const sf_policy *policy);

/*
 * Gives a policy other numbers, where 0 keeps one as it is. A longer window also lengthens a block
 * that would end it early. Returns false, and changes nothing, if the result cannot be counted.
 */
bool sf_policy_renumber(sf_policy *policy, int64_t points, int64_t window_ms);

#endif
