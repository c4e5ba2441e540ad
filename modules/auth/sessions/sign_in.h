/* The steps from a proof of any kind to a session. */
#ifndef SF_AUTH_SIGN_IN_H
#define SF_AUTH_SIGN_IN_H

#include "accounts/methods.h"
#include "links/tokens.h"

/* What the client is to be given. A sign-in sets `token` or `challenge`. */
typedef struct sf_auth_entry {
    const char *token;          /* a new or renewed session's */
    const char *device;         /* a new device cookie */
    const char *challenge;      /* a token for sf_auth_challenge, since a factor is owed */
    const char *const *factors; /* the names of those that will do */
    bool must_enrol;            /* the session is only good for enrolling a second factor */
} sf_auth_entry;

/* The challenge is not live, or the account changed while the proof was being checked. */
extern const sf_auth_fault sf_auth_sign_in_expired;

/*
 * Lets in an account that has proved `first`, unless it is disabled: with a session, or with a
 * challenge if a factor is owed. It commits the open transaction, if any, and a refusal undoes
 * that.
 */
SF_MUST_USE sf_auth_result sf_auth_enter(sf_request *req, const sf_auth_user *user,
                                         const sf_auth_method *first, sf_auth_entry *entry);

/*
 * The same for the account of a live challenge that has proved a second factor, which the audit log
 * calls `factor`. It uses the challenge up.
 */
SF_MUST_USE sf_auth_result sf_auth_enter_with_factor(sf_request *req, const sf_auth_user *user,
                                                     const char *challenge, const char *factor,
                                                     sf_auth_entry *entry);

/* The rest is for routes and pages. */

/* Sets the cookies for the entry's `token` and `device`, where it has them. */
void sf_auth_entry_cookies(sf_request *req, const sf_auth_entry *entry);

/* Deletes the session cookie, unless it names a session that is still live. */
void sf_auth_forget_session_cookie(sf_request *req);

/* The refusal, or else JSON with the token or the challenge, and the cookies. */
SF_MUST_USE sf_response *sf_auth_reply_entry(sf_request *req, sf_auth_result result,
                                             const sf_auth_entry *entry);

/* The same for a step that may have renewed the session: `ok`, any new `token`, and `more`. */
SF_MUST_USE sf_response *sf_auth_reply_renewed(sf_request *req, sf_auth_result result,
                                               const sf_auth_entry *entry, int status,
                                               sf_data more);

/* What sf_auth_sign_in and sf_auth_sign_in_page share. */
SF_MUST_USE sf_auth_result sf_auth_enter_by_id(sf_request *req, int64_t id, const char *method,
                                               sf_auth_entry *entry);

#endif
