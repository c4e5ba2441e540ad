/*
 * What the sign-in pages share. Each form posts to its own address, so the query stays with it and
 * a refusal is drawn where it was typed.
 */
#ifndef SF_AUTH_PAGES_H
#define SF_AUTH_PAGES_H

#include "sessions/sessions.h"
#include "sessions/sign_in.h"

/* clang-format off */
#define SF_AUTH_NEXT_FIELD { .name = "next", .in = SF_QUERY }
#define SF_AUTH_TOKEN_FIELD { .name = "token", .in = SF_QUERY }
/* clang-format on */

/* Holds the challenge between the password and the second factor. */
#define SF_AUTH_CHALLENGE_COOKIE "sf_challenge"

/* The request's `next` field if it is a path on this site, else NULL. */
const char *sf_auth_page_next(sf_request *req);

/* "?next=..." for a link that passes `next` on, or "" if that is NULL. */
const char *sf_auth_page_query(sf_request *req, const char *next);

/* `path` with that query. */
const char *sf_auth_page_address(sf_request *req, const char *path, const char *next);

/* A redirect, which the script of auth/work.html gets as `{ location }` to follow by itself. */
SF_MUST_USE sf_response *sf_auth_page_go(sf_request *req, const char *path);

/* What a page passes as `work`, for auth/work.html. */
json_t *sf_auth_page_work(sf_request *req);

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

/* Finds the token in a field, and takes on its language unless this browser has chosen one. */
sf_auth_token sf_auth_page_token(sf_request *req, const sf_auth_purpose *purpose,
                                 const char *field);

/* The refusal, or else the cookies and a redirect: to the page for a second factor, or to `next`.
 */
SF_MUST_USE sf_response *sf_auth_page_enter(sf_request *req, sf_auth_result result,
                                            const sf_auth_entry *entry, const char *next);

/* What a page with slots passes as `methods`: each method's page_data under its name. */
json_t *sf_auth_page_methods(sf_request *req, const sf_auth_user *user);

/*
 * What the form of a sensitive change passes as `owner`, for auth/fields-owner.html. It is
 * { passwordless, unconfirmed, confirmPath }, where the last leads back to this page.
 */
json_t *sf_auth_page_owner(sf_request *req, const sf_auth_session *session);

/* The same for a change that sf_auth_owner_confirm_both guards. */
json_t *sf_auth_page_owner_both(sf_request *req, const sf_auth_session *session);

#endif
