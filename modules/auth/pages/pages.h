/*
 * What the sign-in pages share. Each form posts to its own address, so the query stays with it and
 * a refusal is drawn where it was typed.
 */
#ifndef SF_AUTH_PAGES_H
#define SF_AUTH_PAGES_H

#include "flows.h"

/* clang-format off */
#define SF_AUTH_NEXT_FIELD { .name = "next", .in = SF_QUERY }
#define SF_AUTH_SENT_FIELD { .name = "sent", .in = SF_QUERY }
#define SF_AUTH_LINK_FIELD { .name = "token", .in = SF_QUERY }
/* clang-format on */

/* Holds the challenge between the password and the second factor. */
#define SF_AUTH_CHALLENGE_COOKIE "sf_challenge"

/* The request's `next` field if it is a path on this site, else NULL. */
const char *sf_auth_page_next(sf_request *req);

/* "?next=..." for a link that passes `next` on, or "" if that is NULL. */
const char *sf_auth_page_query(sf_request *req, const char *next);

/* `path` with that query. */
const char *sf_auth_page_address(sf_request *req, const char *path, const char *next);

/* Leads someone who is signed in to `next`, or else to the home page. */
SF_MUST_USE sf_response *sf_auth_page_arrive(sf_request *req, const char *next);

/* Keeps an email for the next form, in a cookie so that no URL holds it. NULL changes nothing. */
void sf_auth_page_keep_email(sf_request *req, const char *email);
const char *sf_auth_page_kept_email(sf_request *req);

/* Redirects to a page that says, once, that the thing named `notice` was done. */
SF_MUST_USE sf_response *sf_auth_page_done(sf_request *req, const char *path, const char *notice);

/* The name of the flash, which these templates know as `notice`; or "none". */
const char *sf_auth_page_notice(sf_request *req);

/* What a form says of a new password: { minLength, hint }. */
json_t *sf_auth_page_policy(sf_request *req);

/* The form that asks for a mailed link, or after sf_auth_page_sent the note that it is sent. */
SF_MUST_USE sf_response *sf_auth_page_ask(sf_request *req, int status, const char *name);
SF_MUST_USE sf_response *sf_auth_page_sent(sf_request *req, const char *path);

/* Finds the token in a field, and takes on its language unless this browser has chosen one. */
sf_auth_token sf_auth_page_token(sf_request *req, sf_auth_purpose purpose, const char *field);

/* The page that a mailed link opens: a form for a password, or a 400 if the link is dead. */
SF_MUST_USE sf_response *sf_auth_page_link(sf_request *req, const char *name,
                                           sf_auth_purpose purpose);

/* Names a User-Agent for its owner, such as "Firefox on Linux". `agent` may be NULL. */
const char *sf_auth_page_device(sf_request *req, const char *agent);

#endif
