#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_auth_page_ask(req, 200, "auth/reset.html");
}

/* The mail to someone who signs up again leads here, with a hint at what they had typed. */
static sf_response *show(sf_request *req)
{
    if (!sf_request_field(req, "hint"))
        return form(req);
    sf_auth_token hint = sf_auth_page_token(req, SF_AUTH_HINT, "hint");
    sf_auth_page_keep_email(req, hint.user.email);
    return sf_reply_redirect(req, sf_auth_page_address(req, "/reset", hint.journey.next));
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_reset(req, sf_auth_page_next(req));
    return refusal ? refusal : sf_auth_page_sent(req, "/reset");
}

const sf_route sf_auth_reset_page = {
    SF_GET("/reset", show),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD, SF_AUTH_SENT_FIELD, { .name = "hint", .in = SF_QUERY }),
};

const sf_route sf_auth_reset_submit = {
    SF_POST("/reset", submit),
    SF_AUTH_RESET_RULES,
    .fields = SF_FIELDS(SF_AUTH_RESET_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = form,
    .once = true,
};
