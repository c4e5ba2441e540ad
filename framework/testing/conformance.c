/* What every store must do: match the traces, agree with a plain model, and lose no race. */
#include "model.h"
#include "test.h"
#include "trace.h"

#include "base/span.h"
#include "limit/service.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

extern const sf_file sf_trace_files[];

enum { SCENARIOS = 90, STEPS = 60, KEYS = 3, THREADS = 8, CALLS = 40, RACED_POINTS = 100 };

static sf_decision perform(sf_limiter *limiter, const char *key, sf_model_call call)
{
    switch (call.operation) {
    case SF_MODEL_CONSUME:
        return sf_limiter_consume(limiter, key);
    case SF_MODEL_TAKE:
        return sf_limiter_take(limiter, key, call.amount);
    case SF_MODEL_FITS:
        return sf_limiter_fits(limiter, key, call.amount);
    case SF_MODEL_GET:
        return sf_limiter_get(limiter, key);
    case SF_MODEL_CHARGE:
        return sf_limiter_charge(limiter, key, call.amount);
    case SF_MODEL_REWARD:
        return sf_limiter_reward(limiter, key, call.amount);
    case SF_MODEL_BLOCK:
        return sf_limiter_block(limiter, key, call.amount);
    default:
        return sf_limiter_delete(limiter, key);
    }
}

static const char *describe(sf_arena *arena, sf_decision d)
{
    return sf_arena_printf(arena,
                           "status %d, allowed %d, found %d, used %" PRId64 ", remaining %" PRId64
                           ", wait %" PRId64 " ms, limit %" PRId64 " in %" PRId64 " ms",
                           d.status, d.allowed, d.found, d.used, d.remaining, d.waitMs, d.limit,
                           d.windowMs);
}

static sf_limiter *begin(sf_trace *trace, sf_limit limit)
{
    sf_error error;
    sf_limiter *limiter = sf_trace_begin(trace, limit, &error);
    if (!limiter)
        fail_msg("%s", error.message);
    return limiter;
}

/* From 0 to `end - 1`. */
static int64_t draw(unsigned short *state, int64_t end)
{
    int64_t high = nrand48(state);
    return (high << 31 | nrand48(state)) % end;
}

static sf_model_call draw_numbers(unsigned short *state, bool smooth, bool huge)
{
    sf_model_call call = { .smooth = smooth, .points = 1 + draw(state, 7) };
    call.window = smooth ? 1 + draw(state, draw(state, 4) ? 5000 : 5) : (1 + draw(state, 4)) * 1000;
    call.block = smooth ? 0 : draw(state, 3) * 1000;
    if (huge) {
        call.window = 1000000 + draw(state, INT64_C(1) << (20 + draw(state, 17)));
        call.points = INT64_MAX / call.window - draw(state, 1000);
    }
    return call;
}

static sf_limit limit_of(sf_arena *arena, sf_model_call call)
{
    if (call.smooth)
        return (sf_limit){ .limit = call.points,
                           .window = sf_arena_printf(arena, "%" PRId64 "ms", call.window) };
    return (sf_limit){ .points = call.points,
                       .duration = call.window / 1000,
                       .blockDuration = call.block / 1000 };
}

typedef enum scenario {
    STEADY_FIXED,
    STEADY_SMOOTH,
    HUGE_SMOOTH, /* its products do not fit in a double, or in 64 bits */
    CHANGING_FIXED,
    CHANGING_SMOOTH,
    CHANGING_ALGORITHM,
    KINDS
} scenario;

static void follow_the_model(sf_trace *trace, sf_arena *arena, unsigned seed, bool plain_windows)
{
    static const char *const names[] = { "consume", "take",   "fits",  "get",
                                         "charge",  "reward", "block", "delete" };
    static const char *const keys[KEYS] = { "203.0.113.7", "", "Zoë \"%s\"\r\n:*" };
    unsigned short state[3] = { (unsigned short)seed, 1, 2 };
    const scenario kind = (scenario)(seed % KINDS);
    const bool smooth = kind != STEADY_FIXED && kind != CHANGING_FIXED;
    const bool huge = kind == HUGE_SMOOTH && sizeof(sf_wide) > sizeof(int64_t);
    sf_model_call call = draw_numbers(state, smooth, huge);
    sf_limiter *limiter = begin(trace, limit_of(arena, call));
    sf_model models[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        models[i] = (sf_model){ .plain_windows = plain_windows };

    int64_t now = 0, wait = 0;
    for (int step = 0; step < STEPS; step++) {
        if (kind >= CHANGING_FIXED && draw(state, 3) == 0) {
            call = draw_numbers(state, kind == CHANGING_ALGORITHM ? draw(state, 2) : smooth, false);
            sf_limit limit = limit_of(arena, call);
            limit.keyPrefix = sf_limiter_policy(limiter)->prefix;
            limit.onStoreError = SF_REFUSE;
            limiter = sf_test_need(sf_limiter_with(trace->service, &limit, arena, NULL));
        }
        /* Often it lands on the very millisecond at which a wait ends, or just before. */
        const int64_t pauses[] = {
            0, 0, 0, 0, 1, draw(state, huge ? call.window / 8 : 700), wait, wait - (wait > 0)
        };
        call.now = now += pauses[draw(state, SF_COUNT(pauses))];
        sf_trace_seek(trace, now);
        call.operation = (unsigned)draw(state, draw(state, 2) ? SF_MODEL_FITS : SF_COUNT(names));
        const char *name = names[call.operation % SF_COUNT(names)];
        call.amount = call.operation == SF_MODEL_BLOCK ? 1 + draw(state, 5)
                                                       : draw(state, huge ? call.points : 5);
        int64_t key = draw(state, KEYS);

        sf_decision expected =
            (kind < CHANGING_FIXED ? sf_model_steady : sf_model_changing)(&models[key], call);
        expected.limit = call.points;
        expected.windowMs = call.window;
        const char *found = describe(arena, perform(limiter, keys[key], call));
        if (strcmp(found, describe(arena, expected)) != 0)
            fail_msg("Scenario %u, step %d: %s(%" PRId64 ") at %" PRId64
                     " ms gave\n  %s, not\n  %s",
                     seed, step, name, call.amount, now, found, describe(arena, expected));
        wait = expected.waitMs;
    }
}

static void match_the_trace(sf_trace *trace, sf_arena *arena, const sf_file *file)
{
    sf_buffer out = { .arena = arena };
    sf_error error;
    if (sf_trace_replay(trace, file->data, &out, &error) != SF_OK)
        fail_msg("%s: %s", file->path, error.message);
    for (sf_span ours = sf_span_of(out.data), theirs = sf_span_of(file->data); theirs.data;) {
        sf_span found = sf_span_cut(&ours, '\n'), expected = sf_span_cut(&theirs, '\n');
        if (!sf_span_equal(found, expected))
            fail_msg("%s has\n  %.*s, but the store gave\n  %.*s", file->path, (int)expected.size,
                     expected.data, (int)found.size, found.data);
    }
}

typedef struct race {
    sf_limiter *limiter;
    int64_t cost;
    pthread_barrier_t line;
    _Atomic int allowed;
    _Atomic int failed;
} race;

static void *run_in_race(void *data)
{
    race *r = data;
    pthread_barrier_wait(&r->line);
    for (int i = 0; i < CALLS; i++) {
        sf_decision decision = r->cost == 1 ? sf_limiter_consume(r->limiter, "contended")
                                            : sf_limiter_take(r->limiter, "contended", r->cost);
        r->allowed += decision.allowed;
        r->failed += decision.status != SF_OK;
    }
    return NULL;
}

static void lose_no_race(sf_trace *trace, sf_limit limit, int cost)
{
    race r = { .limiter = begin(trace, limit), .cost = cost };
    pthread_t threads[THREADS];
    pthread_barrier_init(&r.line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_in_race, &r), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&r.line);
    if (r.allowed != RACED_POINTS / cost || r.failed)
        fail_msg("Racing threads got %d calls of %d points from a limit of %d, and %d failures.",
                 (int)r.allowed, cost, RACED_POINTS, (int)r.failed);
}

void sf_test_store(const sf_store *store, void (*set_clock)(int64_t ms))
{
    sf_trace trace;
    sf_error error;
    if (sf_trace_open(&trace, store, set_clock, &error) != SF_OK)
        fail_msg("%s", error.message);
    sf_arena *arena = sf_test_need(sf_arena_new());

    for (const sf_file *file = sf_trace_files; file->path; file++)
        match_the_trace(&trace, arena, file);
    for (unsigned seed = 0; seed < SCENARIOS; seed++)
        follow_the_model(&trace, arena, seed, store && strcmp(store->name, "redis") == 0);
    for (int cost = 1; cost <= 3; cost += 2) {
        lose_no_race(&trace, (sf_limit){ .points = RACED_POINTS, .duration = 60 }, cost);
        lose_no_race(&trace, (sf_limit){ .limit = RACED_POINTS, .window = "1m" }, cost);
    }

    sf_limit_service_free(trace.service);
    sf_arena_free(arena);
}
