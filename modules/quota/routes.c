/* The quota that a route declares: the dispatcher calls these functions around its handler. */
#include "state.h"

#include <inttypes.h>
#include <sf/gate.h>

enum { RESERVED_WAIT_MS = 1000 };

/* What a request owes. A producer cannot fill a slot, so this is changed in place. */
typedef struct charge {
    sf_reservation *reservation; /* NULL once the cost has been billed */
    int64_t price;               /* what a success costs unless it is settled; -1 for none */
    int64_t cost;                /* -1 until it is settled */
    const sf_arena *arena;       /* the request's; once the head is sent, a producer has another */
} charge;

static const sf_slot charge_slot = SF_SLOT(charge);

static sf_status check(const sf_app *app, const sf_route *route, sf_error *error)
{
    const sf_route_quota *declared = &route->quota;
    if (!sf_quota_kind_of(app, declared->quota))
        return sf_fail(error, SF_INVALID, "no module lists the quota \"%s\" in its .quotas",
                       declared->quota->name ? declared->quota->name : "");
    if (!declared->key && !route->requireAuth && !route->requireFeatures)
        return sf_fail(error, SF_INVALID,
                       "a quota needs a function in .key, or requireAuth to count by user");
    if (declared->cost && declared->reserve)
        return sf_fail(error, SF_INVALID, "a quota has .cost or .reserve, and not both");
    if (declared->cost < 0 || declared->cost > SF_QUOTA_MAX)
        return sf_fail(error, SF_INVALID, "a quota's .cost is from 1 to 10^15");
    return SF_OK;
}

static const char *describe(sf_arena *arena, const sf_route *route)
{
    static const char *const periods[] = {
        [SF_DAILY] = "day", [SF_WEEKLY] = "week", [SF_MONTHLY] = "month"
    };
    const sf_route_quota *declared = &route->quota;
    const sf_quota *quota = declared->quota;
    sf_buffer text = { .arena = arena };
    sf_buffer_printf(&text, "quota %s: ", quota->name);
    if (quota->limitOf || quota->limit == SF_QUOTA_UNLIMITED)
        sf_buffer_printf(&text, "%s", quota->limitOf ? "the key's limit" : "unlimited");
    else
        sf_buffer_printf(&text, "%" PRId64, quota->limit);
    sf_buffer_printf(&text, " per %s (%s) by %s", periods[quota->period],
                     quota->zone ? quota->zone : "UTC", declared->key ? "key" : "user");
    if (declared->reserve)
        sf_buffer_printf(&text, ", reserves an estimate");
    else if (declared->cost > 1)
        sf_buffer_printf(&text, ", costs %" PRId64, declared->cost);
    return sf_buffer_text(&text);
}

static sf_meter_refusal refuse(sf_request *req, const sf_quota_ask *ask,
                               const sf_quota_usage *usage)
{
    /* Estimates tend to be high, so a client must not be sent away for a month over them. */
    bool for_now = sf_quota_fits(ask->estimate, usage->limit - usage->used);
    int64_t wait_ms = for_now ? RESERVED_WAIT_MS : usage->endsAt - sf_app_now(sf_request_app(req));
    sf_response *error =
        for_now
            ? sf_reply_error(
                  req, 429, "quota_reserved",
                  SF_MSG(
                      "The rest of your quota is held by requests that are still running. Please wait for them to finish."))
            : sf_reply_error(req, 429, "quota_exceeded",
                             SF_MSG("Not enough of your quota is left for this period."));
    const char *name = ask->kind->quota->name;
    sf_gate_give_back(req);
    return (sf_meter_refusal){
        .response =
            sf_reply_error_with(req, error, SF_JSON("quota", name, "remaining", usage->remaining)),
        .name = name,
        .decision = { .found = true,
                      .remaining = usage->remaining,
                      .waitMs = wait_ms,
                      .refillMs = wait_ms,
                      .limit = usage->limit,
                      .windowMs = usage->endsAt - usage->startsAt,
                      .enforced = true },
    };
}

static sf_meter_refusal reserve(sf_request *req, const sf_route *route)
{
    const sf_route_quota *declared = &route->quota;
    const sf_task task = sf_request_task(req);
    int64_t price = declared->cost ? declared->cost : 1;
    sf_quota_ask ask = {
        .key = declared->key ? declared->key(req) : sf_request_user(req)->id,
        .estimate = declared->reserve ? declared->reserve(req) : price,
        .enforced = !sf_quotas_of(task.app)->refuses_nobody && !sf_gate_is_exempt(req, false),
        .shares_commit = sf_quotas_of(task.app)->batches,
    };
    if (sf_db_in_transaction(task.db))
        sf_mistake(task.arena, "a transaction was left open before the route's quota");
    /* After a failure the key may well be missing, and that failure is the one to report. */
    if (sf_db_status(task.db, NULL) == SF_OK)
        ask.kind = sf_quota_expect(&task, declared->quota, ask.key);
    if (!ask.kind)
        return (sf_meter_refusal){ 0 };

    sf_quota_usage usage;
    sf_reservation *reservation = sf_reservation_make(&task, &ask, &usage);
    if (reservation)
        sf_request_put(req, &charge_slot,
                       &(charge){ reservation, declared->reserve ? -1 : price, -1, task.arena });
    return reservation || sf_db_status(task.db, NULL) != SF_OK ? (sf_meter_refusal){ 0 }
                                                               : refuse(req, &ask, &usage);
}

/* Until its head is sent a request may yet fail, so only a stream's figure outlives the process. */
static void note_cost(charge *owed, int64_t cost, bool streaming)
{
    owed->cost = cost;
    if (streaming)
        sf_reservation_note_served(owed->reservation, cost);
}

void sf_request_settle(sf_request *req, int64_t cost)
{
    sf_arena *arena = sf_request_arena(req);
    charge *owed = sf_request_get(req, &charge_slot);
    if (!owed)
        sf_mistake(arena, "sf_request_settle needs a route with a .quota that has been reserved");
    else if (!owed->reservation && owed->cost >= 0 && owed->cost != cost)
        sf_mistake(arena, "sf_request_settle gave %" PRId64 " after %" PRId64 " had been billed",
                   cost, owed->cost);
    else if (owed->reservation && sf_quota_expect_cost(arena, cost))
        note_cost(owed, cost, arena != owed->arena);
}

static void end(sf_request *req, sf_outcome outcome, bool last)
{
    charge *owed = sf_request_get(req, &charge_slot);
    if (!owed || !owed->reservation)
        return;
    if (outcome.status >= 400)
        owed->cost = -1;
    else if (owed->cost < 0 && !outcome.cut)
        owed->cost = owed->price;
    /* A hook after the response may yet settle it. */
    if (owed->cost < 0 && outcome.status < 400 && !last)
        return;
    sf_reservation_close(owed->reservation, owed->cost > 0 ? owed->cost : 0);
    owed->reservation = NULL;
}

const sf_meter sf_quota_meter = { check, describe, reserve, end };
