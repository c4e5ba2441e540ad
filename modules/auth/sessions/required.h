/* SF_SECOND_FACTOR=required: an account that has none is signed in only where it can enrol one. */
#ifndef SF_AUTH_REQUIRED_H
#define SF_AUTH_REQUIRED_H

#include "accounts/methods.h"

/*
 * Every authenticator of accounts asks this, and on true treats the request as a stranger's. A
 * route that needs a user then says why. `by_session` leaves the paths for enrolling open.
 */
bool sf_auth_holds_back(sf_request *req, int64_t id, bool by_session);

/* Whether this request's session was let in only to enrol, and its account now has a factor. */
bool sf_auth_just_enrolled(sf_request *req, const sf_auth_user *user);

/* Whether the request is a stranger's only because its account has no second factor. */
bool sf_auth_is_held_back(sf_request *req);

/* The module's `refuseStranger` hook. */
sf_response *sf_auth_ask_to_enrol(sf_request *req, const sf_route *route);

#define SF_AUTH_ENROL_PAGE "/account/2fa"

#endif
