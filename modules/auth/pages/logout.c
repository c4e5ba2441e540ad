#include "pages.h"

static sf_response *submit(sf_request *req)
{
    sf_auth_logout(req);
    return sf_auth_page_done(req, "/login", "signedOut");
}

/* No requireAuth: someone whose session has run out should not sign in just to sign out. */
const sf_route sf_auth_logout_submit = {
    SF_POST("/logout", submit),
    .page = true,
};
