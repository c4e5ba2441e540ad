/*
 * What the sign-in pages share. Each form posts to its own address, so the query stays with it and
 * a refusal is drawn where it was typed.
 */
#ifndef SF_AUTH_PAGES_H
#define SF_AUTH_PAGES_H

#include "flows.h"

/* clang-format off */
#define SF_AUTH_NEXT_FIELD { .name = "next", .in = SF_QUERY }
#define SF_AUTH_LINK_FIELD { .name = "token", .in = SF_QUERY }
/* clang-format on */

/* Holds the challenge between the password and the second factor. */
#define SF_AUTH_CHALLENGE_COOKIE "sf_challenge"

/* The request's `next` field if it is a path on this site, else "/". */
const char *sf_auth_page_next(sf_request *req);

/* Redirects to a page that says, once, that the thing named `notice` was done. */
SF_MUST_USE sf_response *sf_auth_page_done(sf_request *req, const char *path, const char *notice);

/* Takes the notice that sf_auth_page_done left, or gives "none". */
const char *sf_auth_page_notice(sf_request *req);

/* What a form says of a new password: { minLength, hint }. Pack it with "O". */
json_t *sf_auth_page_policy(sf_request *req);

/* The page that a mailed link opens: a form for a password, or a 400 if the link is dead. */
SF_MUST_USE sf_response *sf_auth_page_link(sf_request *req, const char *name,
                                           sf_auth_purpose purpose);

/* Names a User-Agent for its owner, such as "Firefox on Linux". `agent` may be NULL. */
const char *sf_auth_page_device(sf_request *req, const char *agent);

#endif
