/* A session alone may be stolen, so a sensitive change first confirms that the owner is there. */
#ifndef SF_AUTH_OWNER_H
#define SF_AUTH_OWNER_H

#include "sessions/sessions.h"
#include "throttle/throttle.h"

/* What the route of such a change declares, with the prefixes of any further limits. */
#define SF_AUTH_OWNER_RULES(...) SF_AUTH_MANAGES_ACCOUNT, SF_AUTH_RULES("account-ip", __VA_ARGS__)

/* What a change goes on to ask for, and so which of the account's budgets it needs. */
typedef enum sf_auth_proofs {
    SF_AUTH_SESSION_ONLY,
    SF_AUTH_PASSWORD,
    SF_AUTH_PASSWORD_AND_CODE
} sf_auth_proofs;

typedef struct sf_auth_owner {
    sf_auth_session session;
    const char *key;      /* of the account's budgets */
    const char *password; /* as it was typed, and not yet checked */
} sf_auth_owner;

/*
 * Counts the address and reads the session. `password` may be NULL if `proofs` asks for none or the
 * account has none, so a route declares it as required and leaves the verdict to this.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_admit(sf_request *req, sf_auth_proofs proofs,
                                               const char *password, sf_auth_owner *owner);

/* The same for someone who has no session of `user`'s, so that nothing counts as given recently. */
SF_MUST_USE sf_auth_result sf_auth_owner_admit_as(sf_request *req, const sf_auth_user *user,
                                                  const char *password, sf_auth_owner *owner);

/*
 * The check before every sensitive change. An account with a password must have given it, and a
 * wrong one is limited and blamed on `field`. Any other must have been confirmed recently.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_confirm(sf_request *req, sf_auth_owner *owner,
                                                 const char *field);

/*
 * The check before a change to the second factors or the email, or deleting the account, which asks
 * for a second factor as well. While one-time codes are on there must be a `code`, which the caller
 * goes on to spend with sf_auth_owner_spend_code. Any other factor must have been given recently.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_confirm_both(sf_request *req, sf_auth_owner *owner,
                                                      const char *code);

/*
 * Locks the account in the open transaction. If a reset or the like has ended its sessions since
 * `user` was read, it undoes the transaction and refuses.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_hold(const sf_task *task, const sf_auth_user *user);

/* Whether the session began, or was confirmed, in the last ten minutes. */
bool sf_auth_confirmed_recently(const sf_app *app, const sf_auth_session *session);

/* Whether the account has second factors but no codes, and the session gave none in that time. */
bool sf_auth_lacks_factor(const sf_task *task, const sf_auth_session *session);

/* Notes that the session's owner has just given a second factor. */
void sf_auth_note_factor(const sf_task *task, const sf_auth_session *session);

/* Notes that the proof behind the new session with this token was given at an earlier time. */
void sf_auth_note_proved_earlier(const sf_task *task, const char *token, int64_t at);

/* Notes that the session's owner has just proved `method` again, and renews the session. */
SF_MUST_USE sf_auth_result sf_auth_session_confirm(sf_request *req, sf_auth_session *session,
                                                   const char *method, const char **token);

#endif
