/* The signed-in account: who it is, its sessions, its page, and signing in or out of it. */
#include "flows/flows.h"
#include "sessions/agents.h"
#include "totp/recovery_codes.h"

#include <string.h>

/* This is no flow, since it has no fields, limits or page, and many apps ask it on every view. */
static sf_response *show_user(sf_request *req)
{
    const sf_user *user = sf_request_user(req);
    return sf_reply(req, 200,
                    SF_JSON("id", user->id, sf_auth_name_field(sf_request_app(req)), user->email,
                            "features",
                            user->features ? user->features : (const char *const[]){ NULL }));
}

const sf_route sf_auth_me_route = {
    SF_GET("/api/me", show_user),
    .summary = "Show the signed-in user",
    .requireAuth = true,
    .replyFields =
        SF_FIELDS({ "id", .required = true }, { "email", .nullable = true },
                  { "username", .nullable = true }, { "features", .required = true, .many = true }),
};

static sf_auth_result log_out(sf_auth_call *call)
{
    sf_auth_logout(call->req);
    call->session = NULL;
    call->outcome.signedOut = true;
    return SF_AUTH_DONE;
}

const sf_auth_flow sf_auth_logout_flow = {
    SF_AUTH_API("POST", "/api/logout"),
    .summary = "End this session",
    .guard = SF_AUTH_SESSION,
    .enrols = true,
    .run = log_out,
    .failure = SF_AUTH_STILL_SIGNED_IN,
};

/* This page is no flow, since someone whose session has run out should not sign in to sign out. */
static sf_response *show_logout(sf_request *req)
{
    sf_auth_call call = { sf_request_task(req), req,
                          .next = sf_auth_local_path(sf_request_field(req, "next")) };
    if (strcmp(sf_request_method(req), "POST") == 0) {
        log_out(&call);
        sf_auth_set_cookie(req, &call.outcome);
    } else if (sf_request_user(req)) {
        sf_auth_give(&call, SF_JSON("accountName", sf_request_user(req)->email));
        return sf_auth_show(&call, 200, "auth/logout.html");
    }
    return sf_auth_go(&call, sf_auth_address(&call, "/login"), "signedOut");
}

/* Following a link signs nobody out, since any site can link here. */
const sf_route sf_auth_logout_page = {
    SF_GET("/logout", show_logout),
    .authorize = { sf_auth_sessions_only, "session" },
    .page = true,
    .fields = SF_FIELDS({ .name = "next", .in = SF_QUERY }),
};

const sf_route sf_auth_logout_submit = {
    SF_POST("/logout", show_logout),
    .authorize = { sf_auth_sessions_only, "session" },
    .page = true,
    .fields = SF_FIELDS({ .name = "next", .in = SF_QUERY }),
    .failure = SF_AUTH_STILL_SIGNED_IN,
};

static sf_auth_result list_sessions(sf_auth_call *call)
{
    return sf_auth_give(call, SF_JSON("sessions", sf_auth_list_sessions(call)));
}

const sf_auth_flow sf_auth_sessions_flow = {
    SF_AUTH_API("GET", "/api/sessions"),
    .summary = "List your sessions",
    .guard = SF_AUTH_SESSION,
    .run = list_sessions,
    .results = SF_FIELDS(
        { "sessions", SF_OBJECT, .required = true, .many = true,
          .fields = SF_FIELDS(
              { "id", .required = true }, { "current", SF_BOOLEAN, .required = true },
              { "createdAt", SF_INTEGER, .required = true },
              { "usedAt", SF_INTEGER, .required = true }, { "address", .required = true },
              { "agent", .required = true }, { "method", .required = true, .nullable = true },
              { "credentialName", .required = true, .nullable = true },
              { "secondFactor", .required = true, .nullable = true }) }),
};

/* Without an id, it ends all but the call's own. */
static sf_auth_result end_sessions(sf_auth_call *call, const char *id)
{
    SF_AUTH_TRY(sf_auth_begin(call));
    if (id)
        SF_AUTH_TRY(sf_auth_end_session(call, id));
    else
        sf_auth_end_other_sessions(call);
    if (!call->outcome.signedOut)
        sf_auth_run_secured_hooks(call);
    return SF_AUTH_DONE;
}

static sf_auth_result end_by_id(sf_auth_call *call)
{
    return end_sessions(call, sf_auth_value(call, "id"));
}

const sf_auth_flow sf_auth_end_session_flow = {
    SF_AUTH_API("DELETE", "/api/sessions/:id"),
    .summary = "End one of your sessions",
    .guard = SF_AUTH_SESSION,
    .fields = SF_FIELDS({ .name = "id", .required = true }),
    .run = end_by_id,
};

const sf_auth_flow sf_auth_end_sessions_flow = {
    SF_AUTH_API("DELETE", "/api/sessions"),
    .summary = "End all of your sessions but this one",
    .guard = SF_AUTH_SESSION,
    .run = end_by_id,
};

/* Names a User-Agent for its owner, such as "Firefox on Linux". `agent` may be NULL. */
static const char *device_name(sf_request *req, const char *agent)
{
    if (!agent || !*agent)
        return sf_translate(req, "Unknown device");
    sf_auth_agent named = sf_auth_agent_of(agent);
    if (!named.browser || !named.system)
        return agent;
    /* Translators: a browser and an operating system, as in "Firefox on Linux". */
    return sf_arena_printf(sf_request_arena(req), sf_translate(req, "%s on %s"), named.browser,
                           named.system);
}

/* A span of time needs no time zone, which the server does not know. */
static const char *last_active(sf_request *req, int64_t used_at)
{
    sf_arena *arena = sf_request_arena(req);
    long long minutes = (sf_app_now(sf_request_app(req)) - used_at) / 60000;
    long long hours = minutes / 60;
    long long days = hours / 24;
    if (days > 0)
        return sf_arena_printf(
            arena, sf_translate_plural(req, "Active %lld day ago", "Active %lld days ago", days),
            days);
    if (hours > 0)
        return sf_arena_printf(
            arena, sf_translate_plural(req, "Active %lld hour ago", "Active %lld hours ago", hours),
            hours);
    if (minutes > 0)
        return sf_arena_printf(
            arena,
            sf_translate_plural(req, "Active %lld minute ago", "Active %lld minutes ago", minutes),
            minutes);
    return sf_translate(req, "Active just now");
}

static const char *title_of(sf_request *req, const char *name)
{
    const sf_auth_method **each = sf_auth_state_of(sf_request_app(req))->methods;
    while (*each && strcmp((*each)->name, name) != 0)
        each++;
    if (*each && (*each)->title)
        return sf_translate(req, (*each)->title);
    return strcmp(name, sf_auth_recovery_code_method.name) == 0 ? sf_translate(req, "Recovery code")
                                                                : name;
}

/* How a session began, such as ["Passkey", "Work laptop"] or ["Password", "Code"]. */
static json_t *proofs_of(sf_request *req, const json_t *session)
{
    sf_arena *arena = sf_request_arena(req);
    const char *first = json_string_value(json_object_get(session, "method"));
    const char *second = json_string_value(json_object_get(session, "secondFactor"));
    const char *words[] = { first ? title_of(req, first) : NULL,
                            json_string_value(json_object_get(session, "credentialName")),
                            second ? title_of(req, second) : NULL };
    json_t *proofs = sf_json_keep(arena, json_array());
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (words[i])
            sf_json_push(arena, proofs, SF_DATA(words[i]));
    return proofs;
}

/* Adds what the account page says of a session. False if memory has run out. */
static bool describe(sf_request *req, json_t *session)
{
    const char *agent = json_string_value(json_object_get(session, "agent"));
    int64_t used_at = json_integer_value(json_object_get(session, "usedAt"));
    sf_arena *arena = sf_request_arena(req);
    json_t *words = sf_json_make(
        arena, SF_JSON("device", device_name(req, agent), "lastActive", last_active(req, used_at),
                       "proofs", proofs_of(req, session), "signedIn",
                       sf_auth_time_text(
                           arena, json_integer_value(json_object_get(session, "createdAt")))));
    return json_object_update(session, words) == 0;
}

static sf_response *draw_account(sf_auth_call *call)
{
    json_t *sessions = sf_auth_list_sessions(call);
    for (size_t i = 0; i < json_array_size(sessions); i++)
        if (!describe(call->req, json_array_get(sessions, i)))
            return sf_reply_unavailable(call->req);
    sf_auth_give_parts(call, SF_AUTH_ON_SECURITY, "security");
    sf_auth_give_parts(call, SF_AUTH_ON_ACCOUNT, "account");
    sf_auth_give_parts(call, SF_AUTH_ON_ACCOUNT_END, "accountEnd");
    sf_auth_give(call, SF_JSON("sessions", sessions, "otherSessions",
                               (bool)(json_array_size(sessions) > 1), "passwordless",
                               (bool)!call->account.hasPassword));
    return NULL;
}

static const char *chosen_session(const sf_auth_call *call)
{
    const char *id = sf_auth_value(call, "session");
    return strcmp(id, "others") == 0 ? NULL : id;
}

static sf_auth_result end_chosen(sf_auth_call *call)
{
    return end_sessions(call, chosen_session(call));
}

static sf_response *answer_account(sf_auth_call *call, sf_auth_result result)
{
    return result.cause ? NULL
                        : sf_auth_go(call, "/account",
                                     chosen_session(call) ? "sessionEnded" : "sessionsEnded");
}

const sf_auth_flow sf_auth_account_flow = {
    SF_AUTH_API(NULL, NULL),
    .guard = SF_AUTH_SESSION,
    .fields = SF_FIELDS({ .name = "session", .required = true, .max = 100 }),
    .run = end_chosen,
    .page = { "/account", "auth/account.html", draw_account, "/account", .answer = answer_account },
};

static sf_auth_result trust_the_app(sf_auth_call *call)
{
    call->account = sf_auth_user_get(&call->task, call->account.id);
    return sf_auth_proved(call,
                          (sf_auth_proof){ .method = &(sf_auth_method){ .name = call->name } });
}

static sf_response *sign_in_as(sf_request *req, int64_t id, const char *method, bool on_page,
                               const char *next)
{
    static const sf_auth_flow flow = { .run = trust_the_app };
    sf_auth_call call = {
        sf_request_task(req), req, &flow, .name = method, .next = sf_auth_local_path(next),
        .account.id = id
    };
    sf_auth_execute(&call, SF_AUTH_DONE);
    return on_page ? sf_auth_answer_page(&call) : sf_auth_reply(&call);
}

sf_response *sf_auth_sign_in(sf_request *req, int64_t id, const char *method)
{
    return sign_in_as(req, id, method, false, NULL);
}

sf_response *sf_auth_sign_in_page(sf_request *req, int64_t id, const char *method, const char *next)
{
    return sign_in_as(req, id, method, true, next);
}
