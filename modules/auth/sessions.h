/* Sessions. Nothing is cached, so ending one takes effect at once in every process. */
#ifndef SF_AUTH_SESSIONS_H
#define SF_AUTH_SESSIONS_H

#include "users.h"

#define SF_AUTH_SESSION_COOKIE "sf_session"

typedef struct sf_auth_session {
    const char *digest; /* of its token */
    sf_auth_user user;
} sf_auth_session;

/* The module's `authenticate` hook. */
const sf_user *sf_auth_authenticate(sf_request *req);

/* Reads the request's session with its account. Returns a 401 if it has none. */
SF_MUST_USE sf_response *sf_auth_session_require(sf_request *req, sf_auth_session *session);

/* The 401 for a request whose session is gone. */
SF_MUST_USE sf_response *sf_auth_session_missing(sf_request *req);

/*
 * Ends a sign-in whose every factor is proved: stores a session, makes the client a known one,
 * commits the open transaction and sets the cookies. Returns the token. NULL if the database failed
 * or the account's generation or second factor has changed, and then the transaction is undone.
 */
const char *sf_auth_session_open(sf_request *req, const sf_auth_user *user, const char *method);

/* Deletes the session cookie, unless it names a session that is still live. */
void sf_auth_session_forget(sf_request *req);

#endif
