#include "dispatch/traffic.h"

#include <inttypes.h>

enum { FIRST_STATUS = 200, STATUS_COUNT = 400 };

static const struct {
    int64_t microseconds;
    const char *label;
} bounds[] = {
    { 100, "0.0001" }, { 1000, "0.001" }, { 5000, "0.005" },  { 25000, "0.025" },
    { 100000, "0.1" }, { 500000, "0.5" }, { 2500000, "2.5" }, { INT64_MAX, "+Inf" },
};

static const char *const ending_names[] = {
    [SF_ENDED_WHOLE] = "whole",       [SF_ENDED_CLIENT_GONE] = "client_gone",
    [SF_ENDED_TOO_SLOW] = "too_slow", [SF_ENDED_STOPPING] = "stopping",
    [SF_ENDED_FAILED] = "failed",
};

typedef struct route_traffic {
    const char *labels;
    _Atomic int64_t microseconds;
    _Atomic int64_t buckets[SF_COUNT(bounds)];
    _Atomic int64_t statuses[STATUS_COUNT];
    _Atomic int64_t endings[SF_COUNT(ending_names)];
} route_traffic;

/* Labels come from the route table and never from a request, so their number is fixed. */
struct sf_traffic {
    size_t count;
    route_traffic routes[]; /* the first is for requests that matched none */
};

sf_traffic *sf_traffic_new(sf_arena *arena, const sf_table *table)
{
    size_t count = table->count + 1;
    sf_traffic *traffic = sf_arena_alloc(arena, sizeof *traffic + count * sizeof(route_traffic));
    if (!traffic)
        return NULL;

    traffic->count = count;
    traffic->routes[0].labels = "method=\"\",route=\"\"";
    for (size_t i = 1; i < count; i++) {
        const sf_route *route = table->entries[i - 1].route;
        traffic->routes[i].labels =
            sf_arena_printf(arena, "method=\"%s\",route=\"%s\"", route->method, route->path);
    }
    return traffic;
}

void sf_traffic_count(sf_traffic *traffic, const sf_entry *entry, int status, int64_t microseconds)
{
    route_traffic *route = &traffic->routes[entry ? entry->index + 1 : 0];
    size_t bucket = 0;
    while (microseconds > bounds[bucket].microseconds)
        bucket++;
    route->statuses[status - FIRST_STATUS]++;
    route->buckets[bucket]++;
    route->microseconds += microseconds;
}

void sf_traffic_count_cut(sf_traffic *traffic, const sf_entry *entry, sf_ending ending)
{
    traffic->routes[entry ? entry->index + 1 : 0].endings[ending]++;
}

const char *sf_ending_name(sf_ending ending)
{
    return ending_names[ending];
}

static void write_cuts(const route_traffic *route, sf_buffer *out)
{
    for (size_t i = 0; i < SF_COUNT(ending_names); i++)
        if (route->endings[i])
            sf_buffer_printf(out, "sf_responses_cut_total{%s,cause=\"%s\"} %" PRId64 "\n",
                             route->labels, ending_names[i], (int64_t)route->endings[i]);
}

static void write_statuses(const route_traffic *route, sf_buffer *out)
{
    for (int i = 0; i < STATUS_COUNT; i++)
        if (route->statuses[i])
            sf_buffer_printf(out, "sf_requests_total{%s,status=\"%d\"} %" PRId64 "\n",
                             route->labels, FIRST_STATUS + i, (int64_t)route->statuses[i]);
}

static void write_latency(const route_traffic *route, sf_buffer *out)
{
    int64_t totals[SF_COUNT(bounds)];
    int64_t count = 0;
    for (size_t i = 0; i < SF_COUNT(bounds); i++)
        totals[i] = count += route->buckets[i];
    if (count == 0)
        return;

    for (size_t i = 0; i < SF_COUNT(bounds); i++)
        sf_buffer_printf(out, "sf_request_duration_seconds_bucket{%s,le=\"%s\"} %" PRId64 "\n",
                         route->labels, bounds[i].label, totals[i]);
    int64_t sum = route->microseconds;
    sf_buffer_printf(out,
                     "sf_request_duration_seconds_sum{%s} %" PRId64 ".%06" PRId64 "\n"
                     "sf_request_duration_seconds_count{%s} %" PRId64 "\n",
                     route->labels, sum / 1000000, sum % 1000000, route->labels, count);
}

void sf_traffic_write(const sf_traffic *traffic, sf_buffer *out)
{
    sf_buffer_printf(out, "# HELP sf_requests_total Requests answered.\n"
                          "# TYPE sf_requests_total counter\n");
    for (size_t i = 0; i < traffic->count; i++)
        write_statuses(&traffic->routes[i], out);

    sf_buffer_printf(out,
                     "# HELP sf_responses_cut_total Responses that ended before their body did.\n"
                     "# TYPE sf_responses_cut_total counter\n");
    for (size_t i = 0; i < traffic->count; i++)
        write_cuts(&traffic->routes[i], out);

    sf_buffer_printf(
        out,
        "# HELP sf_request_duration_seconds Time from a request's headers to its response's headers.\n"
        "# TYPE sf_request_duration_seconds histogram\n");
    for (size_t i = 0; i < traffic->count; i++)
        write_latency(&traffic->routes[i], out);
}
