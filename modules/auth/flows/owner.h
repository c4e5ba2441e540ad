/* A session alone may be stolen, so a change to how an account signs in asks for its password. */
#ifndef SF_AUTH_FLOWS_OWNER_H
#define SF_AUTH_FLOWS_OWNER_H

#include "sessions.h"

/* Counts the address, validates the body and reads the session. */
SF_MUST_USE sf_response *sf_auth_owner_admit(sf_request *req, sf_auth_session *session);

/* Returns a refusal unless `field` holds the account's password. Wrong ones are limited. */
SF_MUST_USE sf_response *sf_auth_owner_prove(sf_request *req, const sf_auth_user *user,
                                             const char *field);

#endif
