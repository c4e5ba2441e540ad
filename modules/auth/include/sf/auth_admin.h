/*
 * Running accounts with no shell and no mail: the first run, the pages for administrators and the
 * factory reset. The modules are in steadfast::auth-admin.
 */
#ifndef SF_AUTH_ADMIN_H
#define SF_AUTH_ADMIN_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/*
 * What an account with the feature `admin` may do: as JSON routes under /api/admin, and as pages
 * under /admin too. With either, the last such account that is not disabled cannot be deleted, be
 * disabled or lose the feature. A function that tries gives SF_CONFLICT.
 */
extern const sf_module sf_auth_admin_module, sf_auth_admin_pages_module;

/* Makes the first administrator: at POST /api/setup, and at /setup too. Loads the admin module. */
extern const sf_module sf_auth_setup_module, sf_auth_setup_pages_module;

/* Offers sf_auth_factory_reset to administrators. It loads both modules with pages above. */
extern const sf_module sf_auth_factory_reset_module;

/* These four need only sf_auth_module, and behave as the changes in sf/auth.h do. */

/* Gives the account its sign-in budgets back. */
sf_status sf_auth_unlock_user(const sf_task *task, int64_t id, sf_error *error);

/* Makes a link that sets a new password, and mails nothing. SF_INVALID if the account is disabled.
 */
sf_status sf_auth_make_reset_link(const sf_task *task, int64_t id, const char **link,
                                  sf_error *error);

/* Removes every second factor, and signs the account out. SF_NOT_FOUND if it has none. */
sf_status sf_auth_remove_2fa(const sf_task *task, int64_t id, sf_error *error);

/* Ends the account's sessions, mailed links and sign-ins under way. Its API keys stay. */
sf_status sf_auth_end_sessions(const sf_task *task, int64_t id, sf_error *error);

/* How many rows the two lists below give at most. */
#define SF_AUTH_PAGE_SIZE 50

/*
 * The accounts whose name contains `text`, in the order of their names, from after the name
 * `after`. Either may be NULL. Among more than 10,000 accounts the name must start with `text`. The
 * columns are `id`, `name`, `features` (with spaces between them), `disabled` and `createdAt`. It
 * needs sf_auth_admin_module.
 */
sf_rows *sf_auth_search_users(const sf_task *task, const char *text, const char *after);

/*
 * The audit log, the newest first: of one account or with an `id` of 0 of all, from below the event
 * `before` unless that is 0. The columns are `id`, `at`, `event`, `name`, `address`, `detail`, and
 * `by` for the signed-in user who made a change as an operator.
 */
sf_rows *sf_auth_list_events(const sf_task *task, int64_t id, int64_t before);

/* Whether the first administrator is still to be made. False without sf_auth_setup_module. */
bool sf_auth_setup_is_open(const sf_task *task);

/*
 * In one transaction, deletes all accounts, the audit log, bans and overrides, runs the app's
 * hooks, and opens set-up again. Then it removes a certificate that sf_tls_install stored. It needs
 * sf_auth_setup_module, closed sign-up and no open transaction, and is SF_INVALID otherwise.
 */
sf_status sf_auth_factory_reset(const sf_task *task, sf_error *error);

/*
 * Has a factory reset call `hook` in its transaction, before the accounts go. Any result but SF_OK
 * undoes the reset. Call it from the `configure` hook of a module that needs sf_auth_setup_module.
 */
sf_status sf_auth_on_factory_reset(sf_app *app,
                                   sf_status (*hook)(const sf_task *task, sf_error *error),
                                   sf_error *error);

SF_END_DECLS

#endif
