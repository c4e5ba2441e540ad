#include "pages.h"

static sf_response *form(sf_request *req)
{
    const char *next = sf_auth_page_next(req);
    const char *challenge = sf_request_cookie(req, SF_AUTH_CHALLENGE_COOKIE);
    if (!sf_auth_token_find(req, SF_AUTH_CHALLENGE, challenge).user.email)
        challenge = NULL;
    if (!challenge && sf_request_user(req))
        return sf_auth_page_arrive(req, next);

    /* clang-format off */
    return sf_reply_template(req, challenge ? 200 : 400, "auth/login-verify.html", SF_JSON(
        "challenge", challenge,
        "next", sf_text_url_encode(sf_request_arena(req), next ? next : "/"),
        "nextQuery", sf_auth_page_query(req, next)));
    /* clang-format on */
}

static sf_response *submit(sf_request *req)
{
    sf_auth_entry entry;
    sf_response *refusal = sf_auth_verify(req, &entry);
    /* Waiting on this page would be in vain, so it offers to start again in place of its form. */
    if (entry.outlasted)
        sf_auth_token_spend(req, sf_request_field(req, "challenge"));
    if (refusal)
        return refusal;
    sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_CHALLENGE_COOKIE });
    return sf_auth_page_arrive(req, sf_auth_page_next(req));
}

const sf_route sf_auth_verify_page = {
    SF_GET("/login/verify", form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_verify_submit = {
    SF_POST("/login/verify", submit),
    SF_AUTH_VERIFY_RULES,
    .fields = SF_FIELDS(SF_AUTH_VERIFY_FIELDS, { .name = "recovery" }, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = form,
    .once = true,
};
