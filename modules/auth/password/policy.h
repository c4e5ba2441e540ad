/* Which passwords may be chosen. They are given as they were typed. */
#ifndef SF_AUTH_POLICY_H
#define SF_AUTH_POLICY_H

#include "result.h"
#include "state.h"

enum { SF_AUTH_PASSWORD_MAX_LENGTH = 256 };

/*
 * Whether the account with this email may have the password. If not, it gives SF_INVALID with the
 * reason for an operator. `email` is NULL where there is no account, as with a dead link. Then only
 * the cheap rules apply, so that strangers cannot make work that no queue bounds.
 */
sf_status sf_auth_password_vet(const sf_task *task, const char *password, const char *email,
                               sf_error *error);

/* The same for a user, with a sentence that blames `field`. */
SF_MUST_USE sf_auth_result sf_auth_password_judge(sf_request *req, const char *password,
                                                  const char *email, const char *field);

#endif
