#include "throttle/attack.h"

#include "state.h"

#include <inttypes.h>

/*
 * A limit that is never reached serves as a counter on any store. Its key is the minute, and it is
 * only ever charged, so it refuses nobody.
 */
static const sf_limit counter_limit = {
    .keyPrefix = "sf.login-failures",
    .points = 1000000000,
    .duration = INT64_C(60) * (SF_AUTH_ATTACK_MINUTES + 1),
    .onStoreError = SF_FAIL_OPEN,
};

void sf_auth_attack_note_failure(sf_app *app)
{
    /* A burst is looked at without waiting for the job's period. */
    sf_auth_attack *attack = &sf_auth_state_of(app)->attack;
    if (++attack->failures % (attack->threshold / 10 + 1) == 0 && !attack->under_way)
        sf_app_wake(app, SF_AUTH_ATTACK_JOB);
}

/*
 * This process's own count stands in while the store is away or limits are off. The memory store
 * would know no more than that, and once it is full it would give all five minutes one count.
 */
static int64_t count_recent(const sf_task *task, sf_auth_attack *attack, sf_limiter *counter)
{
    int64_t now = sf_app_now(task->app) / SF_AUTH_MINUTE;
    int64_t added = attack->failures - attack->shared;
    attack->shared += added;

    bool shared = sf_limit_service_is_shared(sf_app_limits(task->app));
    int64_t sum = 0;
    for (int64_t minute = now; minute > now - SF_AUTH_ATTACK_MINUTES; minute--, added = 0) {
        struct sf_auth_minute *own = &attack->own[(uint64_t)minute % SF_AUTH_ATTACK_MINUTES];
        if (own->number != minute)
            *own = (struct sf_auth_minute){ .number = minute };
        own->failures += added;
        const char *key = sf_arena_printf(task->arena, "%" PRId64, minute);
        sf_decision site = shared ? sf_limiter_charge(counter, key, added) : (sf_decision){ 0 };
        int64_t everywhere = site.status == SF_OK ? site.limit - site.remaining : 0;
        sum += everywhere > own->failures ? everywhere : own->failures;
    }
    return sum;
}

/* One hook's failure does not keep the news from the others. */
static sf_status run_hooks(const sf_task *task, const sf_auth_state *auth, sf_error *error)
{
    sf_status result = SF_OK;
    for (size_t i = 0; i < auth->hook_count; i++) {
        sf_status status =
            auth->hooks[i].attack
                ? auth->hooks[i].attack(task, auth->attack.under_way, auth->attack.recent, error)
                : SF_OK;
        if (status != SF_OK)
            result = status;
    }
    return result;
}

sf_status sf_auth_attack_watch(const sf_task *task, sf_error *error)
{
    sf_auth_state *auth = sf_auth_state_of(task->app);
    sf_auth_attack *attack = &auth->attack;
    sf_limiter *counter = sf_limiter_for(sf_app_limits(task->app), &counter_limit, error);
    if (!counter)
        return error->status;

    int64_t recent = count_recent(task, attack, counter);
    attack->recent = recent;
    if (!attack->under_way || recent > attack->peak)
        attack->peak = recent;

    /* It ends at half of where it starts, so that a count near the threshold is one attack. */
    bool under_way = (attack->under_way ? 2 * recent : recent) >= attack->threshold;
    if (under_way == attack->under_way)
        return SF_OK;
    attack->under_way = under_way;
    if (under_way)
        sf_app_log(task->app, SF_LOG_WARN,
                   "an attack on sign-in has started: %" PRId64
                   " failures in %d minutes, where SF_ATTACK_FAILURES is %" PRId64,
                   recent, SF_AUTH_ATTACK_MINUTES, attack->threshold);
    else
        sf_app_log(task->app, SF_LOG_WARN,
                   "the attack on sign-in has ended; at its height there were %" PRId64
                   " failures in %d minutes",
                   attack->peak, SF_AUTH_ATTACK_MINUTES);
    return run_hooks(task, auth, error);
}

void sf_auth_attack_report(sf_metrics *metrics, const sf_auth_attack *attack)
{
    sf_metrics_counter(metrics, "sf_login_failures_total",
                       "Sign-ins that gave this process a wrong email or password.",
                       attack->failures);
    sf_metrics_gauge(
        metrics, "sf_login_failures_recent",
        "Failed sign-ins of the last five minutes, in all processes that share the limit store.",
        attack->recent);
    sf_metrics_gauge(metrics, "sf_login_attack", "1 during an attack on sign-in.",
                     attack->under_way);
}
