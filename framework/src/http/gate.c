#include "http/gate.h"

#include "base/clock.h"
#include "http/response.h"
#include "limit/in_flight.h"
#include "limit/service.h"

#include <sf/crypto.h>

bool sf_gate_is_exempt(sf_request *req, bool opt_in)
{
    if (!opt_in && !req->site->limits_opt_in)
        return false;
    const char *header = sf_request_header(req, "x-om-test-rate-limit");
    return !header || strcasecmp(header, "on") != 0;
}

bool sf_limit_has_numbers(const sf_limit *limit)
{
    return limit->points || limit->duration || limit->blockDuration || limit->limit ||
           limit->window || limit->inFlight;
}

/* Fills in what a chosen limit leaves unset. One with a prefix of its own has its own numbers. */
static void inherit(sf_limit *chosen, const sf_limit *usual)
{
    if (!chosen->key && !chosen->by) {
        chosen->key = usual->key;
        chosen->by = usual->by;
    }
    if (!chosen->cost && !chosen->costOf) {
        chosen->cost = usual->cost;
        chosen->costOf = usual->costOf;
    }
    if (!usual->keyPrefix ||
        (chosen->keyPrefix && strcmp(chosen->keyPrefix, usual->keyPrefix) != 0))
        return;
    chosen->keyPrefix = usual->keyPrefix;
    chosen->logOnly |= usual->logOnly;
    if (!chosen->onStoreError)
        chosen->onStoreError = usual->onStoreError;
    if (chosen->limit && !chosen->window)
        chosen->window = usual->window;
    if (chosen->points && !chosen->duration)
        chosen->duration = usual->duration;
    if (chosen->points && !chosen->blockDuration)
        chosen->blockDuration = usual->blockDuration;
}

/* Gives `limit` itself, or `room` filled with the one that it chooses, or NULL for no limit. */
static const sf_limit *limit_in_force(sf_request *req, const sf_limit *limit, sf_limit *room)
{
    if (!limit->choose)
        return limit;
    const sf_limit *chosen = limit->choose(req);
    if (!chosen)
        return sf_limit_has_numbers(limit) ? limit : NULL;
    *room = *chosen;
    inherit(room, limit);
    return room;
}

static sf_limiter *limiter_of(sf_request *req, const sf_limit *limit)
{
    sf_error error;
    sf_limiter *limiter = sf_limiter_with(req->site->limits, limit, req->arena, &error);
    if (!limiter)
        sf_request_mistake(req, "%s", error.message);
    return limiter;
}

/* An event stream was counted when it opened, so checking it again costs its user nothing. */
static sf_limiter *for_this_client(sf_request *req, const sf_gate_layer *layer, sf_limiter *limiter)
{
    bool exempt = req->in->recheck || sf_gate_is_exempt(req, layer->optIn) ||
                  (!layer->allowlistToo && sf_request_identify(req)->allowlisted);
    if (exempt)
        return sf_limiter_unlimited(req->site->limits);
    /* A ban of the client holds whatever key the limit counts by. */
    const sf_client *client = sf_request_identify(req);
    return client->allowlisted ? limiter
                               : sf_limiter_for_client(limiter, req->arena, client->key,
                                                       req->user ? req->user->id : NULL);
}

const char *sf_function_key(sf_arena *arena, const char *key)
{
    const char *digest = sf_sha256(arena, key, strlen(key));
    return digest ? sf_arena_printf(arena, "key:%s", digest) : NULL;
}

static const char *key_of(sf_request *req, const sf_limit *limit)
{
    const char *own = limit->key ? limit->key(req) : NULL;
    if (own)
        return sf_function_key(req->arena, own);
    const sf_user *user = limit->by == SF_BY_USER ? sf_request_user(req) : NULL;
    return user ? user->id : sf_request_client(req);
}

/* False if the handler's route lists the limits that it spends, and this is not one of them. */
static bool note_listed(sf_request *req, const sf_limit *limit)
{
    const char *const *listed = req->route->handlerLimits;
    if (!listed || !req->gate.in_handler || req->in_shared_code || !limit->keyPrefix)
        return true;
    while (*listed && strcmp(*listed, limit->keyPrefix) != 0)
        listed++;
    req->gate.met_listed |= *listed != NULL;
    return *listed != NULL;
}

sf_limiter *sf_request_limiter(sf_request *req, const sf_limit *limit)
{
    sf_limit room;
    if (limit) {
        note_listed(req, limit);
        if (!(limit = limit_in_force(req, limit, &room)))
            return sf_limiter_unlimited(req->site->limits);
    }
    sf_limiter *limiter = limiter_of(req, limit);
    return limiter ? for_this_client(req, &(sf_gate_layer){ 0 }, limiter) : NULL;
}

const char *sf_request_limit_key(sf_request *req, const sf_limit *limit)
{
    sf_limit room;
    const sf_limit *chosen = limit ? limit_in_force(req, limit, &room) : NULL;
    return limit ? key_of(req, chosen ? chosen : limit) : NULL;
}

sf_counter *sf_gate_append(sf_request *req)
{
    sf_gate *gate = &req->gate;
    sf_counter *counter = sf_arena_alloc(req->arena, sizeof *counter);
    if (counter)
        gate->last = *(gate->last ? &gate->last->next : &gate->first) = counter;
    return counter;
}

/* NULL if the request has no such limit, or has failed. */
static sf_counter *add(sf_request *req, sf_gate_layer layer, sf_limiter *limiter)
{
    sf_limit room;
    const sf_limit *usual = layer.limit;
    if (usual && !(layer.limit = limit_in_force(req, usual, &room))) {
        req->gate.chose_none = true;
        return NULL;
    }
    if (!limiter || layer.limit != usual)
        limiter = limiter_of(req, layer.limit);
    if (!limiter || !layer.limit)
        return NULL;
    /* The key is needed again at the end of the request, and the caller's may be gone by then. */
    const char *key = layer.key ? sf_arena_copy(req->arena, layer.key, strlen(layer.key))
                                : key_of(req, layer.limit);
    sf_counter *counter = sf_gate_append(req);
    if (counter)
        *counter = (sf_counter){
            .limiter = for_this_client(req, &layer, limiter),
            .prefix = sf_limiter_policy(limiter)->prefix,
            .key = key,
            .cost = layer.limit->cost ? layer.limit->cost : 1,
            .cost_of = layer.limit->costOf,
            .weighted = layer.limit->cost > 1 || layer.limit->costOf,
            .shown = layer.shown && !layer.silent,
            .waits = !layer.silent,
        };
    return counter;
}

static bool is_cap(const sf_counter *counter)
{
    return sf_limiter_policy(counter->limiter)->in_flight;
}

static int64_t now_of(const sf_request *req)
{
    return sf_clock_monotonic(req->site->options.clock);
}

static bool record(sf_counter *counter, sf_decision decision)
{
    counter->decision = decision;
    counter->decided = true;
    return decision.allowed;
}

void sf_counter_read(sf_counter *counter)
{
    if (!is_cap(counter))
        record(counter, sf_limiter_fits(counter->limiter, counter->key, counter->cost));
}

static void leave_places(void *places)
{
    sf_places_leave(places);
}

/* The arena outlasts the response, however that ends. An event stream takes the places over. */
static sf_decision enter(sf_request *req, const sf_counter *counter)
{
    return sf_arena_defer(req->arena, leave_places, &req->answer->places)
               ? sf_limiter_enter(counter->limiter, counter->key, &req->answer->places)
               : (sf_decision){ .status = SF_NO_MEMORY };
}

/*
 * A cost is spent whole or not at all. One that goes past a fixed window starts its block, as a
 * single point does, unless the key is blocked or overdrawn already.
 */
static sf_decision spend_points(const sf_counter *counter)
{
    if (!counter->weighted)
        return sf_limiter_consume(counter->limiter, counter->key);
    sf_decision decision = sf_limiter_take(counter->limiter, counter->key, counter->cost);
    int64_t block_ms = sf_limiter_policy(counter->limiter)->block_ms;
    bool blocks = block_ms && decision.status == SF_OK && !decision.allowed && !decision.banned &&
                  !decision.neverFits && decision.used + decision.remaining == decision.limit;
    return blocks ? sf_limiter_block(counter->limiter, counter->key, (block_ms + 999) / 1000)
                  : decision;
}

static bool take(sf_request *req, sf_counter *counter)
{
    counter->pending = false;
    if (is_cap(counter))
        return record(counter, enter(req, counter));
    if (!record(counter, spend_points(counter)))
        return false;
    counter->counted = true;
    counter->insured = counter->decision.insured;
    counter->spent = counter->cost;
    counter->kept = counter->keeps ? counter->cost : 0;
    counter->window_ends = sf_limiter_policy(counter->limiter)->smooth
                               ? INT64_MAX
                               : now_of(req) + counter->decision.waitMs;
    return true;
}

/*
 * Charges or gives back the difference. Points of a window that has ended are gone with it, and
 * giving them back would take them off the count of the next.
 */
static void settle(sf_request *req, sf_counter *counter, int64_t cost)
{
    int64_t more = (cost > counter->kept ? cost : counter->kept) - counter->spent;
    if (!counter->counted || !more || (more < 0 && now_of(req) >= counter->window_ends))
        return;
    if (more > 0) {
        record(counter, sf_limiter_charge(counter->limiter, counter->key, more));
        counter->insured |= counter->decision.insured;
    } else if (counter->insured) {
        record(counter, sf_limiter_reward_insured(counter->limiter, counter->key, -more));
    } else {
        record(counter, sf_limiter_reward(counter->limiter, counter->key, -more));
    }
    if (counter->decision.status == SF_OK)
        counter->spent += more;
}

static void give_back(sf_request *req, bool route_only)
{
    sf_gate *gate = &req->gate;
    gate->pending = gate->unpriced = false;
    for (sf_counter *each = gate->first; each; each = sf_gate_next(gate, each)) {
        each->pending = false;
        if (each->of_route || !route_only)
            settle(req, each, 0);
    }
}

void sf_gate_give_back(sf_request *req)
{
    give_back(req, false);
}

void sf_gate_keep(sf_request *req)
{
    for (sf_counter *each = req->gate.first; each; each = sf_gate_next(&req->gate, each)) {
        each->kept = each->spent;
        each->keeps = each->pending;
    }
}

sf_decision sf_request_set_cost(sf_request *req, const char *key_prefix, int64_t cost)
{
    sf_gate *gate = &req->gate;
    if (!key_prefix || cost < 0) {
        sf_request_mistake(req, "a request's cost needs a key prefix, and cannot be negative");
        return (sf_decision){ .status = SF_INVALID };
    }
    const sf_counter *found = NULL;
    for (sf_counter *each = gate->first; each; each = sf_gate_next(gate, each)) {
        if (!each->prefix || strcmp(each->prefix, key_prefix) != 0 || is_cap(each))
            continue;
        if (each->pending) {
            each->cost = cost;
            each->weighted = true;
            each->cost_of = NULL;
            each->decided = false;
        }
        settle(req, each, cost);
        found = each;
    }
    if (found && found->decided)
        return found->decision;
    /* A hook also runs for a request that was refused before it met the limit. */
    if (!found && req->handled && !gate->chose_none)
        sf_request_mistake(req, "the request has spent no limit with the prefix \"%.80s\"",
                           key_prefix);
    return (sf_decision){ .allowed = true };
}

static void price(sf_request *req, sf_counter *counter)
{
    if (!counter->cost_of)
        return;
    counter->cost = counter->cost_of(req);
    counter->cost_of = NULL;
    counter->decided = false;
    if (counter->cost < 0) {
        sf_request_mistake(req, "the cost function of the limit \"%s\" gave a negative cost",
                           counter->prefix);
        counter->cost = 1;
    }
}

void sf_gate_price(sf_request *req)
{
    req->gate.unpriced = false;
    for (sf_counter *each = req->gate.first; each; each = sf_gate_next(&req->gate, each))
        if (each->pending)
            price(req, each);
}

void sf_gate_meet(sf_request *req, const sf_limit *limit, sf_limiter *limiter, bool to_spend)
{
    sf_counter *counter = add(req, (sf_gate_layer){ .limit = limit, .shown = true }, limiter);
    if (!counter)
        return;
    counter->of_route = true;
    counter->pending = to_spend;
    req->gate.pending |= counter->pending;
    req->gate.unpriced |= counter->pending && counter->cost_of;
}

/*
 * A limit whose cost is not known yet cannot tell its wait, so it is read later. An upload is the
 * exception: a client with nothing left must not fill the disk first.
 */
static bool needs_reading(const sf_request *req, const sf_counter *counter, bool spend)
{
    return counter->pending && !counter->decided && !is_cap(counter) &&
           (spend || !counter->cost_of || req->route->upload.max);
}

/*
 * A limit that a read finds full is asked to spend all the same, since that starts its block and
 * counts its refusal. The last limit to check needs no read, so a route with one limit makes none.
 */
static sf_counter *find_refuser(sf_request *req, bool spend)
{
    const sf_gate *gate = &req->gate;
    size_t unchecked = 0;
    for (sf_counter *each = gate->first; each; each = sf_gate_next(gate, each))
        unchecked += needs_reading(req, each, spend) || (each->pending && is_cap(each));

    for (sf_counter *each = gate->first; each; each = sf_gate_next(gate, each)) {
        if (!needs_reading(req, each, spend))
            continue;
        if (--unchecked || !spend)
            sf_counter_read(each);
        if (!(each->decided && each->decision.allowed) && !take(req, each))
            return each;
    }
    for (sf_counter *each = gate->first; each; each = sf_gate_next(gate, each))
        if (each->pending && is_cap(each) && !take(req, each))
            return each;
    for (sf_counter *each = gate->first; each && spend; each = sf_gate_next(gate, each))
        if (each->pending && !take(req, each))
            return each;
    return NULL;
}

bool sf_gate_pass(sf_request *req, bool spend)
{
    sf_gate *gate = &req->gate;
    if (!gate->pending)
        return true;
    gate->refuser = find_refuser(req, spend);
    gate->pending = !spend;
    if (gate->refuser)
        give_back(req, true);
    return !gate->refuser;
}

static sf_counter *add_layer(sf_request *req, sf_gate_layer layer)
{
    sf_counter *counter = add(req, layer, NULL);
    if (counter)
        price(req, counter);
    return counter;
}

void sf_gate_watch(sf_request *req, sf_gate_layer layer)
{
    add_layer(req, layer);
}

bool sf_gate_spend(sf_request *req, sf_gate_layer layer)
{
    sf_gate *gate = &req->gate;
    if (layer.limit && !note_listed(req, layer.limit))
        sf_request_mistake(req, "the handler spends the limit \"%s\", which .handlerLimits lacks",
                           layer.limit->keyPrefix);
    sf_counter *counter = add_layer(req, layer);
    if (gate->refuser)
        return false;
    if (!counter && !sf_request_failed(req))
        return true;
    if (counter && take(req, counter))
        return true;
    if (!layer.silent) {
        /* A limit that could not be counted lets nobody through. */
        static const sf_counter failure = { .decision.status = SF_INVALID };
        gate->refuser = counter ? counter : &failure;
    }
    return false;
}

bool sf_gate_excuse(sf_request *req)
{
    if (!req->gate.refuser || req->gate.refuser->decision.status != SF_OK ||
        req->gate.refuser->decision.banned)
        return false;
    req->gate.refuser = NULL;
    for (sf_counter *each = req->gate.first; each; each = sf_gate_next(&req->gate, each)) {
        each->waits = false;
        each->shown &= each->counted;
    }
    return true;
}

static int64_t wait_of(const sf_decision *decision)
{
    if (decision->allowed || decision->status != SF_OK)
        return 0;
    return decision->neverFits ? INT64_MAX : decision->waitMs;
}

sf_decision sf_gate_decide(sf_request *req, const sf_limiter **limiter)
{
    sf_gate *gate = &req->gate;
    const sf_counter *first = gate->refuser;
    const sf_counter *longest = first;
    gate->refuser = NULL;
    *limiter = NULL;
    if (!first)
        return (sf_decision){ .allowed = true };

    /* A layer that allowed may have just given its last point, so those are read too. */
    for (sf_counter *each = gate->first; each && first->decision.status == SF_OK;
         each = sf_gate_next(gate, each)) {
        if (each == first || !each->waits || is_cap(each))
            continue;
        if (!each->decided || each->counted)
            sf_counter_read(each);
        if (wait_of(&each->decision) > wait_of(&longest->decision))
            longest = each;
    }
    *limiter = longest->limiter;
    return longest->decision;
}
