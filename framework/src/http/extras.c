/* The app's code around a handler: middleware, data for later steps, and hooks for afterwards. */
#include "http/extras.h"

#include "http/request.h"

struct sf_slot_value {
    struct sf_slot_value *next;
    const sf_slot *slot;
    void *value;
};

struct sf_after {
    struct sf_after *next;
    sf_after_hook *hook;
};

void sf_request_put(sf_request *req, const sf_slot *slot, const void *value)
{
    if (!slot->size) {
        sf_mistake(req->arena, "a slot has no size; define it with SF_SLOT");
        return;
    }
    struct sf_slot_value *added = sf_arena_alloc(req->arena, sizeof *added);
    void *copy = value ? sf_arena_alloc(req->arena, slot->size) : NULL;
    if (!added)
        return;
    if (copy)
        memcpy(copy, value, slot->size);
    *added = (struct sf_slot_value){ req->extras.values, slot, copy };
    req->extras.values = added;
}

void *sf_request_get(sf_request *req, const sf_slot *slot)
{
    const struct sf_slot_value *each = req->extras.values;
    while (each && each->slot != slot)
        each = each->next;
    return each ? each->value : NULL;
}

sf_response *sf_extras_run_middleware(sf_request *req)
{
    sf_response *answer = NULL;
    for (const sf_middleware *const *each = req->middleware;
         *each && !answer && !sf_request_failed(req); each++) {
        req->in_shared_code = (*each)->global;
        answer = (*each)->run ? (*each)->run(req) : NULL;
    }
    req->in_shared_code = false;
    return answer;
}

void sf_request_after(sf_request *req, sf_after_hook *hook)
{
    struct sf_after **end = &req->extras.hooks;
    while (*end)
        end = &(*end)->next;
    *end = sf_arena_alloc(req->arena, sizeof **end);
    if (*end)
        (*end)->hook = hook;
}

/* A hook starts clean, since a request that failed is the one most worth recording. */
static sf_status run_hook(sf_request *req, sf_after_hook *hook, sf_outcome outcome, sf_error *error)
{
    req->scope.mistake = NULL;
    req->db = NULL;
    sf_db *db = sf_request_db(req);
    sf_status status = sf_db_status(db, error);
    if (status != SF_OK)
        return status;

    sf_fail(error, SF_FAILED, "it gave no reason");
    status = hook(req, outcome, error);
    sf_request_end_transaction(req, status == SF_OK);
    return sf_db_status(db, error) != SF_OK ? error->status : status;
}

void sf_extras_run_hooks(sf_request *req, sf_outcome outcome)
{
    /* What is left on the connection belongs to the transport. */
    if (!req->intake.ended) {
        req->intake.ended = true;
        req->intake.fault = req->in->body_size ? SF_FAULT(BODY_INCOMPLETE) : SF_FAULT(NONE);
    }

    sf_scope *outer = sf_scope_enter(&req->scope);
    sf_request_end_transaction(req, false);
    for (const struct sf_after *each = req->extras.hooks; each; each = each->next) {
        sf_error error;
        /* A mistake is logged when it is made. */
        if (run_hook(req, each->hook, outcome, &error) != SF_OK && !req->scope.mistake)
            sf_request_log(req, SF_LOG_ERROR, "%s %s: a hook after the response failed: %s",
                           req->in->method, req->in->path, error.message);
    }
    sf_scope_enter(outer);
}
