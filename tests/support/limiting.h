/* A limiter service as the settings make it, with a fake clock and no app around it. */
#ifndef SUPPORT_LIMITING_H
#define SUPPORT_LIMITING_H

#include "support/clock.h"

#include <sf/sf.h>

typedef struct test_limits {
    sf_limit_service *service; /* NULL if it did not start */
    sf_error error;
    fake_clock time;
    const char *folder;
    const char *log;
} test_limits;

/* `settings` are SF_NAMES or NULL, and `own` is a store to register or NULL. It lasts until exit.
 */
test_limits *limits_start(const char *const *settings, const sf_store *own);

/* Fails the test unless the settings stop start-up with `part` in the message. Returns that. */
const char *assert_limits_refused(const char *const *settings, const char *part);

/* The limiter, which must be valid. The prefix is "test" unless the limit has one. */
sf_limiter *limits_make(test_limits *limits, sf_limit limit);

/* How many of so many calls are allowed. */
int limits_allowed(sf_limiter *limiter, const char *key, int calls);

#endif
