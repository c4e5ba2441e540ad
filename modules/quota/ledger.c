/*
 * What is stored: usage, reservations, limits of single keys, and thresholds that were reached.
 * Reservations for one key take turns on its row of usage. Settling deletes the reservation's row
 * in the transaction that bills it, so it cannot happen twice.
 */
#include "quota.sql.h"
#include "state.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_KEY = 200, HOOK_RETRY_MS = 60000 };

sf_quotas *sf_quotas_of(const sf_app *app)
{
    return sf_app_state(app, &sf_quota_module);
}

const sf_quota_kind *sf_quota_named(const sf_quotas *quotas, const char *name)
{
    const sf_quota_kind *kind = quotas && name ? quotas->kinds : NULL;
    while (kind && strcmp(kind->quota->name, name) != 0)
        kind = kind->next;
    return kind;
}

const sf_quota_kind *sf_quota_kind_of(const sf_app *app, const sf_quota *quota)
{
    const sf_quota_kind *kind = quota ? sf_quota_named(sf_quotas_of(app), quota->name) : NULL;
    return kind && kind->quota == quota ? kind : NULL;
}

bool sf_quota_key_is_valid(sf_arena *arena, const char *key)
{
    if (!key || !*key || strnlen(key, LONGEST_KEY + 1) > LONGEST_KEY)
        return false;
    for (const unsigned char *c = (const unsigned char *)key; *c; c++)
        if (*c < ' ' || *c == 0x7f)
            return false;
    return sf_text_trim(arena, key) != NULL;
}

static const sf_quota_kind *expect_listed(const sf_task *task, const sf_quota *quota)
{
    const sf_quota_kind *kind = sf_quota_kind_of(task->app, quota);
    if (!kind)
        sf_mistake(task->arena, "no module lists the quota \"%s\" in its .quotas",
                   quota && quota->name ? quota->name : "");
    return kind;
}

const sf_quota_kind *sf_quota_expect(const sf_task *task, const sf_quota *quota, const char *key)
{
    const sf_quota_kind *kind = expect_listed(task, quota);
    if (!kind || sf_quota_key_is_valid(task->arena, key))
        return kind;
    sf_mistake(task->arena,
               "the quota \"%s\" needs a key of 1 to 200 bytes of UTF-8 with no control character",
               quota->name);
    return NULL;
}

bool sf_quota_expect_cost(sf_arena *arena, int64_t cost)
{
    if (cost >= 0 && cost <= SF_QUOTA_MAX)
        return true;
    sf_mistake(arena, "a quota cannot bill %" PRId64 "; a cost is from 0 to 10^15", cost);
    return false;
}

bool sf_quota_fits(int64_t estimate, int64_t left)
{
    return left > 0 && estimate <= left;
}

static const sf_rows *read_standing(const sf_task *task, const sf_quota *quota,
                                    sf_quota_usage *usage)
{
    const sf_rows *standing = sf_db_query(task->db, SQL_STANDING, quota->name, usage->period,
                                          usage->key, sf_app_now(task->app));
    usage->used = sf_rows_int(standing, 0, "used");
    usage->reserved = sf_rows_int(standing, 0, "reserved");
    return standing;
}

static void set_limit(sf_quota_usage *usage, int64_t limit)
{
    int64_t left = limit - usage->used;
    usage->limit = limit;
    usage->remaining = limit == SF_QUOTA_UNLIMITED ? limit
                       : left > usage->reserved    ? left - usage->reserved
                                                   : 0;
}

static bool expect_limit(const sf_task *task, const sf_quota *quota, int64_t limit)
{
    if ((limit >= 0 && limit <= SF_QUOTA_MAX) || limit == SF_QUOTA_UNLIMITED)
        return true;
    sf_mistake(task->arena,
               "the quota \"%s\" cannot have the limit %" PRId64
               "; a limit is from 0 to 10^15, or SF_QUOTA_UNLIMITED",
               quota->name, limit);
    return false;
}

static sf_quota_usage usage_in(const sf_task *task, const char *key, const sf_period *period)
{
    return (sf_quota_usage){
        .key = sf_arena_printf(task->arena, "%s", key),
        .period = sf_arena_printf(task->arena, "%s", period->name),
        .startsAt = period->starts_at,
        .endsAt = period->ends_at,
    };
}

static sf_quota_usage read_usage(const sf_task *task, const sf_quota *quota, const char *key,
                                 const sf_period *period, bool past)
{
    sf_quota_usage usage = usage_in(task, key, period);
    const sf_rows *standing = read_standing(task, quota, &usage);
    if (!sf_rows_count(standing))
        return usage;
    int64_t limit = past && sf_rows_text(standing, 0, "latest") ? sf_rows_int(standing, 0, "latest")
                    : sf_rows_text(standing, 0, "own")          ? sf_rows_int(standing, 0, "own")
                    : quota->limitOf                            ? quota->limitOf(task, key)
                                                                : quota->limit;
    set_limit(&usage, expect_limit(task, quota, limit) ? limit : 0);
    return usage;
}

sf_quota_usage sf_quota_get(const sf_task *task, const sf_quota *quota, const char *key,
                            const char *period)
{
    const sf_quota_kind *kind = sf_quota_expect(task, quota, key);
    int64_t now = sf_app_now(task->app);
    sf_period found;
    if (!kind || !sf_period_named(kind->calendar, period, now, &found))
        return (sf_quota_usage){ 0 };
    return read_usage(task, quota, key, &found, found.ends_at <= now);
}

sf_walk *sf_quota_report(const sf_task *task, const sf_quota *quota, const char *period)
{
    const sf_quota_kind *kind = expect_listed(task, quota);
    sf_period found;
    if (!kind || !sf_period_named(kind->calendar, period, sf_app_now(task->app), &found))
        return NULL;
    return sf_walk_query(task->arena, "key", SQL_REPORT, quota->name, found.name);
}

sf_status sf_quota_override_set(const sf_task *task, const sf_quota *quota, const char *key,
                                int64_t limit, sf_error *error)
{
    if (sf_quota_expect(task, quota, key) && expect_limit(task, quota, limit))
        sf_db_query(task->db, SQL_SET_OVERRIDE, quota->name, key, limit);
    return sf_db_status(task->db, error);
}

sf_status sf_quota_override_clear(const sf_task *task, const sf_quota *quota, const char *key,
                                  sf_error *error)
{
    if (sf_quota_expect(task, quota, key) &&
        !sf_rows_changed(sf_db_query(task->db, SQL_CLEAR_OVERRIDE, quota->name, key)) &&
        sf_db_status(task->db, NULL) == SF_OK)
        return sf_fail(error, SF_NOT_FOUND, "\"%s\" has no limit of its own in the quota \"%s\"",
                       key, quota->name);
    return sf_db_status(task->db, error);
}

/* A row of sf_quota_thresholds. */
typedef struct threshold {
    const sf_quota_kind *kind;
    const char *period;
    const char *key;
    int percent;
} threshold;

/* Of the processes that find the row due, one changes it. If the hook fails, that is undone. */
static sf_status call_hook(const sf_task *task, void *data, sf_error *error)
{
    const threshold *due = data;
    const sf_quota *quota = due->kind->quota;
    sf_db_begin(task->db);
    const sf_rows *claimed = sf_db_query(task->db, SQL_CLAIM_THRESHOLD, quota->name, due->period,
                                         due->key, due->percent);
    sf_period period;
    if (sf_rows_count(claimed) && sf_period_named(due->kind->calendar, due->period, 0, &period)) {
        sf_quota_usage usage = usage_in(task, due->key, &period);
        read_standing(task, quota, &usage);
        set_limit(&usage, sf_rows_int(claimed, 0, "allowance"));
        sf_status status = sf_db_status(task->db, error);
        if (status == SF_OK)
            status = quota->onThreshold(task, &usage, due->percent, error);
        if (status != SF_OK)
            return status;
    }
    return sf_db_commit(task->db);
}

static void call_hook_or_postpone(const sf_task *task, threshold due)
{
    const char *name = due.kind->quota->name;
    sf_error error;
    if (sf_app_run_task(task->app, name, call_hook, &due, &error) == SF_OK)
        return;
    sf_app_log(task->app, SF_LOG_ERROR,
               "the hook of the quota \"%s\" for %d%% failed, and will be called again: %s", name,
               due.percent, error.message);
    sf_db_query(task->db, SQL_POSTPONE_THRESHOLD, name, due.period, due.key, due.percent,
                sf_app_now(task->app) + HOOK_RETRY_MS);
}

static sf_status call_due_hooks(const sf_task *task, void *data, sf_error *error)
{
    (void)data;
    for (const sf_quota_kind *kind = sf_quotas_of(task->app)->kinds; kind; kind = kind->next) {
        if (!kind->quota->onThreshold)
            continue;
        const sf_rows *due =
            sf_db_query(task->db, SQL_DUE_THRESHOLDS, kind->quota->name, sf_app_now(task->app));
        for (size_t i = 0; i < sf_rows_count(due) && sf_db_status(task->db, NULL) == SF_OK; i++)
            call_hook_or_postpone(task, (threshold){ kind, sf_rows_text(due, i, "period"),
                                                     sf_rows_text(due, i, "key"),
                                                     (int)sf_rows_int(due, i, "percent") });
    }
    return sf_db_status(task->db, error);
}

void sf_ledger_call_hooks(const sf_quotas *quotas)
{
    sf_error error;
    /* The modules that a hook relies on may have stopped, and its row waits for the next start. */
    if (!sf_app_stopping(quotas->app) &&
        sf_app_run_task(quotas->app, SF_QUOTA_JOB, call_due_hooks, NULL, &error) != SF_OK)
        sf_app_log(quotas->app, SF_LOG_WARN, "the quotas' hooks have to wait: %s", error.message);
}

static void call_hooks_after_commit(void *quotas)
{
    sf_ledger_call_hooks(quotas);
}

/* The hooks run after the commit, so that one which fails cannot undo the bill. */
static void note_thresholds(const sf_task *task, const sf_rows *ended, const sf_rows *billed,
                            int64_t cost)
{
    sf_quotas *quotas = sf_quotas_of(task->app);
    const sf_quota_kind *kind = sf_quota_named(quotas, sf_rows_text(ended, 0, "quota"));
    int64_t used = sf_rows_int(billed, 0, "used"), limit = sf_rows_int(billed, 0, "allowance");
    if (!kind || limit == SF_QUOTA_UNLIMITED)
        return;

    size_t reached = 0;
    for (size_t i = 0; i < sizeof kind->quota->thresholds / sizeof(int); i++) {
        int percent = kind->quota->thresholds[i];
        int64_t mark = (limit * percent + 99) / 100;
        if (percent && used >= mark)
            reached += sf_rows_changed(
                sf_db_query(task->db, SQL_REACH_THRESHOLD, kind->quota->name,
                            sf_rows_text(ended, 0, "period"), sf_rows_text(ended, 0, "key"),
                            percent, limit, sf_app_now(task->app), used - cost < mark ? 1 : 0));
    }
    if (reached)
        sf_db_after_commit(task->db, call_hooks_after_commit, quotas);
}

static void bill(const sf_task *task, const sf_rows *reservation, int64_t cost)
{
    if (sf_rows_count(reservation) && cost)
        note_thresholds(task, reservation,
                        sf_db_query(task->db, SQL_BILL, sf_rows_text(reservation, 0, "quota"),
                                    sf_rows_text(reservation, 0, "period"),
                                    sf_rows_text(reservation, 0, "key"), cost),
                        cost);
}

/* Ends the reservations among the changes, and bills their sum. */
static void store_settles(const sf_task *task, sf_change *const *changes)
{
    const sf_rows *any = NULL;
    int64_t sum = 0;
    for (sf_change *change; (change = *changes); changes++) {
        if (change->ask)
            continue;
        const sf_rows *ended = sf_db_query(task->db, SQL_END_RESERVATION, change->id);
        change->made = sf_rows_count(ended) > 0;
        if (change->made) {
            any = ended;
            sum += change->cost - sf_rows_int(ended, 0, "billed");
        }
    }
    if (any)
        bill(task, any, sum);
}

/* Stores each new reservation that fits beside those before it. */
static void store_reserves(const sf_task *task, sf_change *const *changes)
{
    int64_t stored_limit = -1;
    for (sf_change *change; (change = *changes); changes++) {
        const sf_quota_ask *ask = change->ask;
        if (!ask)
            continue;
        const sf_quota *quota = ask->kind->quota;
        sf_quota_usage *usage = change->usage;
        if (usage->limit != stored_limit)
            sf_db_query(task->db, SQL_LOCK_USAGE, quota->name, usage->period, ask->key,
                        usage->limit);
        stored_limit = usage->limit;

        /* As in sf_quota_fits, even work that is estimated at nothing needs something left. */
        int64_t most_taken = ask->enforced && usage->limit != SF_QUOTA_UNLIMITED
                                 ? usage->limit - (ask->estimate ? ask->estimate : 1)
                                 : INT64_MAX;
        int64_t now = sf_app_now(task->app);
        change->made = sf_rows_changed(
            sf_db_query(task->db, SQL_RESERVE, quota->name, usage->period, ask->key, now,
                        change->id, ask->estimate < SF_QUOTA_MAX ? ask->estimate : SF_QUOTA_MAX,
                        now + sf_quotas_of(task->app)->lease_ms, most_taken));
        if (!change->made) {
            read_standing(task, quota, usage);
            set_limit(usage, usage->limit);
        }
    }
}

/* Settles come first, since every writer locks reservations before their row of usage. */
static sf_status store(const sf_task *task, void *changes, sf_error *error)
{
    bool own = !sf_db_in_transaction(task->db), any = false;
    if (own)
        sf_db_begin(task->db);
    store_settles(task, changes);
    store_reserves(task, changes);
    for (sf_change *const *each = changes; *each; each++)
        any |= (*each)->made;
    if (own && any)
        sf_db_commit(task->db);
    else if (own)
        sf_db_rollback(task->db);
    return sf_db_status(task->db, error);
}

/* A task that has failed changes nothing, even through another's handle. */
static bool make(const sf_task *task, sf_change *change)
{
    if (sf_db_status(task->db, NULL) == SF_OK)
        sf_batch_join(sf_quotas_of(task->app), task, change, store);
    return change->made && sf_db_status(task->db, NULL) == SF_OK;
}

bool sf_ledger_reserve(const sf_task *task, const sf_quota_ask *ask, const char *id,
                       sf_quota_usage *usage, const char **row)
{
    const sf_quota *quota = ask->kind->quota;
    const sf_period period = sf_period_at(ask->kind->calendar, sf_app_now(task->app));

    /* This first look takes no lock, so a client that is refused holds up no writer. */
    *usage = read_usage(task, quota, ask->key, &period, false);
    if (ask->enforced && !sf_quota_fits(ask->estimate, usage->remaining))
        return false;
    if (ask->shares_commit)
        *row = sf_arena_printf(task->arena, "%s %s %s", quota->name, period.name, ask->key);
    return make(task, &(sf_change){ .row = *row, .id = id, .ask = ask, .usage = usage });
}

bool sf_ledger_settle(const sf_task *task, const char *row, const char *id, int64_t cost)
{
    return make(task, &(sf_change){ .row = row, .id = id, .cost = cost });
}

void sf_ledger_bill_expired(const sf_task *task)
{
    const sf_rows *expired = sf_db_query(task->db, SQL_EXPIRED_UNBILLED, sf_app_now(task->app));
    for (size_t i = 0; i < sf_rows_count(expired); i++) {
        int64_t billed = sf_rows_int(expired, i, "billed");
        int64_t served = sf_rows_int(expired, i, "served");
        sf_db_begin(task->db);
        bill(
            task,
            sf_db_query(task->db, SQL_CLAIM_SERVED, sf_rows_text(expired, i, "id"), billed, served),
            served - billed);
        sf_db_commit(task->db);
    }
}
