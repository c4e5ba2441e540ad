/* What an operator's rules make of a limiter, and a ban of its decision. */
#include "base/clock.h"
#include "limit/internal.h"

/* Lengthens the limiter's ban to the ruling's. A limit that refuses nobody has no bans. */
static void add_ban(sf_limiter *limiter, sf_ruling ruling)
{
    if (!ruling.banned_until || !limiter->policy.enabled || limiter->policy.log_only)
        return;
    int64_t left_ms = ruling.banned_until - sf_clock_wall(limiter->service->link.clock);
    if (left_ms > limiter->ban_ms)
        limiter->ban_ms = left_ms;
}

sf_limiter *sf_limiter_for_key(sf_limiter *limiter, const char *key, sf_limiter *copy)
{
    sf_rules *rules = &limiter->service->rules;
    if (!sf_rules_exist(rules))
        return limiter;
    sf_ruling ruling = sf_rules_find(rules, limiter->policy.prefix, key);
    *copy = *limiter;
    add_ban(copy, ruling);

    /* The limit's window may have grown since the points were checked against it. */
    if (ruling.points && !sf_policy_renumber(&copy->policy, ruling.points, ruling.window_ms)) {
        sf_policy_renumber(&copy->policy, 1, ruling.window_ms);
        sf_policy_renumber(&copy->policy, sf_policy_max_points(&copy->policy), 0);
    }
    return copy;
}

sf_limiter *sf_limiter_for_client(sf_limiter *limiter, sf_arena *arena, const char *address,
                                  const char *user_id)
{
    sf_rules *rules = &limiter->service->rules;
    if (!sf_rules_exist(rules))
        return limiter;
    sf_limiter banned = *limiter;
    add_ban(&banned, sf_rules_find(rules, limiter->policy.prefix, address));
    if (user_id)
        add_ban(&banned, sf_rules_find(rules, "*", user_id));

    /* A lack of memory has failed the arena, and with it the request. */
    sf_limiter *copy = banned.ban_ms ? sf_arena_alloc(arena, sizeof *copy) : NULL;
    if (copy)
        *copy = banned;
    return copy ? copy : limiter;
}

sf_decision sf_decision_under_ban(sf_decision decision, int64_t ban_ms)
{
    if (!ban_ms || decision.status != SF_OK)
        return decision;
    if (decision.allowed || decision.waitMs < ban_ms)
        decision.waitMs = ban_ms;
    decision.refillMs = decision.waitMs;
    decision.remaining = 0;
    decision.allowed = false;
    decision.banned = true;
    return decision;
}
