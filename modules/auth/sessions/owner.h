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
    sf_auth_gate gate;
    const char *key;      /* of the account's budgets */
    const char *password; /* as it was typed, and not yet checked */
} sf_auth_owner;

/*
 * Counts the address and reads the session. `password` may be NULL if `proofs` asks for none or the
 * account has none, so a route declares it as required and leaves the verdict to this.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_admit(sf_request *req, sf_auth_proofs proofs,
                                               const char *password, sf_auth_owner *owner);

/*
 * The check before every sensitive change. An account with a password must have given it, and a
 * wrong one is limited and blamed on `field`. Any other must have been confirmed recently.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_confirm(sf_request *req, sf_auth_owner *owner,
                                                 const char *field);

/* Whether the session began, or was confirmed, in the last ten minutes. */
bool sf_auth_confirmed_recently(const sf_app *app, const sf_auth_session *session);

/* Whether a second factor was given in the session in that time. */
bool sf_auth_factor_given_recently(const sf_app *app, const sf_auth_session *session);

/* The refusal that asks for either. */
extern const sf_auth_fault sf_auth_unconfirmed;

/* Notes that the session's owner has just proved `method` again. */
void sf_auth_note_confirmed(sf_request *req, const sf_auth_session *session, const char *method);

#endif
