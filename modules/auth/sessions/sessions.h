/* Sessions. Nothing is cached, so ending one takes effect at once in every process. */
#ifndef SF_AUTH_SESSIONS_H
#define SF_AUTH_SESSIONS_H

#include "accounts/users.h"
#include "result.h"

#define SF_AUTH_SESSION_COOKIE "sf_session"

typedef struct sf_auth_session {
    const char *digest;   /* of its token */
    int64_t confirmed_at; /* when its owner last proved themselves in it */
    int64_t factor_at;    /* when they last did so with a second factor, or 0 */
    sf_auth_user user;
} sf_auth_session;

extern const sf_auth_fault sf_auth_no_session;

/* The module's `authenticate` hook. */
const sf_user *sf_auth_authenticate(sf_request *req);

/* Its `authenticateLast`: beside a bearer token, a cookie counts only if no module knows that. */
const sf_user *sf_auth_authenticate_last(sf_request *req);

/*
 * Every route that manages the signed-in account declares this. Whoever another authenticator has
 * let in, as by an API key, gets a 403 there.
 */
#define SF_AUTH_MANAGES_ACCOUNT                                                                    \
    .requireAuth = true, .authorize = { sf_auth_sessions_only, "session" }
sf_response *sf_auth_sessions_only(sf_request *req, const char *argument);

/* The same 403 for signing out, which needs no user. */
#define SF_AUTH_SIGNS_OUT .authorize = { sf_auth_sessions_only, "session" }

/* Reads the request's session with its account. */
SF_MUST_USE sf_auth_result sf_auth_session_require(sf_request *req, sf_auth_session *session);

/*
 * Stores a session and returns its token. NULL if the database failed, or if the account's
 * generation or one-time secret has changed since `user` was read.
 */
const char *sf_auth_session_add(sf_request *req, const sf_auth_user *user);

/*
 * Gives the session a new token, so that a copy of the old one gains nothing by a step that raises
 * the session or proves its owner. Call it in that step's transaction, which a refusal undoes, and
 * after sf_auth_record_change. The client gets the token with sf_auth_reply_renewed.
 */
SF_MUST_USE sf_auth_result sf_auth_session_renew(sf_request *req, sf_auth_session *session,
                                                 const char **token);

/* Whether one of the request's cookies names a live session. */
bool sf_auth_has_session_cookie(sf_request *req);

/* Ends the session of a live bearer token, or else every session that the cookies name. */
void sf_auth_logout(sf_request *req);

#define SF_AUTH_STILL_SIGNED_IN                                                                    \
    SF_MSG("Signing out failed, so you are still signed in. Please try again.")

/*
 * Gives [{ id, current, createdAt, usedAt, address, agent }], the last used first, with times in
 * milliseconds since 1970. The request owns the list.
 */
json_t *sf_auth_list_sessions(sf_request *req, const sf_auth_session *session);

/*
 * Both also end the account's sign-ins that wait for a second factor. `own` tells whether the
 * session with this id was the request's.
 */
SF_MUST_USE sf_auth_result sf_auth_revoke_session(sf_request *req, const char *id, bool *own);
SF_MUST_USE sf_auth_result sf_auth_revoke_other_sessions(sf_request *req);

/*
 * Ends the account's other sessions if this request has just enrolled the second factor that the
 * app requires. They gave none, and must not come to life with it.
 */
void sf_auth_end_unproven_sessions(sf_request *req, const sf_auth_user *user);

/* The command that ends everyone's sessions, mailed links and sign-ins under way. */
sf_status sf_auth_command_end_sessions(const sf_task *task, sf_error *error);

#endif
