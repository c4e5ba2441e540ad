#include "pages.h"

#include <string.h>

#define EMAIL_COOKIE "sf_email"

enum { LONGEST_NEXT = 2000, EMAIL_SECONDS = 30 * 60 };

const char *sf_auth_page_next(sf_request *req)
{
    const char *next = sf_request_field(req, "next");
    return sf_path_is_local(next) && strlen(next) <= LONGEST_NEXT ? next : NULL;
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

sf_response *sf_auth_page_arrive(sf_request *req, const char *next)
{
    if (sf_auth_page_kept_email(req))
        sf_reply_cookie(req, &(sf_cookie){ .name = EMAIL_COOKIE });
    return sf_reply_redirect(req, next ? next : "/");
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
    return sf_reply_redirect(req, path);
}

const char *sf_auth_page_notice(sf_request *req)
{
    const char *notice = sf_request_flash(req);
    return notice ? notice : "none";
}

json_t *sf_auth_page_policy(sf_request *req)
{
    long long least = sf_auth_password_min_length(sf_request_app(req));
    const char *hint = sf_arena_printf(
        sf_request_arena(req),
        sf_translate_plural(req, "At least %lld character. A few unrelated words work well.",
                            "At least %lld characters. A few unrelated words work well.", least),
        least);
    return sf_json_make(sf_request_arena(req), SF_JSON("minLength", least, "hint", hint));
}

sf_response *sf_auth_page_ask(sf_request *req, int status, const char *name)
{
    const char *email = sf_auth_page_kept_email(req);
    bool sent =
        email && strcmp(sf_request_method(req), "POST") != 0 && sf_request_field(req, "sent");
    /* clang-format off */
    return sf_reply_template(req, status, name, SF_JSON(
        "signUpIsOpen", sf_auth_signup_is_open(sf_request_app(req)),
        "notice", SF_JSON("linkSent", sent),
        "form", SF_JSON("email", email),
        "nextQuery", sf_auth_page_query(req, sf_auth_page_next(req))));
    /* clang-format on */
}

sf_response *sf_auth_page_sent(sf_request *req, const char *path)
{
    const char *next = sf_auth_page_next(req);
    sf_auth_page_keep_email(req, sf_request_field(req, "email"));
    return sf_reply_redirect(req, sf_arena_printf(sf_request_arena(req), "%s%ssent=1",
                                                  sf_auth_page_address(req, path, next),
                                                  next ? "&" : "?"));
}

sf_auth_token sf_auth_page_token(sf_request *req, sf_auth_purpose purpose, const char *field)
{
    sf_auth_token token = sf_auth_token_find(req, purpose, sf_request_field(req, field));
    const char *language = token.journey.language;
    if (language && !sf_request_cookie(req, "locale") &&
        strcmp(language, sf_request_language(req)) != 0) {
        sf_request_use_language(req, language);
        sf_reply_cookie(req, &(sf_cookie){ .name = "locale", .value = language });
    }
    return token;
}

/* Opening a link spends nothing, because mail scanners open links too. */
sf_response *sf_auth_page_link(sf_request *req, const char *name, sf_auth_purpose purpose)
{
    sf_auth_token link = sf_auth_page_token(req, purpose, "token");
    if (!link.user.email)
        return sf_reply_template(req, 400, name, SF_JSON("nextQuery", ""));
    /* clang-format off */
    return sf_reply_template(req, 200, name, SF_JSON(
        "token", sf_request_field(req, "token"),
        "email", link.user.email,
        "policy", sf_auth_page_policy(req),
        "nextQuery", sf_auth_page_query(req, link.journey.next)));
    /* clang-format on */
}
