#include "pages.h"
#include "sessions/agents.h"
#include "totp/flows.h"

#include <string.h>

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

enum { FEW_RECOVERY_CODES = 3 };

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

/* Adds `device` and `lastActive` to a session. False if memory has run out. */
static bool describe(sf_request *req, json_t *session)
{
    const char *agent = json_string_value(json_object_get(session, "agent"));
    int64_t used_at = json_integer_value(json_object_get(session, "usedAt"));
    sf_arena *arena = sf_request_arena(req);
    json_t *words = sf_json_make(
        arena, SF_JSON("device", device_name(req, agent), "lastActive", last_active(req, used_at)));
    return json_object_update(session, words) == 0;
}

static sf_response *show(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);

    sf_auth_totp_state factor = sf_auth_totp_state_of(req, &session);
    json_t *sessions = sf_auth_list_sessions(req, &session);
    for (size_t i = 0; i < json_array_size(sessions); i++)
        if (!describe(req, json_array_get(sessions, i)))
            return sf_reply_unavailable(req);

    /* clang-format off */
    return sf_reply_template(req, 200, "auth/account.html", SF_JSON(
        "sessions", sessions,
        "otherSessions", (bool)(json_array_size(sessions) > 1),
        "passwordless", (bool)!session.user.password_hash,
        "methods", sf_auth_page_methods(req, &session.user),
        "twoFactor", factor.on,
        "recoveryCodesLeft", factor.recovery_codes,
        "fewRecoveryCodes", (bool)(factor.on && factor.recovery_codes <= FEW_RECOVERY_CODES),
        "notice", SF_JSON(sf_auth_page_notice(req), true)));
    /* clang-format on */
}

static sf_response *revoke(sf_request *req)
{
    const char *session = sf_request_field(req, "session");
    bool all = strcmp(session, "others") == 0;
    bool own = false;
    sf_auth_result result =
        all ? sf_auth_revoke_other_sessions(req) : sf_auth_revoke_session(req, session, &own);
    if (result.fault)
        return sf_auth_refusal(req, result);
    if (own)
        sf_auth_forget_session_cookie(req);
    return sf_auth_page_done(req, "/account", all ? "sessionsEnded" : "sessionEnded");
}

const sf_route sf_auth_account_page = {
    SF_GET("/account", show),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

const sf_route sf_auth_account_submit = {
    SF_POST("/account", revoke),
    .page = true,
    .form = show,
    .once = true,
    SF_AUTH_MANAGES_ACCOUNT,
    .fields = SF_FIELDS({ .name = "session", .required = true, .max = 100 }),
};
