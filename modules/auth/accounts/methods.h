/*
 * The ways in which an account proves itself, and the rules that span all of them. The password and
 * one-time codes are built in. Any other is a module that needs sf_auth_module and registers here.
 */
#ifndef SF_AUTH_METHODS_H
#define SF_AUTH_METHODS_H

#include "accounts/users.h"
#include "result.h"

/* A module that only fills a slot of the pages registers with `name` and `page_data` alone. */
typedef struct sf_auth_method {
    const char *name; /* as the audit log, a challenge's `factors` and templates call it */
    bool (*held_by)(const sf_task *task, const sf_auth_user *user);
    bool way_in;        /* a sign-in can begin with it */
    bool second_factor; /* an account that holds it owes a second factor, and this one will do */
    bool both_factors;  /* a sign-in that begins with it owes nothing more */

    /* A second factor's `held_by` as an SQL condition on a row of auth_users, for a long list. */
    const char *held_sql;

    /* The paths of its routes and pages that an account needs to gain it as a second factor. */
    const char *const *enrol_paths;

    /* Takes a second factor away from an account that has lost it. */
    void (*remove)(const sf_task *task, const sf_auth_user *user);

    /*
     * What the templates in auth/slots/ see as `methods.NAME`, in the request's arena. `user` is
     * the signed-in account or the one that owes a factor, and NULL on the sign-in page.
     */
    json_t *(*page_data)(sf_request *req, const sf_auth_user *user);
} sf_auth_method;

/* Call it from a `configure` hook. `method` lasts as long as the app. */
sf_status sf_auth_method_register(sf_app *app, const sf_auth_method *method, sf_error *error);

/*
 * The names of the second factors of which the account must give one after it has proved `first`,
 * or NULL if it owes none. With NULL for `first`, these are all that it holds.
 */
const char *const *sf_auth_factors_owed(const sf_task *task, const sf_auth_user *user,
                                        const sf_auth_method *first);

/* Whether the app requires a second factor, and this account has none. */
bool sf_auth_must_enrol(const sf_task *task, const sf_auth_user *user);

/*
 * Call it in the transaction in which an owner has removed a credential. If that was the last way
 * in, or the last second factor where one is required, it undoes the transaction and refuses. Of
 * two removals at once, the later sees the earlier.
 */
SF_MUST_USE sf_auth_result sf_auth_vet_removal(const sf_task *task, const sf_auth_user *user,
                                               const sf_auth_method *removed);

/* Removes every second factor, for an operator. False if the account has none. */
bool sf_auth_remove_second_factors(const sf_task *task, const sf_auth_user *user);

#endif
