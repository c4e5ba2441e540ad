#include "base/clock.h"
#include "limit/internal.h"
#include "limit/keys.h"

#include <inttypes.h>

enum { OVERFLOW_WARNING_MS = 60000 };

static void tally(sf_limiter *limiter, const sf_decision *decision)
{
    sf_tally_stripe *stripe = &sf_prefix_of(limiter)->tallies[sf_own_stripe()];
    _Atomic int64_t *counter = decision->allowed           ? &stripe->allowed
                               : decision->status == SF_OK ? &stripe->refused
                                                           : &stripe->unavailable;
    atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

/* The key may be a secret, such as an API key, so the line leaves it out. */
static void log_refusal(sf_limiter *limiter)
{
    const sf_link *link = &limiter->service->link;
    int64_t skipped;
    if (sf_log_gate_pass(&sf_prefix_of(limiter)->gate, sf_clock_monotonic(link->clock), &skipped))
        sf_limit_log(link->log, SF_LOG_WARN,
                     "The log-only limit \"%s\" would have refused %" PRId64 " call%s",
                     limiter->policy.prefix, skipped + 1, skipped ? "s" : "");
}

static void note_overflow(sf_limiter *limiter)
{
    sf_limit_service *service = limiter->service;
    int64_t now = sf_clock_monotonic(service->link.clock);
    int64_t due = service->overflow_warning_at;
    service->overflows++;
    if (now >= due && atomic_compare_exchange_strong(&service->overflow_warning_at, &due,
                                                     now + OVERFLOW_WARNING_MS))
        sf_limit_log(service->link.log, SF_LOG_WARN,
                     "The memory store is full of keys that are at their limits, so new clients of "
                     "\"%s\" share one budget. Raise RATE_LIMIT_MAX_KEYS.",
                     limiter->policy.prefix);
}

/* Under the default store, a key that was counted in memory takes its count to the file. */
static void move_to_file(sf_limiter *limiter, const char *key)
{
    sf_limit_service *service = limiter->service;
    sf_memory_limit *memory = &sf_prefix_of(limiter)->memory;
    int64_t spent = service->link.down ? 0 : sf_memory_remove(service->memory, memory, key);
    sf_step step = { .policy = &limiter->policy,
                     .operation = SF_CHARGE,
                     .amount = spent < limiter->policy.points ? spent : limiter->policy.points };
    if (spent && !sf_link_update(&service->link, key, &step))
        sf_memory_update(service->memory, memory, key, &step);
}

/* Returns false if the store failed, and the insurance must decide. */
static bool run_on_store(sf_limiter *limiter, const char *key, sf_step *step)
{
    sf_limit_service *service = limiter->service;
    if (service->long_windows_only && limiter->base->policy.window_ms <= SF_LONG_WINDOW_MS)
        move_to_file(limiter, key);
    step->of_app = sf_key_is_of_app(key, sf_prefix_of(limiter)->by_user);
    if (sf_link_update(&service->link, key, step))
        return true;
    step->decision = (sf_decision){ .waitMs = SF_RETRY_MS, .status = SF_UNAVAILABLE };
    return !limiter->fails_open && !limiter->policy.log_only;
}

static inline bool is_shared(const sf_limiter *limiter)
{
    const sf_limit_service *service = limiter->service;
    return service->link.store &&
           (!service->long_windows_only || limiter->policy.window_ms > SF_LONG_WINDOW_MS ||
            (limiter->policy.enabled && sf_prefix_of(limiter)->has_long_window));
}

bool sf_limiter_is_shared(const sf_limiter *limiter)
{
    return is_shared(limiter);
}

static inline void run_in_memory(sf_limiter *limiter, const char *key, sf_step *step)
{
    if (!sf_memory_update(limiter->service->memory, &sf_prefix_of(limiter)->memory, key, step))
        note_overflow(limiter);
}

static void run(sf_limiter *limiter, const char *key, sf_step *step)
{
    bool shared = is_shared(limiter);
    if (shared && !limiter->skips_store && run_on_store(limiter, key, step))
        return;
    run_in_memory(limiter, key, step);
    step->decision.insured = shared;
}

static inline void conclude(sf_limiter *limiter, sf_decision *decision, bool asks)
{
    const sf_policy *policy = &limiter->policy;
    decision->limit = policy->points;
    decision->windowMs = policy->window_ms;
    decision->enforced = policy->enabled && !policy->log_only;
    if (asks)
        tally(limiter, decision);
    if (policy->log_only && !decision->allowed) {
        if (asks)
            log_refusal(limiter);
        decision->allowed = true;
    }
}

sf_decision sf_limiter_conclude(sf_limiter *limiter, sf_decision decision, bool asks)
{
    conclude(limiter, &decision, asks);
    return decision;
}

/* A banned key spends nothing, and is refused even while its count cannot be read. */
static sf_decision decide_in_full(sf_limiter *limiter, const char *key, sf_operation operation,
                                  int64_t amount, bool asks)
{
    sf_limiter copy;
    limiter = sf_limiter_for_key(limiter, key, &copy);
    sf_step step = { .policy = &limiter->policy, .operation = operation, .amount = amount };
    if (limiter->ban_ms && (step.operation == SF_CONSUME || step.operation == SF_TAKE))
        step.operation = SF_READ;
    run(limiter, key, &step);
    if (limiter->ban_ms && step.operation == SF_READ && step.decision.status != SF_OK)
        step.decision = (sf_decision){ .insured = true };
    return sf_limiter_conclude(limiter, sf_decision_under_ban(step.decision, limiter->ban_ms),
                               asks);
}

/* The decision is tallied if the caller `asks`. */
static sf_decision decide(sf_limiter *limiter, const char *key, sf_operation operation,
                          int64_t amount, bool asks)
{
    if (!limiter || !key || amount < 0 || limiter->policy.in_flight)
        return (sf_decision){ .status = SF_INVALID };
    if (!limiter->policy.enabled)
        return sf_limiter_conclude(
            limiter, (sf_decision){ .allowed = true, .remaining = limiter->policy.points }, false);

    if (is_shared(limiter) || sf_rules_exist(&limiter->service->rules))
        return decide_in_full(limiter, key, operation, amount, asks);

    /* Memory reads only these members, and clearing the rest would take a tenth of the time. */
    sf_step step;
    step.policy = &limiter->policy;
    step.operation = operation;
    step.amount = amount;
    run_in_memory(limiter, key, &step);
    conclude(limiter, &step.decision, asks);
    return step.decision;
}

sf_decision sf_limiter_consume(sf_limiter *limiter, const char *key)
{
    return decide(limiter, key, SF_CONSUME, 1, true);
}

static sf_decision weigh(sf_decision decision, int64_t points)
{
    decision.neverFits = decision.status == SF_OK && !decision.allowed && points > decision.limit;
    return decision;
}

static sf_decision check(sf_limiter *limiter, const char *key)
{
    return decide(limiter, key, SF_READ, 1, true);
}

sf_decision sf_limiter_take(sf_limiter *limiter, const char *key, int64_t points)
{
    return points ? weigh(decide(limiter, key, SF_TAKE, points, true), points)
                  : check(limiter, key);
}

sf_decision sf_limiter_fits(sf_limiter *limiter, const char *key, int64_t points)
{
    return weigh(decide(limiter, key, SF_READ, points ? points : 1, false), points);
}

sf_decision sf_limiter_get(sf_limiter *limiter, const char *key)
{
    sf_decision decision = check(limiter, key);
    if (decision.insured)
        decision.status = SF_UNAVAILABLE;
    return decision;
}

sf_decision sf_limiter_delete(sf_limiter *limiter, const char *key)
{
    return decide(limiter, key, SF_FORGET, 0, false);
}

sf_decision sf_limiter_charge(sf_limiter *limiter, const char *key, int64_t cost)
{
    return cost ? decide(limiter, key, SF_CHARGE, cost, false) : check(limiter, key);
}

sf_decision sf_limiter_penalty(sf_limiter *limiter, const char *key, int64_t points)
{
    return sf_limiter_charge(limiter, key, points);
}

sf_decision sf_limiter_reward(sf_limiter *limiter, const char *key, int64_t points)
{
    return decide(limiter, key, SF_REWARD, points, false);
}

sf_decision sf_limiter_reward_insured(sf_limiter *limiter, const char *key, int64_t points)
{
    sf_limiter copy = *limiter;
    copy.skips_store = true;
    return sf_limiter_reward(&copy, key, points);
}

sf_decision sf_limiter_block(sf_limiter *limiter, const char *key, int64_t seconds)
{
    if (seconds < 1)
        return (sf_decision){ .status = SF_INVALID };
    return decide(limiter, key, SF_BLOCK,
                  seconds < SF_WAIT_MAX_MS / 1000 ? seconds * 1000 : SF_WAIT_MAX_MS, false);
}

const sf_policy *sf_limiter_policy(const sf_limiter *limiter)
{
    return &limiter->policy;
}

sf_policy sf_limiter_policy_for(sf_limiter *limiter, const char *key, bool *shared)
{
    sf_limiter copy;
    limiter = sf_limiter_for_key(limiter, key, &copy);
    *shared = sf_limiter_is_shared(limiter);
    return limiter->policy;
}

sf_tally sf_limiter_tally(const sf_limiter *limiter)
{
    sf_tally sum = { 0 };
    for (size_t i = 0; i < SF_STRIPES; i++) {
        sum.allowed += sf_prefix_of(limiter)->tallies[i].allowed;
        sum.refused += sf_prefix_of(limiter)->tallies[i].refused;
        sum.unavailable += sf_prefix_of(limiter)->tallies[i].unavailable;
    }
    return sum;
}
