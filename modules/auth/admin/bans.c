/* Who is being limited, and banning or freeing a client. */
#include "admin.h"

#include "lists.sql.h"
#include "throttle/throttle.h"

#include <sf/bans.h>
#include <sf/ranges.h>
#include <string.h>

#define USUAL_BAN "1d"

/* clang-format off */
#define CLIENT { .name = "key", .required = true, .max = 300 }, { .name = "limit", .max = 100 }
/* clang-format on */

static const char *typed(const sf_auth_call *call, const char *name, const char *otherwise)
{
    const char *text = sf_text_trim(call->task.arena, sf_auth_value(call, name));
    return text && *text ? text : otherwise;
}

static sf_auth_result list(sf_auth_call *call)
{
    sf_arena *arena = call->task.arena;
    const sf_rows *rows = sf_ban_list(&call->task, NULL);
    json_t *bans = sf_json_keep(arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *limit = sf_rows_text(rows, i, "limit");
        int64_t end = sf_rows_int(rows, i, "ends_at");
        /* clang-format off */
        sf_json_push(arena, bans, call->onPage
            ? SF_JSON("limit", limit, "key", sf_rows_text(rows, i, "key"), "until", sf_admin_time(arena, end),
                      "everywhere", (bool)(strcmp(limit, SF_ALL_LIMITS) == 0))
            : SF_JSON("limit", limit, "key", sf_rows_text(rows, i, "key"), "endsAt", end));
        /* clang-format on */
    }
    if (call->onPage)
        sf_auth_give(call, SF_JSON("top", sf_top_refusals(&call->task, 0)));
    return sf_auth_give(call, SF_JSON("bans", bans));
}

static sf_response *draw(sf_auth_call *call)
{
    return sf_admin_draw(call, list);
}

static sf_response *answer(sf_auth_call *call, sf_auth_result result)
{
    return sf_admin_answer(call, result, "/admin/limits");
}

/* Such a ban would keep its maker from lifting it, and a device has no shell to do that in. */
static bool hits_caller(const sf_auth_call *call, const char *key)
{
    sf_arena *arena = call->task.arena;
    if (strncmp(key, "raw:", strlen("raw:")) == 0)
        key += strlen("raw:");
    const char *client = sf_request_client(call->req);
    if (strcmp(key, client) == 0 || strcmp(key, sf_request_user(call->req)->id) == 0)
        return true;
    const char *start = sf_arena_printf(arena, "%.*s", (int)strcspn(client, "/"), client);
    return sf_ranges_hold(sf_ranges_parse(arena, "key", key, NULL), start) ||
           sf_ranges_hold(sf_ranges_parse(arena, "client", client, NULL), key);
}

/* The functions of sf/bans.h explain a refusal to an operator, in English, so that is logged. */
static sf_auth_result finish(sf_auth_call *call, sf_status status, const sf_error *error,
                             sf_auth_result refusal, const char *event, const char *detail)
{
    if (sf_db_status(call->task.db, NULL) != SF_OK || status == SF_UNAVAILABLE)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (status != SF_OK) {
        sf_app_log(call->task.app, SF_LOG_INFO, "an administrator's change was refused: %s",
                   error->message);
        return refusal;
    }
    sf_auth_audit(call, event, detail);
    return SF_AUTH_DONE;
}

/* If the same ban would do for a day, its duration was at fault. The refusal takes it back. */
static sf_auth_result why_not(sf_auth_call *call, sf_status status, const char *limit,
                              const char *key)
{
    /* clang-format off */
    if (status == SF_NOT_FOUND)
        return sf_auth_blame("limit", SF_MSG("No limit has this name."));
    if (sf_ban_add(&call->task, limit, key, USUAL_BAN, NULL) == SF_OK)
        return sf_auth_blame("duration", SF_MSG("Give a duration such as 30m, 2h or 7d."));
    return sf_auth_blame("key", SF_MSG("This ban would refuse nobody. It needs a limit that is enforced, and an address, a range or an account's number that the limit counts."));
    /* clang-format on */
}

static sf_auth_result ban(sf_auth_call *call)
{
    static const sf_auth_fault own = { 409, "own_ban", SF_MSG("This ban would shut you out too.") };
    const char *limit = typed(call, "limit", SF_ALL_LIMITS), *key = typed(call, "key", "");
    SF_AUTH_TRY(sf_auth_begin(call));
    sf_error error;
    sf_status status =
        sf_ban_add(&call->task, limit, key, typed(call, "duration", USUAL_BAN), &error);

    /* The list has the key in its usual spelling, whichever was typed. */
    const sf_rows *bans = sf_ban_list(&call->task, limit);
    for (size_t i = 0; status == SF_OK && i < sf_rows_count(bans); i++)
        if (hits_caller(call, sf_rows_text(bans, i, "key")))
            return sf_auth_refuse_with(&own);
    return finish(call, status, &error,
                  status == SF_OK ? SF_AUTH_DONE : why_not(call, status, limit, key), "ban-added",
                  sf_arena_printf(call->task.arena, "%s %s", limit, key));
}

/* `login` counts by address and name. No store lists its keys, so the audit log gives the names. */
static sf_status reset(const sf_task *task, const char *limit, const char *key, sf_error *error)
{
    sf_status status = sf_limit_reset(task, limit, key, error);
    if (strcmp(limit, sf_auth_login_limit.keyPrefix) != 0)
        return status;
    const sf_rows *tried = sf_db_query(task->db, SQL_LIST_NAMES_TRIED_FROM, key);
    for (size_t i = 0; status == SF_OK && i < sf_rows_count(tried); i++)
        status = sf_limit_reset(
            task, limit, sf_auth_compound_key(task->arena, key, sf_rows_text(tried, i, "email")),
            error);
    return status;
}

static sf_auth_result free_client(sf_auth_call *call)
{
    const char *limit = typed(call, "limit", SF_ALL_LIMITS), *key = typed(call, "key", "");
    SF_AUTH_TRY(sf_auth_begin(call));
    sf_error error;
    sf_status status = sf_ban_lift(&call->task, limit, key, &error);

    /* A range, or a limit that the app has dropped, has a ban to lift and no count. */
    if (strcmp(limit, SF_ALL_LIMITS) != 0 && status == SF_OK)
        (void)reset(&call->task, limit, key, NULL);
    else if (strcmp(limit, SF_ALL_LIMITS) != 0 && status == SF_NOT_FOUND)
        status = reset(&call->task, limit, key, &error);
    return finish(call, status, &error,
                  sf_auth_blame("key", SF_MSG("This client has no such ban or count.")),
                  "client-freed", sf_arena_printf(call->task.arena, "%s %s", limit, key));
}

static const sf_auth_flow list_flow = {
    SF_AUTH_API("GET", "/api/admin/limits/bans"),
    .summary = "List the bans in force",
    SF_ADMIN_READS,
    .run = list,
    .results =
        SF_FIELDS({ "bans", SF_OBJECT, .required = true, .many = true,
                    .fields = SF_FIELDS({ "limit", .required = true }, { "key", .required = true },
                                        { "endsAt", SF_INTEGER, .required = true }) }),
    .page = { "/admin/limits", "admin/limits.html", .draw = draw },
};

static const sf_auth_flow ban_flow = {
    SF_AUTH_API("POST", "/api/admin/limits/ban"),
    .summary = "Ban a client, by default from every limit and for a day",
    SF_ADMIN_CHANGES,
    .fields = SF_FIELDS(CLIENT, { .name = "duration", .max = 40 }),
    .run = ban,
    .page = { "/admin/limits/ban", "admin/limits.html", draw, .notice = "banned",
              .answer = answer },
};

static const sf_auth_flow free_flow = {
    SF_AUTH_API("POST", "/api/admin/limits/free"),
    .summary = "Lift a client's ban, and forget its count under a limit",
    SF_ADMIN_CHANGES,
    .fields = SF_FIELDS(CLIENT),
    .run = free_client,
    .page = { "/admin/limits/free", "admin/limits.html", draw, .notice = "freed",
              .answer = answer },
};

const sf_auth_flow *const sf_admin_ban_flows[] = { &list_flow, &ban_flow, &free_flow, NULL };
