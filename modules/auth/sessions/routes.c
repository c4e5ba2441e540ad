#include "sessions/sessions.h"
#include "sessions/sign_in.h"

static sf_response *log_out(sf_request *req)
{
    sf_auth_logout(req);
    sf_auth_forget_session_cookie(req);
    return sf_auth_reply_ok(req, SF_AUTH_DONE);
}

const sf_route sf_auth_logout_route = {
    SF_POST("/api/logout", log_out),
    .summary = "End this session",
    .requireAuth = true,
    SF_AUTH_SIGNS_OUT,
    .failure = SF_AUTH_STILL_SIGNED_IN,
};

static sf_response *list_sessions(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    return sf_reply(req, 200, SF_JSON("sessions", sf_auth_list_sessions(req, &session)));
}

const sf_route sf_auth_sessions_route = {
    SF_GET("/api/sessions", list_sessions),
    .summary = "List your sessions",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *revoke_session(sf_request *req)
{
    bool own;
    sf_auth_result result = sf_auth_revoke_session(req, sf_request_field(req, "id"), &own);
    if (own)
        sf_auth_forget_session_cookie(req);
    return sf_auth_reply_ok(req, result);
}

const sf_route sf_auth_revoke_route = {
    SF_DELETE("/api/sessions/:id", revoke_session),
    .summary = "End one of your sessions",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *revoke_others(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_revoke_other_sessions(req));
}

const sf_route sf_auth_revoke_others_route = {
    SF_DELETE("/api/sessions", revoke_others),
    .summary = "End all of your sessions but this one",
    SF_AUTH_MANAGES_ACCOUNT,
};
