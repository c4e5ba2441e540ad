/* Runs a table of limiter operations under a fake clock. sf-replay and sf_test_store share it. */
#ifndef SF_TESTING_TRACE_H
#define SF_TESTING_TRACE_H

#include <sf/arena.h>
#include <sf/limiter.h>

typedef struct sf_trace {
    sf_limit_service *service;
    void (*set_clock)(int64_t ms); /* hears the wall clock move; may be NULL */
    sf_clock clock;
    int64_t start;
    int64_t wall;
    int64_t monotonic;
    uint32_t run; /* with the count of scenarios, it keeps their keys apart */
    int scenarios;
} sf_trace;

/* Makes `service`, for the caller to free. A NULL `store` is the memory store. */
sf_status sf_trace_open(sf_trace *trace, const sf_store *store, void (*set_clock)(int64_t ms),
                        sf_error *error);

/* Starts a scenario: a limiter that has counted nothing, at time 0. */
sf_limiter *sf_trace_begin(sf_trace *trace, sf_limit limit, sf_error *error);

/* Moves to `ms` into the scenario. Going back is a step of the wall clock alone. */
void sf_trace_seek(sf_trace *trace, int64_t ms);

/* Appends `table` to `out`, with the results that it gets. An error names the line. */
sf_status sf_trace_replay(sf_trace *trace, const char *table, sf_buffer *out, sf_error *error);

#endif
