#include "pages.h"

#define NOTICE_COOKIE "sf_notice"

const char *sf_auth_page_next(sf_request *req)
{
    const char *next = sf_request_field(req, "next");
    return sf_path_is_local(next) ? next : "/";
}

/* A cookie, since a notice in the query would come back at each reload and could be linked to. */
sf_response *sf_auth_page_done(sf_request *req, const char *path, const char *notice)
{
    sf_reply_cookie(req, &(sf_cookie){ .name = NOTICE_COOKIE, .value = notice, .maxAge = 60 });
    return sf_reply_redirect(req, path);
}

const char *sf_auth_page_notice(sf_request *req)
{
    const char *notice = sf_request_cookie(req, NOTICE_COOKIE);
    if (!notice)
        return "none";
    sf_reply_cookie(req, &(sf_cookie){ .name = NOTICE_COOKIE });
    return notice;
}

json_t *sf_auth_page_policy(sf_request *req)
{
    long long least = sf_auth_password_min_length(sf_request_app(req));
    const char *hint = sf_arena_printf(
        sf_request_arena(req),
        sf_translate_plural(req, "At least %lld character. A few unrelated words work well.",
                            "At least %lld characters. A few unrelated words work well.", least),
        least);
    return sf_json_keep(sf_request_arena(req),
                        json_pack("{s:I, s:s}", "minLength", (json_int_t)least, "hint", hint));
}

/* Opening a link spends nothing, because mail scanners open links too. */
sf_response *sf_auth_page_link(sf_request *req, const char *name, sf_auth_purpose purpose)
{
    const char *token = sf_request_field(req, "token");
    const char *email = sf_auth_token_email(req, purpose, token);
    if (!email)
        return sf_reply_page(req, 400, name, NULL);
    return sf_reply_page(req, 200, name, "{s:s, s:s, s:O}", "token", token, "email", email,
                         "policy", sf_auth_page_policy(req));
}
