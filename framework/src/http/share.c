#include "http/share.h"

#include "base/arena.h"

/* FNV-1a. It starts from the budget's address, so nobody outside knows which names collide. */
static uint64_t number_of(const sf_budget *budget, char kind, const char *name)
{
    uint64_t hash = (uintptr_t)budget ^ (uint64_t)kind << 56;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return hash;
}

void sf_share_open(sf_request *req, sf_budget *budget)
{
    sf_arena_charge_to(req->arena, budget, number_of(budget, 'a', sf_request_client(req)));
    sf_arena_set_refusable(req->arena, true);
}

uint64_t sf_share_settle(sf_request *req)
{
    sf_charge *charge = sf_arena_charge(req->arena);
    if (req->user)
        sf_charge_set_client(charge, number_of(charge->budget, 'u', req->user->id));
    return charge->client;
}

bool sf_share_commit(sf_request *req)
{
    if (sf_method_is_safe(req->in->method))
        return true;
    sf_arena_set_refusable(req->arena, false);
    sf_charge *charge = sf_arena_charge(req->arena);
    if (!sf_charge_must_yield(charge))
        return true;
    charge->budget->refusals++;
    sf_arena_refuse(req->arena, SF_MEMORY);
    return false;
}

void sf_share_close(sf_request *req)
{
    sf_arena_set_refusable(req->arena, false);
}

bool sf_share_was_refused(sf_request *req)
{
    static const char *const names[SF_RESOURCES] = {
        [SF_MEMORY] = "memory (SF_MAX_BUFFERED_MB)",
        [SF_FILES] = "open files (ulimit -n)",
        [SF_WORKERS] = "CivetWeb's workers (SF_THREADS)",
    };
    sf_resource resource;
    if (!sf_arena_forgive_refusal(req->arena, &resource))
        return false;
    if (sf_request_may_log_failure(req))
        sf_request_log(req, SF_LOG_WARN, "%s %s: the client would have more than its share of %s",
                       req->in->method, req->in->path, names[resource]);
    return true;
}
