/* Sessions. Nothing is cached, so ending one takes effect at once in every process. */
#ifndef SF_AUTH_SESSIONS_H
#define SF_AUTH_SESSIONS_H

#include "links/tokens.h"

#define SF_AUTH_SESSION_COOKIE "sf_session"
#define SF_AUTH_ENROL_PAGE "/account/2fa"
#define SF_AUTH_CODES_PAGE "/account/2fa/codes"

/* The module's `signIn`. Beside a bearer token, a cookie counts only if no module knows that. */
const sf_user *sf_auth_authenticate(sf_request *req);
const sf_user *sf_auth_authenticate_last(sf_request *req);
sf_response *sf_auth_ask_to_enrol(sf_request *req, const sf_route *route);

/* Whether the request is a stranger's only because its account lacks a required second factor. */
bool sf_auth_is_held_back(sf_request *req);

/* A route's `authorize`. Whoever another authenticator has let in, as by an API key, gets a 403. */
sf_response *sf_auth_sessions_only(sf_request *req, const char *argument);

/*
 * Gives the call's session a new token, so that a copy of the old one gains nothing by a step that
 * raises the session or proves its owner. Call it in that step's transaction.
 */
SF_MUST_USE sf_auth_result sf_auth_session_renew(sf_auth_call *call);

/* Notes that the session's owner has just given a second factor. */
void sf_auth_session_note_factor(const sf_auth_call *call);

/* Notes that the session has added a credential, or has been confirmed with it. */
void sf_auth_session_note_credential(const sf_auth_call *call, int64_t id);

/* Ends the other sessions that began with the credential or may have used it. False if none has. */
bool sf_auth_end_sessions_through(sf_auth_call *call, int64_t id);

/* Ends the session of a live bearer token, or else every session that the cookies name. */
void sf_auth_logout(sf_request *req);

#define SF_AUTH_STILL_SIGNED_IN                                                                    \
    SF_MSG("Signing out failed, so you are still signed in. Please try again.")

/*
 * Gives [{ id, current, createdAt, usedAt, address, agent, method, credentialName, secondFactor }],
 * the last used first, with times in milliseconds since 1970.
 */
json_t *sf_auth_list_sessions(const sf_auth_call *call);

/* Both also end the account's sign-ins that wait for a second factor, in the open transaction. */
SF_MUST_USE sf_auth_result sf_auth_end_session(sf_auth_call *call, const char *id);
bool sf_auth_end_other_sessions(sf_auth_call *call); /* whether there were any */

#endif
