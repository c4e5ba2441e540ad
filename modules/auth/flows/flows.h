/* Running a flow, making its routes and drawing its page; and the flows of sf_auth_module. */
#ifndef SF_AUTH_FLOWS_H
#define SF_AUTH_FLOWS_H

#include "sessions/sessions.h"
#include "throttle/clients.h"

/* run.c */

/* Appends the flow's fields to a buffer of sf_field, with those that its declaration implies. */
void sf_auth_add_fields(sf_buffer *fields, const sf_app *app, const sf_auth_flow *flow);

/* Appends to a buffer of pointers every limit that the flow spends. */
void sf_auth_add_limits(sf_buffer *limits, const sf_auth_flow *flow);

/*
 * Takes a call that has its flow and values through all steps, and fills in its outcome. `input`
 * is the refusal to give for values that are not valid.
 */
void sf_auth_execute(sf_auth_call *call, sf_auth_result input);

/* Sets the cookie of a device that the run has made known. */
void sf_auth_set_device_cookie(const sf_auth_call *call);

/* Commits the open transaction, for an action that has more to do afterwards. */
SF_MUST_USE sf_auth_result sf_auth_commit(sf_auth_call *call);

/* Does what SF_AUTH_BOTH_FACTORS does, for the call's account and with no session. */
SF_MUST_USE sf_auth_result sf_auth_prove_owner(sf_auth_call *call);

/*
 * Checks the value `field` against a password's hash, within the account's budget. A wrong one is
 * audited as `failure`, and gives SF_AUTH_WRONG_PASSWORD. A NULL `hash` is never right.
 */
SF_MUST_USE sf_auth_result sf_auth_try_password(sf_auth_call *call, const char *hash,
                                                const char *field, const char *failure);

/*
 * The same for the value `code` and the method of `proof`, which it completes. The code is used up
 * in a transaction that stays open, so a later refusal leaves it good.
 */
SF_MUST_USE sf_auth_result sf_auth_try_code(sf_auth_call *call, sf_auth_proof *proof,
                                            const char *failure);

/* Whether the session began, or was confirmed, in the last ten minutes. */
bool sf_auth_confirmed_recently(const sf_auth_call *call);

/* Whether the account has second factors but no codes, and the session gave none in that time. */
bool sf_auth_lacks_factor(const sf_auth_call *call);

/* routes.c */

/* The module's `makeRoutes`. */
const sf_route *const *sf_auth_make_routes(sf_app *app, sf_error *error);

/* What the JSON route of a flow answers. */
SF_MUST_USE sf_response *sf_auth_reply(sf_auth_call *call);

/* pages.c */

/* Holds the challenge between the first proof and the second factor. */
#define SF_AUTH_CHALLENGE_COOKIE "sf_challenge"

/* Draws the page of the call's flow, or answers its post once the flow has run. */
SF_MUST_USE sf_response *sf_auth_draw_page(sf_auth_call *call);
SF_MUST_USE sf_response *sf_auth_answer_page(sf_auth_call *call);

/* `next` if it is a path on this site, else NULL. */
const char *sf_auth_local_path(const char *next);

/* "?next=..." for a link that passes `next` on, or "" if that is NULL. */
const char *sf_auth_next_query(sf_arena *arena, const char *next);

/* Gives the page `parts.NAME`, the names of the templates for this place, and their data. */
void sf_auth_give_parts(sf_auth_call *call, sf_auth_place place, const char *name);

/* Leads someone who is signed in to `next`, or else to the home page. */
SF_MUST_USE sf_response *sf_auth_arrive(sf_auth_call *call, const char *next);

/* Keeps a name for the next form, in a cookie so that no URL holds it. NULL changes nothing. */
void sf_auth_keep_name(sf_request *req, const char *name);
const char *sf_auth_kept_name(sf_request *req);

/* Has the page speak a link's language, unless this browser has chosen one. */
void sf_auth_adopt_language(sf_request *req, const sf_auth_token *token);

/* The flows that are not public, and the parts of their pages. */

extern const sf_auth_flow sf_auth_sessions_flow, sf_auth_end_session_flow,
    sf_auth_end_sessions_flow, sf_auth_account_flow, sf_auth_unlock_flow, sf_auth_top_flow;
extern const sf_auth_flow sf_auth_reset_done_flow, sf_auth_username_signup_flow;
extern const sf_route sf_auth_me_route, sf_auth_logout_page, sf_auth_logout_submit,
    sf_auth_login_leave;
extern const sf_auth_extension sf_auth_totp_routes, sf_auth_totp_pages;
extern const sf_sealed sf_auth_totp_sealed[];

#endif
