/* A limit once it has been validated. */
#ifndef SF_LIMIT_POLICY_H
#define SF_LIMIT_POLICY_H

#include <sf/limiter.h>

enum { SF_PREFIX_MAX = 200 };

/* Twice this is exact in a double, which is all that Lua and JavaScript have. */
#define SF_POINTS_MAX INT64_C(1000000000000000)

/*
 * A smooth limit's debt, as the time that it takes to drain: exactly `ms - slack / points`
 * milliseconds, with `slack` below `points`. This form needs no rounding and cannot overflow.
 */
typedef struct sf_debt {
    int64_t ms;
    int64_t slack;
} sf_debt;

typedef struct sf_policy {
    const char *prefix;
    bool smooth;
    bool in_flight; /* `points` requests at once, with no window */
    bool enabled;
    bool log_only;
    int64_t points;
    int64_t window_ms;
    int64_t block_ms;
    sf_debt one;       /* of a smooth limit: what a call costs */
    sf_debt tolerated; /* and the most debt with which one is allowed */
} sf_policy;

/* Validates the limit. The policy borrows its prefix. */
sf_status sf_policy_read(sf_policy *policy, const sf_limit *limit, sf_error *error);

/* The most points that the policy's algorithm can count over its window. */
int64_t sf_policy_max_points(const sf_policy *policy);

#endif
