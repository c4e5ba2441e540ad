#include "pages.h"

#include "sessions/owner.h"
#include "sessions/required.h"
#include "throttle/turns.h"

#include <string.h>

#define EMAIL_COOKIE "sf_email"

enum { LONGEST_NEXT = 2000, EMAIL_SECONDS = 30 * 60 };

static const char *if_local(const char *next)
{
    return sf_path_is_local(next) && strlen(next) <= LONGEST_NEXT ? next : NULL;
}

const char *sf_auth_page_next(sf_request *req)
{
    return if_local(sf_request_field(req, "next"));
}

const char *sf_auth_page_query(sf_request *req, const char *next)
{
    sf_arena *arena = sf_request_arena(req);
    const char *encoded = sf_text_url_encode(arena, next);
    return encoded ? sf_arena_printf(arena, "?next=%s", encoded) : "";
}

const char *sf_auth_page_address(sf_request *req, const char *path, const char *next)
{
    return sf_arena_printf(sf_request_arena(req), "%s%s", path, sf_auth_page_query(req, next));
}

sf_response *sf_auth_page_go(sf_request *req, const char *path)
{
    if (!sf_request_header(req, "X-Sf-Form"))
        return sf_reply_redirect(req, path);
    /* A script cannot read a redirect, and by following one it would use up the flash. */
    return sf_reply(req, 200, SF_JSON("location", path));
}

json_t *sf_auth_page_work(sf_request *req)
{
    return sf_json_make(sf_request_arena(req), SF_JSON("offer", sf_auth_work_offered(req)));
}

sf_response *sf_auth_page_arrive(sf_request *req, const char *next)
{
    if (sf_auth_page_kept_email(req))
        sf_reply_cookie(req, &(sf_cookie){ .name = EMAIL_COOKIE });
    return sf_auth_page_go(req, next ? next : "/");
}

void sf_auth_page_keep_email(sf_request *req, const char *email)
{
    if (sf_text_is_email(email))
        sf_reply_cookie(
            req, &(sf_cookie){ .name = EMAIL_COOKIE, .value = email, .maxAge = EMAIL_SECONDS });
}

const char *sf_auth_page_kept_email(sf_request *req)
{
    const char *email = sf_request_cookie(req, EMAIL_COOKIE);
    return sf_text_is_email(email) ? email : NULL;
}

sf_response *sf_auth_page_done(sf_request *req, const char *path, const char *notice)
{
    sf_reply_flash(req, notice, NULL);
    return sf_auth_page_go(req, path);
}

const char *sf_auth_page_notice(sf_request *req)
{
    const char *notice = sf_request_flash(req);
    return notice ? notice : "none";
}

json_t *sf_auth_page_policy(sf_request *req)
{
    long long least = sf_auth_state_of(sf_request_app(req))->password_min_length;
    const char *hint = sf_arena_printf(
        sf_request_arena(req),
        sf_translate_plural(req, "At least %lld character. A few unrelated words work well.",
                            "At least %lld characters. A few unrelated words work well.", least),
        least);
    return sf_json_make(sf_request_arena(req), SF_JSON("minLength", least, "hint", hint));
}

sf_auth_token sf_auth_page_token(sf_request *req, const sf_auth_purpose *purpose, const char *field)
{
    sf_task task = sf_request_task(req);
    sf_auth_token token = sf_auth_token_find(&task, purpose, sf_request_field(req, field));
    const char *language = token.journey.language;
    if (language && !sf_request_cookie(req, "locale") &&
        strcmp(language, sf_request_language(req)) != 0) {
        sf_request_use_language(req, language);
        sf_reply_cookie(req, &(sf_cookie){ .name = "locale", .value = language });
    }
    return token;
}

sf_response *sf_auth_page_enter(sf_request *req, sf_auth_result result, const sf_auth_entry *entry,
                                const char *next)
{
    if (result.fault)
        return sf_auth_refusal(req, result);
    /* The browser is about to lose its earlier session's cookie, and could then never end it. */
    if (entry->token && !sf_request_bearer(req))
        sf_auth_logout(req);
    sf_auth_entry_cookies(req, entry);
    if (entry->challenge || sf_request_cookie(req, SF_AUTH_CHALLENGE_COOKIE))
        sf_reply_cookie(
            req, &(sf_cookie){ .name = SF_AUTH_CHALLENGE_COOKIE, .value = entry->challenge });
    if (entry->challenge)
        return sf_auth_page_go(req, sf_auth_page_address(req, "/login/verify", next));
    return sf_auth_page_arrive(
        req, entry->must_enrol ? sf_auth_page_address(req, SF_AUTH_ENROL_PAGE, next) : next);
}

sf_response *sf_auth_sign_in_page(sf_request *req, int64_t id, const char *method, const char *next)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_enter_by_id(req, id, method, &entry);
    return sf_auth_page_enter(req, result, &entry, if_local(next));
}

json_t *sf_auth_page_methods(sf_request *req, const sf_auth_user *user)
{
    const sf_auth_state *auth = sf_auth_state_of(sf_request_app(req));
    sf_arena *arena = sf_request_arena(req);
    json_t *all = sf_json_make(arena, SF_JSON());
    for (size_t i = 0; i < auth->method_count; i++) {
        const sf_auth_method *method = auth->methods[i];
        json_t *data = method->page_data ? method->page_data(req, user) : NULL;
        if (data && json_object_set(all, method->name, data) != 0)
            return sf_json_keep(arena, NULL);
    }
    return all;
}

json_t *sf_auth_page_owner(sf_request *req, const sf_auth_session *session)
{
    bool passwordless = !session->user.password_hash;
    bool recent = sf_auth_confirmed_recently(sf_request_app(req), session);
    /* clang-format off */
    return sf_json_make(sf_request_arena(req), SF_JSON(
        "passwordless", passwordless,
        "unconfirmed", (bool)(passwordless && !recent),
        "confirmPath", sf_auth_page_address(req, "/account/confirm", sf_request_path(req))));
    /* clang-format on */
}

json_t *sf_auth_page_owner_both(sf_request *req, const sf_auth_session *session)
{
    sf_task task = sf_request_task(req);
    json_t *owner = sf_auth_page_owner(req, session);
    if (sf_auth_lacks_factor(&task, session) &&
        json_object_set(owner, "unconfirmed", json_true()) != 0)
        return sf_json_keep(task.arena, NULL);
    return owner;
}
