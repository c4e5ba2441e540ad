#include "result.h"

#include "throttle/turns.h"

const sf_auth_fault sf_auth_bad_input = {
    422, NULL, SF_MSG("Something in this address or form is not valid.")
};
const sf_auth_fault sf_auth_unavailable = { .status = 503 };
const sf_auth_fault sf_auth_limited = { .status = 429 };
static const sf_auth_fault bad_field = { .status = 422 };

sf_auth_result sf_auth_refuse(const sf_auth_fault *fault)
{
    return (sf_auth_result){ .fault = fault };
}

sf_auth_result sf_auth_undo(sf_db *db, const sf_auth_fault *fault)
{
    sf_db_rollback(db);
    return sf_auth_refuse(fault);
}

sf_auth_result sf_auth_blame(const char *field, const char *sentence)
{
    return (sf_auth_result){ .fault = &bad_field, .field = field, .sentence = sentence };
}

sf_auth_result sf_auth_commit(sf_db *db)
{
    return sf_db_commit(db) == SF_OK ? SF_AUTH_DONE : sf_auth_refuse(&sf_auth_unavailable);
}

/* A failed database turns some of these into a 500, which costs no point either. */
static sf_response *unavailable(sf_request *req)
{
    sf_gate_give_back(req);
    sf_response *response = sf_reply_unavailable(req);
    json_t *work = sf_auth_work_offered(req);
    return work ? sf_reply_error_with(req, response, SF_JSON("work", work)) : response;
}

sf_response *sf_auth_refusal(sf_request *req, sf_auth_result result)
{
    const sf_auth_fault *fault = result.fault;
    if (!fault)
        return NULL;
    if (fault == &sf_auth_limited)
        return sf_request_refusal(req, result.limiter, result.decision);
    if (fault == &sf_auth_unavailable)
        return unavailable(req);
    if (fault == &bad_field)
        return sf_reply_invalid(req, result.field, result.sentence);
    sf_response *verdict = fault == &sf_auth_bad_input ? sf_request_validate(req) : NULL;
    return verdict ? verdict : sf_reply_error(req, fault->status, fault->code, fault->sentence);
}

sf_response *sf_auth_reply_ok(sf_request *req, sf_auth_result result)
{
    return result.fault ? sf_auth_refusal(req, result) : sf_reply(req, 200, SF_JSON("ok", true));
}
