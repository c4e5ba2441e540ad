/* A session alone may be stolen, so a change to how an account signs in asks for its password. */
#ifndef SF_AUTH_FLOWS_OWNER_H
#define SF_AUTH_FLOWS_OWNER_H

#include "sessions.h"
#include "throttle.h"

/* What a change goes on to ask for, and so which of the account's budgets it needs. */
typedef enum sf_auth_proofs {
    SF_AUTH_SESSION_ONLY,
    SF_AUTH_PASSWORD,
    SF_AUTH_PASSWORD_AND_CODE
} sf_auth_proofs;

typedef struct sf_auth_owner {
    sf_auth_session session;
    sf_auth_gate gate;
    const char *key; /* of the account's budgets */
} sf_auth_owner;

/* Counts the address, reads the session and validates the body. */
SF_MUST_USE sf_response *sf_auth_owner_admit(sf_request *req, sf_auth_proofs proofs,
                                             sf_auth_owner *owner);

/* Returns a refusal unless `field` holds the account's password. Wrong ones are limited. */
SF_MUST_USE sf_response *sf_auth_owner_prove(sf_request *req, sf_auth_owner *owner,
                                             const char *field);

#endif
