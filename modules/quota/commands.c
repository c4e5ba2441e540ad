/* What an operator does with quotas. */
#include "quota.sql.h"
#include "state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* An argument without the spaces around it. NULL if it is absent, and "" if it is not UTF-8. */
static const char *argument(const sf_task *task, int index)
{
    const char *text = index < task->argc ? sf_text_trim(task->arena, task->argv[index]) : NULL;
    return text || index >= task->argc ? text : "";
}

/* Finds the quota that the first argument names, and checks the key that is `with_key` second. */
static const sf_quota *find(const sf_task *task, bool with_key, sf_error *error)
{
    const sf_quotas *quotas = sf_quotas_of(task->app);
    const sf_quota_kind *kind =
        sf_quota_named(quotas, sf_text_canonical(task->arena, task->argv[0]));
    if (!kind) {
        sf_buffer known = { .arena = task->arena };
        for (kind = quotas->kinds; kind; kind = kind->next)
            sf_buffer_printf(&known, "%s%s", known.size ? ", " : "", kind->quota->name);
        sf_fail(error, SF_NOT_FOUND, "no quota is named \"%.80s\"; there are: %s", task->argv[0],
                sf_buffer_text(&known));
    } else if (with_key && !sf_quota_key_is_valid(task->arena, argument(task, 1))) {
        sf_fail(error, SF_INVALID, "a key is 1 to 200 bytes of UTF-8 with no control character");
        kind = NULL;
    }
    return kind ? kind->quota : NULL;
}

static bool read_amount(const char *text, int64_t *amount)
{
    char *end;
    *amount = strtoll(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && *amount <= SF_QUOTA_MAX;
}

static sf_status unknown_period(const char *text, sf_error *error)
{
    return sf_fail(error, SF_INVALID,
                   "\"%.80s\" is not a period of this quota; give \"last\", a date such as "
                   "2027-01-15, or for a monthly quota a month such as 2027-01",
                   text);
}

static const char *limit_text(sf_arena *arena, int64_t limit)
{
    return limit == SF_QUOTA_UNLIMITED ? "unlimited" : sf_arena_printf(arena, "%" PRId64, limit);
}

static void print_time(sf_arena *arena, const char *label, int64_t ms)
{
    const char *text = sf_time_text(arena, ms);
    printf("%s\t%s\n", label, text ? sf_arena_printf(arena, "%.19sZ", text) : "-");
}

static sf_status print_usage(const sf_task *task, const sf_quota *quota, const char *period,
                             sf_error *error)
{
    sf_quota_usage usage = sf_quota_get(task, quota, argument(task, 1), period);
    if (sf_db_status(task->db, error) != SF_OK)
        return error->status;
    if (!usage.period)
        return unknown_period(period, error);
    printf("period\t%s\n", usage.period);
    print_time(task->arena, "starts", usage.startsAt);
    print_time(task->arena, "ends", usage.endsAt);
    printf("limit\t%s\nused\t%" PRId64 "\nreserved\t%" PRId64 "\nremaining\t%s\n",
           limit_text(task->arena, usage.limit), usage.used, usage.reserved,
           limit_text(task->arena, usage.remaining));
    return SF_OK;
}

static sf_status get(const sf_task *task, sf_error *error)
{
    const sf_quota *quota = find(task, true, error);
    return quota ? print_usage(task, quota, argument(task, 2), error) : error->status;
}

static sf_status set(const sf_task *task, sf_error *error)
{
    const sf_quota *quota = find(task, true, error);
    int64_t limit = SF_QUOTA_UNLIMITED;
    if (!quota)
        return error->status;
    if (strcasecmp(argument(task, 2), "unlimited") != 0 && !read_amount(argument(task, 2), &limit))
        return sf_fail(error, SF_INVALID, "a limit is a number from 0 to 10^15, or \"unlimited\"");
    sf_quota_override_set(task, quota, argument(task, 1), limit, NULL);
    return print_usage(task, quota, NULL, error);
}

static sf_status unset(const sf_task *task, sf_error *error)
{
    const sf_quota *quota = find(task, true, error);
    if (!quota || sf_quota_override_clear(task, quota, argument(task, 1), error) != SF_OK)
        return error->status;
    return print_usage(task, quota, NULL, error);
}

typedef struct listing {
    sf_walk *walk;
    const char *column; /* the one beside `key` */
    bool ended;
} listing;

static sf_status print_batch(const sf_task *task, void *data, sf_error *error)
{
    listing *list = data;
    const sf_rows *rows = sf_walk_next(list->walk, task->db);
    sf_buffer text = { .arena = task->arena };
    for (size_t i = 0; i < sf_rows_count(rows); i++)
        sf_csv_add_row(&text,
                       SF_NAMES(sf_rows_text(rows, i, "key"),
                                limit_text(task->arena, sf_rows_int(rows, i, list->column))),
                       2);
    fputs(sf_buffer_text(&text), stdout);
    list->ended = !sf_rows_count(rows);
    return sf_db_status(task->db, error);
}

/* Each batch has a task of its own, so that memory does not grow with the number of keys. */
static sf_status print_csv(const sf_task *task, const char *heading, listing list, sf_error *error)
{
    sf_buffer text = { .arena = task->arena };
    sf_csv_add_row(&text, SF_NAMES("key", heading), 2);
    fputs(sf_buffer_text(&text), stdout);
    sf_status status = SF_OK;
    while (status == SF_OK && !list.ended)
        status = sf_app_run_task(task->app, SF_QUOTA_JOB, print_batch, &list, error);
    return status;
}

static sf_status report(const sf_task *task, sf_error *error)
{
    const sf_quota *quota = find(task, false, error);
    if (!quota)
        return error->status;
    const char *period = argument(task, 1);
    sf_walk *walk = sf_quota_report(task, quota, period);
    return walk ? print_csv(task, "used", (listing){ .walk = walk, .column = "used" }, error)
                : unknown_period(period ? period : "", error);
}

static sf_status overrides(const sf_task *task, sf_error *error)
{
    const sf_quota *quota = find(task, false, error);
    if (!quota)
        return error->status;
    sf_walk *walk = sf_walk_query(task->arena, "key", SQL_OVERRIDES, quota->name);
    return print_csv(task, "limit", (listing){ .walk = walk, .column = "allowance" }, error);
}

static sf_status settle(const sf_task *task, sf_error *error)
{
    int64_t cost;
    if (!read_amount(argument(task, 1), &cost))
        return sf_fail(error, SF_INVALID, "a cost is a number from 0 to 10^15");
    if (!sf_ledger_settle(task, NULL, argument(task, 0), cost))
        return sf_fail(error, SF_NOT_FOUND,
                       "there is no reservation \"%.80s\"; it may have been settled already",
                       argument(task, 0));
    printf("Billed %" PRId64 ".\n", cost);
    return SF_OK;
}

const sf_command sf_quota_commands[] = {
    { "quota get", "NAME KEY [PERIOD]", "Show a key's usage, now or in a period such as `last`", 2,
      3, get },
    { "quota report", "NAME [PERIOD]", "List what each key has used, as CSV", 1, 2, report },
    { "quota set", "NAME KEY LIMIT", "Give one key a limit of its own, or `unlimited`", 3, 3, set },
    { "quota unset", "NAME KEY", "Return a key to the quota's own limit", 2, 2, unset },
    { "quota overrides", "NAME", "List the keys that have a limit of their own, as CSV", 1, 1,
      overrides },
    { "quota settle", "ID COST", "Store a bill that the log reports as not stored", 2, 2, settle },
    { 0 },
};
