/* What the benchmark programs share. Each prints bare numbers, which the scripts put in tables. */
#ifndef BENCH_H
#define BENCH_H

#include "base/clock.h"

#include <sf/sf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fputs("Not so: " #condition "\n", stderr), exit(1)))

/* Limits that are never reached, and whose keys outlive a run. */
static const sf_limit never_fixed = { .points = 1000000000, .duration = 600, .keyPrefix = "fixed" };
static const sf_limit never_smooth = { .limit = 100000, .window = "1y", .keyPrefix = "smooth" };

typedef char address[16];

/* The keys that the peers use too. They last until exit. */
static inline address *make_addresses(long count)
{
    static address all[1000000];
    for (int i = 0; i < count; i++)
        snprintf(all[i], sizeof *all, "10.%d.%d.%d", i >> 16 & 255, i >> 8 & 255, i & 255);
    return all;
}

static inline double seconds(void)
{
    return (double)sf_clock_microseconds() / 1e6;
}

/* Decisions a second, over keys taken in a scattered order from `first` on. */
static inline double decide(sf_limiter *limiter, address *keys, long count, long first, long calls)
{
    double start = seconds();
    for (long i = first; i < first + calls; i++)
        REQUIRE(sf_limiter_consume(limiter, keys[i * 7919 % count]).allowed);
    return (double)calls / (seconds() - start);
}

#endif
