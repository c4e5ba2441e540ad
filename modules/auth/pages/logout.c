#include "pages.h"

/* Following a link signs nobody out, since any site can link here. */
static sf_response *form(sf_request *req)
{
    if (!sf_request_user(req))
        return sf_auth_page_done(req, sf_auth_page_address(req, "/login", sf_auth_page_next(req)),
                                 "signedOut");
    return sf_reply_template(req, 200, "auth/logout.html", SF_JSON());
}

static sf_response *submit(sf_request *req)
{
    sf_auth_logout(req);
    return sf_auth_page_done(req, sf_auth_page_address(req, "/login", sf_auth_page_next(req)),
                             "signedOut");
}

/* No requireAuth: someone whose session has run out should not sign in just to sign out. */
const sf_route sf_auth_logout_page = {
    SF_GET("/logout", form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_logout_submit = {
    SF_POST("/logout", submit),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
    .failure = SF_AUTH_STILL_SIGNED_IN,
};
