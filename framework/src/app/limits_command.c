#include "app/commands.h"

#include "app/limit_key.h"
#include "app/limit_rules.h"
#include "base/clock.h"
#include "dispatch/describe.h"
#include "limit/in_flight.h"
#include "limit/service.h"

#include <inttypes.h>
#include <sf/text.h>
#include <stdio.h>

/* What the arguments PREFIX and KEY name. */
typedef struct target {
    const char *prefix;
    sf_limiter *limiter; /* NULL for every limit */
    sf_limit_key key;
} target;

/* NULL if the command was given none. */
static const char *prefix_of(const sf_task *task)
{
    const char *prefix = task->argc ? sf_text_canonical(task->arena, task->argv[0]) : NULL;
    return prefix && strcmp(prefix, "--all") == 0 ? SF_ALL_LIMITS : prefix;
}

static bool is_all(const char *prefix)
{
    return prefix && strcmp(prefix, SF_ALL_LIMITS) == 0;
}

static sf_status find(const sf_task *task, target *found, sf_error *error)
{
    *found = (target){ .prefix = prefix_of(task) };
    if (!is_all(found->prefix) && !(found->limiter = sf_limit_named(task, found->prefix, error)))
        return SF_NOT_FOUND;
    return sf_limit_key_read(task, task->argv[1], &found->key, error);
}

static const char *in_whole_seconds(const sf_task *task, int64_t ms)
{
    return sf_describe_duration(task->arena, (ms + 999) / 1000 * 1000);
}

static const char *time_left(const sf_task *task, const sf_rows *bans, size_t row)
{
    int64_t ms = sf_rows_int(bans, row, "ends_at") - sf_app_now(task->app);
    return in_whole_seconds(task, ms > 0 ? ms : 1);
}

static bool covers(const sf_limit_key *ban, const sf_limit_key *key)
{
    sf_range range;
    return strcmp(ban->text, key->text) == 0 ||
           (key->has_range && sf_clients_parse(sf_span_of(ban->text), 128, &range) &&
            ban->has_range && sf_address_is_v4(&range.base) == sf_address_is_v4(&key->range.base) &&
            sf_range_covers(&range, &key->range));
}

/* Prints each ban that refuses the key, and returns whether there is one. */
static bool show_bans(const sf_task *task, const target *found)
{
    const sf_rows *bans = sf_ban_list(task, NULL);
    bool any = false;
    for (size_t i = 0; i < sf_rows_count(bans); i++) {
        const char *prefix = sf_rows_text(bans, i, "limit");
        sf_limit_key key;
        if ((!is_all(prefix) && strcmp(prefix, found->prefix) != 0) ||
            sf_limit_key_read(task, sf_rows_text(bans, i, "key"), &key, NULL) != SF_OK ||
            !covers(&key, &found->key))
            continue;
        printf("refused: %s is banned from %s, for another %s\n", key.typed,
               is_all(prefix) ? "every limit" : prefix, time_left(task, bans, i));
        any = true;
    }
    return any;
}

typedef enum reach { NO_COUNT, IN_THE_SERVER, WITHIN_REACH } reach;

/* Where the key's count is. Unless it is within this process's reach, `error` says why. */
static reach find_count(const target *found, sf_error *error)
{
    bool shared = false;
    if (!found->limiter)
        sf_fail(error, SF_INVALID,
                "each limit has counts of its own, so give a prefix to reach one");
    else if (!sf_limiter_policy_for(found->limiter, found->key.text, &shared).enabled)
        sf_fail(error, SF_INVALID, "the limit \"%s\" is turned off, so it counts nothing",
                found->prefix);
    else if (found->key.is_wide)
        sf_fail(error, SF_INVALID, "each client in %s has a count of its own, so give one address",
                found->key.text);
    else if (shared)
        return WITHIN_REACH;
    else {
        sf_fail(
            error, SF_INVALID,
            "the memory store keeps the counts of \"%s\" inside the server's process, where no command can read them; RATE_LIMIT_STRATEGY=sqlite or redis would share them",
            found->prefix);
        return IN_THE_SERVER;
    }
    return NO_COUNT;
}

static sf_status show_count(const sf_task *task, const target *found, sf_decision decision,
                            sf_error *error)
{
    /* A limit that fails open has just counted in this process's memory, which helps nobody. */
    if (decision.status != SF_OK || decision.insured)
        return sf_fail(error, SF_UNAVAILABLE, "the rate limit store did not answer");

    if (decision.banned || sf_limiter_policy(found->limiter)->in_flight)
        printf("counted: %" PRId64 " of %" PRId64 " used\n", decision.used, decision.limit);
    else if (!decision.found)
        printf("allowed: nothing counted, all %" PRId64 " left\n", decision.limit);
    else if (decision.allowed)
        printf("allowed: %" PRId64 " of %" PRId64 " left\n", decision.remaining, decision.limit);
    else
        printf("refused: 0 of %" PRId64 " left, for another %s\n", decision.limit,
               in_whole_seconds(task, decision.waitMs));
    return SF_OK;
}

static sf_decision read_count(const target *found)
{
    return sf_limiter_policy(found->limiter)->in_flight
               ? sf_limiter_count_places(found->limiter, found->key.text)
               : sf_limiter_get(found->limiter, found->key.text);
}

/* A command that has dealt with a ban has not failed because the count is out of its reach. */
static sf_status without_count(bool dealt_with_ban, const sf_error *why)
{
    if (!dealt_with_ban)
        return why->status;
    printf("note: %s\n", why->message);
    return SF_OK;
}

sf_status sf_command_limits_get(const sf_task *task, sf_error *error)
{
    target found;
    SF_TRY(find(task, &found, error));
    bool banned = show_bans(task, &found);
    if (find_count(&found, error) == WITHIN_REACH &&
        show_count(task, &found, read_count(&found), error) == SF_OK)
        return SF_OK;
    return without_count(banned, error);
}

sf_status sf_command_limits_reset(const sf_task *task, sf_error *error)
{
    target found;
    SF_TRY(find(task, &found, error));
    sf_status lifted = sf_ban_lift(task, found.prefix, task->argv[1], error);
    if (lifted == SF_OK)
        printf("Lifted the ban of %s.\n", found.key.typed);
    else if (lifted != SF_NOT_FOUND)
        return lifted;

    reach count = find_count(&found, error);
    /* Places belong to requests that are under way, so there is nothing to forget. */
    bool is_cap = found.limiter && sf_limiter_policy(found.limiter)->in_flight;
    bool reachable = count == WITHIN_REACH || (count == IN_THE_SERVER && !is_cap);
    if (reachable)
        SF_TRY(sf_limit_reset(task, found.prefix, task->argv[1], error));
    if (count == WITHIN_REACH)
        SF_TRY(show_count(task, &found, read_count(&found), error));
    else if (reachable)
        printf("Running servers forget the count of %s within a second.\n", found.key.typed);
    if (show_bans(task, &found))
        return sf_fail(error, SF_CONFLICT, "a wider ban still holds; \"limits unblock\" lifts it");
    return reachable ? SF_OK : without_count(lifted == SF_OK, error);
}

sf_status sf_command_limits_block(const sf_task *task, sf_error *error)
{
    target found;
    SF_TRY(find(task, &found, error));
    SF_TRY(sf_ban_add(task, found.prefix, task->argv[1], task->argc > 2 ? task->argv[2] : NULL,
                      error));
    show_bans(task, &found);
    return SF_OK;
}

sf_status sf_command_limits_unblock(const sf_task *task, sf_error *error)
{
    target found = { .prefix = prefix_of(task) };
    SF_TRY(sf_limit_key_read(task, task->argv[1], &found.key, error));
    sf_status lifted = sf_ban_lift(task, found.prefix, task->argv[1], error);
    if (lifted == SF_OK)
        printf("Lifted the ban of %s.\n", found.key.typed);
    if (found.prefix)
        show_bans(task, &found);
    return lifted;
}

/* An empty list must not hide a mistyped prefix. */
static sf_status show_none(const sf_task *task, const char *things, sf_error *error)
{
    const char *prefix = prefix_of(task);
    SF_TRY(sf_db_status(task->db, error));
    if (prefix && !is_all(prefix) && !sf_limit_named(task, prefix, error))
        return SF_NOT_FOUND;
    printf("There are no %s.\n", things);
    return SF_OK;
}

sf_status sf_command_limits_bans(const sf_task *task, sf_error *error)
{
    const sf_rows *bans = sf_ban_list(task, prefix_of(task));
    for (size_t i = 0; i < sf_rows_count(bans); i++) {
        const char *prefix = sf_rows_text(bans, i, "limit");
        printf("%s\t%s\t%s\n", is_all(prefix) ? "--all" : prefix, sf_rows_text(bans, i, "key"),
               time_left(task, bans, i));
    }
    return sf_rows_count(bans) ? SF_OK : show_none(task, "bans", error);
}

static const char *numbers(const sf_task *task, int64_t points, int64_t window_ms)
{
    return sf_arena_printf(task->arena, "%" PRId64 "%s%s", points, window_ms ? " per " : "",
                           window_ms ? sf_describe_duration(task->arena, window_ms) : "");
}

static sf_status show_numbers(const sf_task *task, const target *found)
{
    bool shared;
    sf_policy policy = sf_limiter_policy_for(found->limiter, found->key.text, &shared);
    printf("%s has %s under %s.\n", found->key.typed,
           numbers(task, policy.points, policy.window_ms), found->prefix);
    return SF_OK;
}

sf_status sf_command_limits_set(const sf_task *task, sf_error *error)
{
    target found;
    int64_t points;
    SF_TRY(find(task, &found, error));
    if (!sf_span_to_int(sf_span_trim(sf_span_of(task->argv[2])), &points))
        return sf_fail(error, SF_INVALID, "\"%.80s\" is not a whole number of points",
                       task->argv[2]);
    SF_TRY(sf_limit_override_set(task, found.prefix, task->argv[1], points,
                                 task->argc > 3 ? task->argv[3] : NULL, error));
    return show_numbers(task, &found);
}

sf_status sf_command_limits_unset(const sf_task *task, sf_error *error)
{
    target found;
    SF_TRY(sf_limit_override_clear(task, prefix_of(task), task->argv[1], error));
    return find(task, &found, NULL) == SF_OK && found.limiter ? show_numbers(task, &found) : SF_OK;
}

sf_status sf_command_limits_overrides(const sf_task *task, sf_error *error)
{
    const sf_rows *rows =
        sf_limit_override_list(task, is_all(prefix_of(task)) ? NULL : prefix_of(task));
    for (size_t i = 0; i < sf_rows_count(rows); i++)
        printf("%s\t%s\t%s\n", sf_rows_text(rows, i, "limit"), sf_rows_text(rows, i, "key"),
               numbers(task, sf_rows_int(rows, i, "points"), sf_rows_int(rows, i, "window_ms")));
    return sf_rows_count(rows) ? SF_OK : show_none(task, "overrides", error);
}

sf_status sf_command_limits_top(const sf_task *task, sf_error *error)
{
    const int64_t minute_ms = 60000;
    int64_t ms = SF_REFUSAL_MINUTES * minute_ms;
    if (task->argc)
        SF_TRY(sf_seconds_or_duration(task->argv[0], &ms, error));
    if (ms < minute_ms || ms > SF_REFUSAL_MINUTES * minute_ms)
        return sf_fail(error, SF_INVALID, "give a time from 1m to 1h, such as 10m");

    const sf_rows *top = sf_top_refusals(task, (ms + minute_ms - 1) / minute_ms);
    SF_TRY(sf_db_status(task->db, error));
    if (!sf_rows_count(top))
        printf("No limit has refused anyone in the last %s.\n",
               sf_describe_duration(task->arena, ms));
    for (size_t i = 0; i < sf_rows_count(top); i++)
        printf("%" PRId64 "\t%s\t%s\n", sf_rows_int(top, i, "refusals"),
               sf_rows_text(top, i, "limit"), sf_rows_text(top, i, "client"));
    return SF_OK;
}
