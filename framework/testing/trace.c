#include "trace.h"

#include "base/clock.h"
#include "base/span.h"
#include "base/status.h"

#include <inttypes.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <string.h>

enum { MOST_INPUTS = 8 };

typedef struct format {
    bool smooth;
    int inputs; /* the last four are always the time, the operation, the key and its amount */
    const char *header;
} format;

static const format formats[] = {
    { false, 8,
      "scenario\tpoints\tduration_s\tblock_s\tt_ms\top\tkey\targ\tallowed\tremaining\tms_before_next" },
    { true, 7, "scenario\tlimit\twindow_ms\tt_ms\top\tkey\tcost\twait_ms" },
};

typedef struct replay {
    sf_trace *trace;
    const format *format;
    sf_buffer *out;
    const char *scenario;
    sf_limiter *limiter;
} replay;

static int64_t read_wall(void *trace)
{
    return ((sf_trace *)trace)->wall;
}

static int64_t read_monotonic(void *trace)
{
    return ((sf_trace *)trace)->monotonic;
}

sf_status sf_trace_open(sf_trace *trace, const sf_store *store, void (*set_clock)(int64_t ms),
                        sf_error *error)
{
    /* It starts tomorrow, so that a store which expires records by the real time keeps them. */
    *trace = (sf_trace){
        .set_clock = set_clock,
        .clock = { read_wall, read_monotonic, trace },
        .start = sf_clock_wall(NULL) + INT64_C(86400000),
    };
    if (!sf_random_bytes(&trace->run, sizeof trace->run))
        return sf_fail(error, SF_FAILED, "the system gives no random bytes");
    trace->service = sf_limit_service_new(
        &(sf_limit_options){ .store = store, .clock = &trace->clock, .timeoutMs = 30000 }, error);
    return trace->service ? SF_OK : SF_FAILED;
}

void sf_trace_seek(sf_trace *trace, int64_t ms)
{
    int64_t wall = trace->start + ms;
    trace->monotonic += wall > trace->wall ? wall - trace->wall : 0;
    trace->wall = wall;
    if (trace->set_clock)
        trace->set_clock(wall);
}

sf_limiter *sf_trace_begin(sf_trace *trace, sf_limit limit, sf_error *error)
{
    char prefix[40];
    snprintf(prefix, sizeof prefix, "trace-%08" PRIx32 "-%d", trace->run, ++trace->scenarios);
    limit.keyPrefix = prefix;
    limit.onStoreError = SF_REFUSE;
    sf_trace_seek(trace, 0);
    trace->monotonic = 0;
    return sf_limiter_for(trace->service, &limit, error);
}

static sf_status operate(sf_limiter *limiter, sf_span name, const char *key, int64_t amount,
                         sf_decision *decision, sf_error *error)
{
    if (sf_span_is(name, "consume") || sf_span_is(name, "hit"))
        *decision = sf_limiter_consume(limiter, key);
    else if (sf_span_is(name, "get"))
        *decision = sf_limiter_get(limiter, key);
    else if (sf_span_is(name, "delete") || sf_span_is(name, "reset"))
        *decision = sf_limiter_delete(limiter, key);
    else if (sf_span_is(name, "charge"))
        *decision = sf_limiter_charge(limiter, key, amount);
    else if (sf_span_is(name, "penalty"))
        *decision = sf_limiter_penalty(limiter, key, amount);
    else if (sf_span_is(name, "reward"))
        *decision = sf_limiter_reward(limiter, key, amount);
    else if (sf_span_is(name, "block"))
        *decision = sf_limiter_block(limiter, key, amount);
    else
        return sf_fail(error, SF_INVALID, "\"%.*s\" is no operation", (int)name.size, name.data);

    if (decision->status == SF_INVALID)
        return sf_fail(error, SF_INVALID, "the amount %" PRId64 " is out of range", amount);
    return decision->status ? sf_fail(error, decision->status, "the store failed") : SF_OK;
}

static void add_result(const replay *r, sf_span operation, sf_decision decision)
{
    bool none = sf_span_is(operation, "delete") || sf_span_is(operation, "reset") ||
                sf_span_is(operation, "block") ||
                (sf_span_is(operation, "get") && !decision.found && !r->format->smooth);
    if (none)
        sf_buffer_printf(r->out, "%s\n", r->format->smooth ? "-" : "-\t-\t-");
    else if (r->format->smooth)
        sf_buffer_printf(r->out, "%" PRId64 "\n", decision.waitMs);
    else
        sf_buffer_printf(r->out, "%d\t%" PRId64 "\t%" PRId64 "\n", decision.allowed,
                         decision.remaining, decision.waitMs);
}

static sf_status enter_scenario(replay *r, sf_span name, const int64_t *numbers, sf_error *error)
{
    sf_arena *arena = r->out->arena;
    if (r->scenario && sf_span_equal(sf_span_of(r->scenario), name))
        return SF_OK;
    sf_limit fixed = { .points = numbers[1], .duration = numbers[2], .blockDuration = numbers[3] };
    sf_limit smooth = { .limit = numbers[1],
                        .window = sf_arena_printf(arena, "%" PRId64 "ms", numbers[2]) };
    r->scenario = sf_arena_copy(arena, name.data, name.size);
    r->limiter = sf_trace_begin(r->trace, r->format->smooth ? smooth : fixed, error);
    return r->limiter ? SF_OK : SF_INVALID;
}

static sf_status run_row(replay *r, sf_span line, sf_error *error)
{
    const int inputs = r->format->inputs;
    const int time = inputs - 4, operation = inputs - 3, key = inputs - 2, amount = inputs - 1;
    sf_span cells[MOST_INPUTS] = { 0 };
    int64_t numbers[MOST_INPUTS] = { 0 };
    for (int i = 0; i < inputs; i++) {
        if (!line.data)
            return sf_fail(error, SF_INVALID, "a row needs %d cells, with tabs between", inputs);
        cells[i] = sf_span_trim(sf_span_cut(&line, '\t'));
        if (i && i != operation && i != key && !sf_span_to_int(cells[i], &numbers[i]))
            return sf_fail(error, SF_INVALID, "\"%.*s\" is not a whole number", (int)cells[i].size,
                           cells[i].data);
        sf_buffer_printf(r->out, "%.*s\t", (int)cells[i].size, cells[i].data);
    }
    if (numbers[time] < 0 || numbers[time] > 100 * SF_TEN_YEARS_MS)
        return sf_fail(error, SF_INVALID, "t_ms must be from 0 to a thousand years");
    SF_TRY(enter_scenario(r, cells[0], numbers, error));
    sf_trace_seek(r->trace, numbers[time]);

    sf_decision decision = { 0 };
    const char *text =
        sf_arena_printf(r->out->arena, "%.*s", (int)cells[key].size, cells[key].data);
    SF_TRY(operate(r->limiter, cells[operation], text, numbers[amount], &decision, error));
    add_result(r, cells[operation], decision);
    return SF_OK;
}

static bool has_columns(sf_span line, const format *wanted)
{
    sf_span names = sf_span_of(wanted->header);
    for (int i = 0; i < wanted->inputs; i++) {
        sf_span name = sf_span_cut(&names, '\t');
        sf_span cell = sf_span_trim(sf_span_cut(&line, '\t'));
        if (!cell.data || !name.data || cell.size != name.size ||
            strncasecmp(cell.data, name.data, name.size) != 0)
            return false;
    }
    return true;
}

static sf_status read_header(replay *r, sf_span line, sf_error *error)
{
    for (size_t i = 0; i < SF_COUNT(formats); i++)
        if (has_columns(line, &formats[i]))
            r->format = &formats[i];
    if (!r->format)
        return sf_fail(error, SF_INVALID, "the header must be \"%s\" or \"%s\"", formats[0].header,
                       formats[1].header);
    sf_buffer_printf(r->out, "%s\n", r->format->header);
    return SF_OK;
}

sf_status sf_trace_replay(sf_trace *trace, const char *table, sf_buffer *out, sf_error *error)
{
    replay r = { .trace = trace, .out = out };
    sf_span rest = sf_span_without_mark(sf_span_of(table));
    for (int number = 1; rest.data; number++) {
        sf_span line = sf_span_cut(&rest, '\n');
        if (sf_span_trim(line).size && (r.format ? run_row : read_header)(&r, line, error) != SF_OK)
            return sf_fail(error, error->status, "line %d: %s", number, error->message);
    }
    if (sf_arena_failed(out->arena))
        return sf_no_memory(error);
    return r.format ? SF_OK : sf_fail(error, SF_INVALID, "the trace is empty");
}
