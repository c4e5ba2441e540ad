/* Codes that each stand in once for whichever second factors an account has. */
#ifndef SF_AUTH_RECOVERY_CODES_H
#define SF_AUTH_RECOVERY_CODES_H

#include "state.h"

/* Holding these makes no second factor owed, so this is not among the app's methods. */
extern const sf_auth_method sf_auth_recovery_code_method;

int64_t sf_auth_count_recovery_codes(const sf_auth_call *call);

/*
 * Replaces the account's codes as part of the journal's `change`, and gives `recoveryCodes`. On a
 * page they also wait, sealed, for the call's session to show them.
 */
SF_MUST_USE sf_auth_result sf_auth_issue_recovery_codes(sf_auth_call *call, int64_t change);

void sf_auth_retire_recovery_codes(sf_auth_call *call, int64_t change);

/* The codes that wait for the call's session, or NULL. */
const char *const *sf_auth_unsaved_codes(const sf_auth_call *call);

/* What the account's one-time secret and unsaved codes are sealed for. */
const char *sf_auth_code_purpose(const sf_auth_call *call);

#endif
