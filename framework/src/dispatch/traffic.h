/* Counts of requests and their latency, for each route. */
#ifndef SF_DISPATCH_TRAFFIC_H
#define SF_DISPATCH_TRAFFIC_H

#include "dispatch/table.h"

typedef struct sf_traffic sf_traffic;

/* NULL when memory has run out. */
sf_traffic *sf_traffic_new(sf_arena *arena, const sf_table *table);

/* `entry` is NULL for a request that matched no route. Any thread may call it. */
void sf_traffic_count(sf_traffic *traffic, const sf_entry *entry, int status, int64_t microseconds);

/* Counts a response that was cut, after sf_traffic_count has counted its status. */
void sf_traffic_count_cut(sf_traffic *traffic, const sf_entry *entry, sf_ending ending);

/* The word for an ending in the log and the metrics. */
const char *sf_ending_name(sf_ending ending);

/* Appends the figures in Prometheus's text format. */
void sf_traffic_write(const sf_traffic *traffic, sf_buffer *out);

#endif
