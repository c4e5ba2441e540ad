/* What the changes that an operator makes share with the administrators' module. */
#ifndef SF_AUTH_ACCOUNTS_ADMIN_H
#define SF_AUTH_ACCOUNTS_ADMIN_H

#include "state.h"

#define SF_AUTH_ADMIN "admin"

extern const sf_auth_fault sf_auth_no_account, sf_auth_last_admin;

/*
 * Call it before the call's locked account is deleted, is disabled or loses the feature `admin`. In
 * an app with sf_auth_admin_module it gives SF_CONFLICT, with the sentence of sf_auth_last_admin,
 * if that would leave no administrator. The answer holds until the transaction ends.
 */
SF_MUST_USE sf_status sf_auth_keep_admin(const sf_auth_call *call, sf_error *error);

/* Gives the call's locked account all of its budgets back, as an operator does. */
void sf_auth_unlock_fully(sf_auth_call *call, const char *by);

/* sf_auth_set_disabled, in the form of the other changes that take only an id. */
sf_status sf_auth_disable(const sf_task *task, int64_t id, sf_error *error);
sf_status sf_auth_enable(const sf_task *task, int64_t id, sf_error *error);

#endif
