/* An account's second factor: its secret, and the codes that prove it, each once. */
#ifndef SF_AUTH_CODES_H
#define SF_AUTH_CODES_H

#include "accounts/users.h"

/* A secret as it is stored: encrypted, for this account alone. Each gives NULL on failure. */
const char *sf_auth_secret_seal(const sf_task *task, const sf_auth_user *user, const char *secret);
const char *sf_auth_secret_unseal(const sf_task *task, const sf_auth_user *user,
                                  const char *sealed);

/* Where such values are stored. */
extern const sf_sealed sf_auth_sealed[];

/* The time step at which a sealed secret gives the code as it was typed, or 0. */
int64_t sf_auth_code_step(const sf_task *task, const sf_auth_user *user, const char *sealed,
                          const char *typed);

/* Uses up a code from the app or a recovery code, and names its kind. NULL if it is wrong. */
const char *sf_auth_code_spend(const sf_task *task, const sf_auth_user *user, const char *typed);

/* Replaces the recovery codes, and returns the new ones with spaces between. NULL on failure. */
const char *sf_auth_recovery_codes_issue(const sf_task *task, const sf_auth_user *user);

void sf_auth_totp_remove(const sf_task *task, const sf_auth_user *user);

#define SF_AUTH_WRONG_CODE SF_MSG("That code is wrong or has been used.")

#endif
