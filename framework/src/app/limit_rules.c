#include "app/limit_rules.h"

#include "app/app.h"
#include "app/limit_key.h"
#include "base/clock.h"
#include "limit/service.h"

#include "facts.sql.h"
#include "limit_rules.sql.h"

#include <inttypes.h>
#include <sf/crypto.h>
#include <stdio.h>

/* The fact that every change sets anew. It is random, so that a restored backup counts as one. */
#define VERSION_FACT "limit-rules-version"

enum { MOST_LOADED_BY_A_CALLER = 2000, RESET_KEPT_MS = 600000 };

/* Each reset ends later than the one before, so a process follows each once. */
static void follow_resets(const sf_task *task, sf_rules_copy *copy)
{
    const sf_rows *resets = sf_db_query(task->db, SQL_LOAD_RESETS, copy->last_reset);
    for (size_t i = 0; i < sf_rows_count(resets); i++) {
        /* Those from before the process began are about counts that it never had. */
        if (copy->loaded)
            sf_limiter_delete(sf_table_limiter(&task->app->site, sf_rows_text(resets, i, "prefix")),
                              sf_rows_text(resets, i, "key"));
        copy->last_reset = sf_rows_int(resets, i, "ends_at");
    }
}

static sf_status load(const sf_task *task, sf_rules_copy *copy, sf_error *error)
{
    const char *fact = sf_fact(task, VERSION_FACT);
    SF_TRY(sf_db_status(task->db, error));
    const char *version = fact ? fact : "";
    if (strcmp(version, copy->version) == 0)
        return SF_OK;

    follow_resets(task, copy);
    const sf_rows *rows = sf_db_query(task->db, SQL_LOAD_RULES, sf_app_now(task->app));
    size_t count = sf_rows_count(rows);
    sf_rule *list = sf_arena_alloc(task->arena, count * sizeof *list);
    for (size_t i = 0; list && i < count; i++)
        list[i] = (sf_rule){ .prefix = sf_rows_text(rows, i, "prefix"),
                             .key = sf_limit_key_widen(task, sf_rows_text(rows, i, "key")),
                             .ruling = { .banned_until = sf_rows_int(rows, i, "ends_at"),
                                         .points = sf_rows_int(rows, i, "points"),
                                         .window_ms = sf_rows_int(rows, i, "window_ms") } };
    SF_TRY(sf_db_status(task->db, error));
    if (sf_arena_failed(task->arena))
        return sf_no_memory(error);
    SF_TRY(sf_rules_replace(sf_limit_service_rules(task->app->site.limits), list, count, error));
    snprintf(copy->version, sizeof copy->version, "%s", version);
    copy->count = count;
    return SF_OK;
}

sf_status sf_limit_rules_refresh(const sf_task *task, sf_error *error)
{
    sf_rules_copy *copy = &task->app->limit_rules;
    pthread_mutex_lock(&copy->lock);
    sf_status status = load(task, copy, error);
    copy->loaded |= status == SF_OK;
    pthread_mutex_unlock(&copy->lock);
    return status;
}

static sf_status refresh(const sf_task *task, void *unused, sf_error *error)
{
    (void)unused;
    return sf_limit_rules_refresh(task, error);
}

/*
 * The process that made a change follows it at once, unless that would hold the caller up. The
 * change is stored by now, so a failure here is left to the job.
 */
static void follow_change(void *data)
{
    sf_app *app = data;
    if (sf_app_serving(app) && app->limit_rules.count > MOST_LOADED_BY_A_CALLER)
        sf_app_wake(app, SF_RULES_JOB);
    else
        (void)sf_app_run_task(app, SF_RULES_JOB, refresh, NULL, NULL);
}

/* So that a wild jump of the clock, which may be undone, deletes no ban. */
enum { KEPT_IN_DOUBT_MS = 7 * 24 * 3600 * 1000 };

/* Returns whether it opened a transaction. The version comes first, so writers take turns on it. */
static bool begin_change(const sf_task *task)
{
    bool opens = !sf_db_in_transaction(task->db);
    if (opens)
        sf_db_begin(task->db);
    sf_db_query(task->db, SQL_SET_FACT, VERSION_FACT, sf_random_token(task->arena));
    int64_t kept_ms = sf_app_clock_believable(task->app) ? 0 : KEPT_IN_DOUBT_MS;
    sf_db_query(task->db, SQL_DELETE_ENDED_RULES, sf_app_cutoff(task->app, kept_ms));
    sf_db_after_commit(task->db, follow_change, task->app);
    return opens;
}

static sf_status end_change(const sf_task *task, bool opened, sf_error *error)
{
    if (opened)
        sf_db_commit(task->db);
    return sf_db_status(task->db, error);
}

static sf_value or_null(int64_t number)
{
    return (sf_value){ .type = number ? SF_VALUE_INT : SF_VALUE_NULL, .integer = number };
}

static sf_status set_rule(const sf_task *task, const char *prefix, const sf_limit_key *key,
                          sf_ruling ruling, sf_error *error)
{
    bool opened = begin_change(task);
    sf_db_query(task->db, SQL_SET_RULE, ruling.points ? "override" : "ban", prefix, key->text,
                or_null(ruling.banned_until), or_null(ruling.points), or_null(ruling.window_ms),
                key->typed);
    return end_change(task, opened, error);
}

/* Has every running process forget the key's count, for a limit that counts in their memory. */
static sf_status reset_everywhere(const sf_task *task, const char *prefix, const sf_limit_key *key,
                                  sf_error *error)
{
    bool opened = begin_change(task);
    int64_t latest = sf_rows_int(sf_db_query(task->db, SQL_LATEST_RESET), 0, "ends_at");
    int64_t ends_at = sf_app_now(task->app) + RESET_KEPT_MS;
    sf_db_query(task->db, SQL_SET_RULE, "reset", prefix, key->text,
                ends_at > latest ? ends_at : latest + 1, or_null(0), or_null(0), key->typed);
    return end_change(task, opened, error);
}

/* Deletes the rules that were stored for parts of this IPv6 client, and returns their count. */
static size_t delete_parts(const sf_task *task, const char *kind, const char *prefix,
                           const sf_limit_key *key)
{
    if (!key->has_range || key->is_wide || sf_address_is_v4(&key->range.base))
        return 0;
    size_t deleted = 0;
    const sf_rows *rows = sf_db_query(task->db, SQL_FIND_IPV6_RULES, kind, prefix, key->text);
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *stored = sf_rows_text(rows, i, "key");
        const char *today = sf_limit_key_widen(task, stored);
        if (today && strcmp(today, key->text) == 0)
            deleted +=
                sf_rows_changed(sf_db_query(task->db, SQL_DELETE_RULE, kind, prefix, stored));
    }
    return deleted;
}

/* It asks for no limit, so that a rule can be deleted after its limit was. */
static sf_status delete_rule(const sf_task *task, const char *kind, const char *prefix,
                             const char *typed, sf_error *error)
{
    sf_limit_key key;
    SF_TRY(sf_limit_key_read(task, typed, &key, error));
    if (!prefix)
        return sf_fail(error, SF_INVALID, "a limit's prefix is needed");

    bool opened = begin_change(task);
    size_t deleted =
        sf_rows_changed(sf_db_query(task->db, SQL_DELETE_RULE, kind, prefix, key.text));
    deleted += delete_parts(task, kind, prefix, &key);
    SF_TRY(end_change(task, opened, error));
    return deleted ? SF_OK
                   : sf_fail(error, SF_NOT_FOUND, "there is no %s of %.100s under \"%.80s\"", kind,
                             key.typed, prefix);
}

sf_limiter *sf_limit_named(const sf_task *task, const char *prefix, sf_error *error)
{
    sf_limiter *found = prefix ? sf_table_limiter(&task->app->site, prefix) : NULL;
    if (found)
        return found;
    sf_buffer known = { .arena = task->arena };
    for (sf_limiter *each = NULL; (each = sf_limit_service_next(task->app->site.limits, each));)
        sf_buffer_printf(&known, "%s%s", known.size ? ", " : "", sf_limiter_policy(each)->prefix);
    sf_fail(error, SF_NOT_FOUND, "no limit has the prefix \"%.80s\"; there are: %s",
            prefix ? prefix : "", sf_buffer_text(&known));
    return NULL;
}

sf_status sf_limit_reset(const sf_task *task, const char *prefix, const char *key, sf_error *error)
{
    sf_limit_key read;
    SF_TRY(sf_limit_key_read(task, key, &read, error));
    sf_limiter *limiter = sf_limit_named(task, prefix, error);
    if (!limiter)
        return SF_NOT_FOUND;
    if (read.is_wide)
        return sf_fail(error, SF_INVALID,
                       "each client in %s has a count of its own, so give one address", read.text);

    /* Places belong to requests that are under way, so a cap has nothing to forget. */
    bool shared = false;
    sf_policy policy = sf_limiter_policy_for(limiter, read.text, &shared);
    if (!policy.enabled || policy.in_flight)
        return SF_OK;
    if (!shared)
        return reset_everywhere(task, prefix, &read, error);
    sf_decision done = sf_limiter_delete(limiter, read.text);
    return done.status == SF_OK && !done.insured
               ? SF_OK
               : sf_fail(error, SF_UNAVAILABLE, "the rate limit store did not answer");
}

static bool refuses(const sf_limiter *limiter)
{
    return sf_limiter_policy(limiter)->enabled && !sf_limiter_policy(limiter)->log_only;
}

/* The kinds of key that a limit counts by, besides addresses. */
enum { BY_USER = 1, BY_FUNCTION = 2, BY_ANY = BY_USER | BY_FUNCTION };

/* Only a route's declaration tells. A limit that a module lists may be spent under any key. */
static int counted_by(const sf_app *app, const char *prefix)
{
    for (const sf_module *const *module = app->site.modules; *module; module++)
        for (const sf_limit *const *limit = (*module)->limits; limit && *limit; limit++)
            if (strcmp((*limit)->keyPrefix, prefix) == 0)
                return BY_ANY;

    const sf_table *table = &app->dispatcher.table;
    bool on_a_route = false;
    int kinds = 0;
    for (const sf_entry *entry = table->entries; entry < table->entries + table->count; entry++)
        for (size_t i = 0; i < entry->limit_count; i++) {
            const sf_limit *limit = &entry->limits[i].limit;
            if (!limit->keyPrefix || strcmp(limit->keyPrefix, prefix) != 0)
                continue;
            int own = (limit->by == SF_BY_USER ? BY_USER : 0) | (limit->key ? BY_FUNCTION : 0);
            kinds |= !own && limit->choose ? BY_ANY : own;
            on_a_route = true;
        }
    return on_a_route ? kinds : BY_ANY;
}

/* A rule for a key that no request has would be confirmed, and hold for nobody. */
static sf_status check_key(const sf_task *task, const char *prefix, const sf_limit_key *key,
                           sf_error *error)
{
    static const char *const usual[] = {
        "address", "a user's id", "what its key function returns, which you give as key:TEXT"
    };
    static const char otherwise[] =
        "if the app counts under this very text, put \"raw:\" before it";
    if (key->has_range || key->is_raw || strcmp(key->text, "global") == 0)
        return SF_OK;
    if (strchr(key->text, '@'))
        return sf_fail(error, SF_INVALID, "limits count by address or by id, and not by email; %s",
                       otherwise);
    int kinds = counted_by(task->app, prefix);
    if (kinds & (strncmp(key->text, "key:", 4) == 0 ? BY_FUNCTION : BY_USER))
        return SF_OK;
    return sf_fail(error, SF_INVALID, "the limit \"%s\" counts by %s; %s", prefix, usual[kinds],
                   otherwise);
}

static sf_status check_ban_from_all(const sf_task *task, const sf_limit_key *key, sf_error *error)
{
    if (strncmp(key->text, "key:", 4) == 0)
        return sf_fail(error, SF_INVALID,
                       "a ban from every limit takes an address, a range or a user's id");
    for (sf_limiter *each = NULL; (each = sf_limit_service_next(task->app->site.limits, each));)
        if (refuses(each))
            return SF_OK;
    return sf_fail(error, SF_INVALID, "no limit is enforced, so a ban would refuse nobody");
}

/* Also gives how long the ban lasts unless it is told, or 0 if it must be. */
static sf_status check_ban(const sf_task *task, const char *prefix, const sf_limit_key *key,
                           int64_t *usual_ms, sf_error *error)
{
    if (key->has_range && sf_client_rules_allow(task->app->site.client_rules, &key->range))
        return sf_fail(error, SF_INVALID, "%s is in RATE_LIMIT_ALLOWLIST, which no limit refuses",
                       key->text);
    if (prefix && strcmp(prefix, SF_ALL_LIMITS) == 0)
        return check_ban_from_all(task, key, error);

    const sf_limiter *limiter = sf_limit_named(task, prefix, error);
    if (!limiter)
        return SF_NOT_FOUND;
    const sf_policy *policy = sf_limiter_policy(limiter);
    if (!refuses(limiter))
        return sf_fail(error, SF_INVALID, "the limit \"%s\" is %s, so a ban would refuse nobody",
                       prefix, policy->enabled ? "log-only" : "turned off");
    *usual_ms = policy->block_ms ? policy->block_ms : policy->window_ms;
    return SF_OK;
}

sf_status sf_ban_add(const sf_task *task, const char *prefix, const char *key, const char *duration,
                     sf_error *error)
{
    sf_limit_key read;
    int64_t ms = 0;
    SF_TRY(sf_limit_key_read(task, key, &read, error));
    SF_TRY(check_ban(task, prefix, &read, &ms, error));
    SF_TRY(check_key(task, prefix, &read, error));
    if (duration)
        SF_TRY(sf_seconds_or_duration(duration, &ms, error));
    if (!ms)
        return sf_fail(error, SF_INVALID,
                       "this ban needs a duration of at least a second, such as 2h");
    sf_ruling ban = { .banned_until = sf_app_now(task->app) + (ms + 999) / 1000 * 1000 };
    return set_rule(task, prefix, &read, ban, error);
}

sf_status sf_ban_lift(const sf_task *task, const char *prefix, const char *key, sf_error *error)
{
    return delete_rule(task, "ban", prefix, key, error);
}

sf_rows *sf_ban_list(const sf_task *task, const char *prefix)
{
    return sf_db_query(task->db, SQL_LIST_BANS, prefix, sf_app_now(task->app));
}

sf_status sf_limit_override_set(const sf_task *task, const char *prefix, const char *key,
                                int64_t points, const char *window, sf_error *error)
{
    sf_limit_key read;
    SF_TRY(sf_limit_key_read(task, key, &read, error));
    const sf_limiter *limiter = sf_limit_named(task, prefix, error);
    if (!limiter)
        return SF_NOT_FOUND;

    sf_policy policy = *sf_limiter_policy(limiter);
    if (window && policy.in_flight)
        return sf_fail(error, SF_INVALID,
                       "the limit \"%s\" caps requests in flight, with no window", prefix);
    if (window)
        SF_TRY(sf_seconds_or_duration(window, &policy.window_ms, error));
    if (window && !policy.window_ms)
        return sf_fail(error, SF_INVALID, "the window must be at least 1ms");
    if (points < 1 || points > sf_policy_max_points(&policy))
        return sf_fail(error, SF_INVALID,
                       "the points must be from 1 to %" PRId64 "; to allow none, use a ban",
                       sf_policy_max_points(&policy));
    SF_TRY(check_key(task, prefix, &read, error));
    sf_ruling numbers = { .points = points, .window_ms = window ? policy.window_ms : 0 };
    return set_rule(task, prefix, &read, numbers, error);
}

sf_status sf_limit_override_clear(const sf_task *task, const char *prefix, const char *key,
                                  sf_error *error)
{
    return delete_rule(task, "override", prefix, key, error);
}

sf_rows *sf_limit_override_list(const sf_task *task, const char *prefix)
{
    return sf_db_query(task->db, SQL_LIST_OVERRIDES, prefix);
}
