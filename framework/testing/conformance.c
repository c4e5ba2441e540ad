/* What every store must do: match the traces, agree with a plain model, and lose no race. */
#include "test.h"
#include "trace.h"

#include "base/span.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

extern const sf_file sf_trace_files[];

enum { SCENARIOS = 40, STEPS = 60, KEYS = 3, THREADS = 8, CALLS = 40, RACED_POINTS = 100 };

typedef enum operation { CONSUME, GET, CHARGE, REWARD, BLOCK, DELETE } operation;

/* One key as the documentation describes it, with no thought for overflow. */
typedef struct model {
    int64_t points, window, block; /* in milliseconds */
    int64_t count, expires;        /* of a fixed window */
    int64_t debt, updated;         /* of smooth refill */
} model;

static int64_t at_least_0(int64_t number)
{
    return number > 0 ? number : 0;
}

static int64_t divide_up(int64_t a, int64_t b)
{
    return (at_least_0(a) + b - 1) / b;
}

static sf_decision model_fixed(model *m, operation op, int64_t amount, int64_t now)
{
    if (m->expires <= now || op == DELETE) {
        m->count = 0;
        m->expires = op == CONSUME || (op == CHARGE && amount) ? now + m->window : now;
    }
    if (op == CONSUME && ++m->count == m->points + 1 && m->block)
        m->expires = now + m->block;
    if (op == CHARGE || op == REWARD)
        m->count = at_least_0(m->count + (op == CHARGE ? amount : -amount));
    if (op == BLOCK) {
        m->count = m->points + 1;
        m->expires = now + 1000 * amount;
    }
    return (sf_decision){
        .allowed = op == REWARD || m->count<m->points + (op == CONSUME), .found = m->expires> now,
        .remaining = at_least_0(m->points - m->count),
        .waitMs = m->expires - now,
        .limit = m->points,
        .windowMs = m->window,
    };
}

static sf_decision model_smooth(model *m, operation op, int64_t amount, int64_t now)
{
    int64_t tolerated = (m->points - 1) * m->window;
    m->debt = op == DELETE ? 0 : at_least_0(m->debt - (now - m->updated) * m->points);
    m->updated = now;
    bool admitted = op == CONSUME && m->debt <= tolerated;
    if (admitted)
        m->debt += m->window;
    if (op == CHARGE || op == REWARD)
        m->debt = at_least_0(m->debt + (op == CHARGE ? amount : -amount) * m->window);
    if (op == BLOCK)
        m->debt = tolerated + 1000 * amount * m->points;
    int64_t wait = admitted ? 0 : divide_up(m->debt - tolerated, m->points);
    return (sf_decision){
        .allowed = op == REWARD || wait == 0,
        .found = m->debt > 0,
        .remaining = at_least_0(m->points - divide_up(m->debt, m->window)),
        .waitMs = wait,
        .limit = m->points,
        .windowMs = m->window,
    };
}

static sf_decision perform(sf_limiter *limiter, const char *key, operation op, int64_t amount)
{
    return op == CONSUME  ? sf_limiter_consume(limiter, key)
           : op == GET    ? sf_limiter_get(limiter, key)
           : op == CHARGE ? sf_limiter_charge(limiter, key, amount)
           : op == REWARD ? sf_limiter_reward(limiter, key, amount)
           : op == BLOCK  ? sf_limiter_block(limiter, key, amount)
                          : sf_limiter_delete(limiter, key);
}

static const char *describe(sf_arena *arena, sf_decision d)
{
    return sf_arena_printf(arena,
                           "status %d, allowed %d, found %d, remaining %" PRId64 ", wait %" PRId64
                           " ms, limit %" PRId64 " in %" PRId64 " ms",
                           d.status, d.allowed, d.found, d.remaining, d.waitMs, d.limit,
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

static void follow_the_model(sf_trace *trace, sf_arena *arena, unsigned seed)
{
    static const char *const names[] = { "consume", "get", "charge", "reward", "block", "delete" };
    static const char *const keys[KEYS] = { "203.0.113.7", "", "Zoë \"%s\"\r\n:*" };
    unsigned short state[3] = { (unsigned short)seed, 1, 2 };
    bool smooth = seed % 2;
    model m = { .points = 1 + nrand48(state) % 7, .block = nrand48(state) % 3 * 1000 };
    m.window = smooth ? 1 + nrand48(state) % 5000 : (1 + nrand48(state) % 4) * 1000;
    model models[KEYS] = { m, m, m };
    sf_limiter *limiter = begin(
        trace, smooth ? (sf_limit){ .limit = m.points,
                                    .window = sf_arena_printf(arena, "%" PRId64 "ms", m.window) }
                      : (sf_limit){ .points = m.points,
                                    .duration = m.window / 1000,
                                    .blockDuration = m.block / 1000 });

    int64_t now = 0, wait = 0;
    for (int step = 0; step < STEPS; step++) {
        /* Often it lands on the very millisecond at which a wait ends, or just before. */
        const int64_t pauses[] = { 0, 0, 0, 1, nrand48(state) % 700, wait, at_least_0(wait - 1) };
        sf_trace_seek(trace, now += pauses[(size_t)nrand48(state) % SF_COUNT(pauses)]);
        operation op = nrand48(state) % 2 ? CONSUME : (operation)(nrand48(state) % (DELETE + 1));
        int64_t amount = nrand48(state) % 5 + (op == BLOCK);
        long key = nrand48(state) % KEYS;

        sf_decision expected = (smooth ? model_smooth : model_fixed)(&models[key], op, amount, now);
        const char *found = describe(arena, perform(limiter, keys[key], op, amount));
        if (strcmp(found, describe(arena, expected)) != 0)
            fail_msg("Scenario %u, step %d: %s(%" PRId64 ") at %" PRId64
                     " ms gave\n  %s, not\n  %s",
                     seed, step, names[op], amount, now, found, describe(arena, expected));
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
    pthread_barrier_t line;
    _Atomic int allowed;
    _Atomic int failed;
} race;

static void *run_in_race(void *data)
{
    race *r = data;
    pthread_barrier_wait(&r->line);
    for (int i = 0; i < CALLS; i++) {
        sf_decision decision = sf_limiter_consume(r->limiter, "contended");
        r->allowed += decision.allowed;
        r->failed += decision.status != SF_OK;
    }
    return NULL;
}

static void lose_no_race(sf_trace *trace, sf_limit limit)
{
    race r = { .limiter = begin(trace, limit) };
    pthread_t threads[THREADS];
    pthread_barrier_init(&r.line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_in_race, &r), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&r.line);
    if (r.allowed != RACED_POINTS || r.failed)
        fail_msg("Racing threads got %d calls of a limit of %d, and %d failures.", (int)r.allowed,
                 RACED_POINTS, (int)r.failed);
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
        follow_the_model(&trace, arena, seed);
    lose_no_race(&trace, (sf_limit){ .points = RACED_POINTS, .duration = 60 });
    lose_no_race(&trace, (sf_limit){ .limit = RACED_POINTS, .window = "1m" });

    sf_limit_service_free(trace.service);
    sf_arena_free(arena);
}
