/*
 * Running accounts with no shell and no mail: the first run, the pages for administrators and the
 * factory reset. The modules are in steadfast::auth-admin.
 */
#ifndef SF_AUTH_ADMIN_H
#define SF_AUTH_ADMIN_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/*
 * What an account with the feature `admin` may do: as JSON routes, and as the pages /admin/users,
 * /admin/new-user, /admin/events and /admin/limits too. The routes are under /api/admin:
 *
 *     GET  /accounts?q=&after=          Searches, as sf_auth_search_users does
 *     GET  /accounts/:id                Shows one
 *     POST /accounts                    Adds one: email or username, password, features
 *     POST /accounts/:id/disable        And /enable, /delete, /unlock, /end-sessions, /remove-2fa
 *     POST /accounts/:id/grant          And /revoke; both take `feature`
 *     POST /accounts/:id/password       Sets `password`, which unlocks the account too
 *     POST /accounts/:id/reset-link     Gives a `link` to hand over
 *     GET  /events?account=&before=     Reads the audit log, as sf_auth_list_events does
 *     GET  /limits/bans                 Lists the bans
 *     POST /limits/ban                  Bans `key`, from one `limit` or all, for a `duration`
 *     POST /limits/free                 Lifts the ban of `key`, and forgets its count in `limit`
 *
 * An account's page is /admin/users/:id. Each change has a page under that, or under /admin/limits,
 * with the last word of its route.
 *
 * An API key with the feature may read. A change needs a session that began or was confirmed in the
 * last ten minutes, or else the field `currentPassword`. A list gives the `after` or `before` of
 * its next page. The limit `sf.admin` counts by address.
 *
 * A ban lasts a day by default. Freeing an address from `login` ends its blocks for the accounts
 * that it has lately tried. Wrong passwords also count by account, so to let a user back in, unlock
 * the account. Without SF_BASE_URL, a reset link has the address at which the administrator reached
 * the app.
 *
 *     409 last_admin         The change would leave no administrator.
 *     409 own_ban            The ban would hit its own maker.
 *     409 no_such_feature    The account does not have it.
 *     409 no_second_factor   The account has none to remove.
 *     409 account_disabled   A disabled account gets no reset link.
 *
 * With either module, the last administrator who is not disabled cannot be deleted, be disabled or
 * lose the feature, by any route, command or function. A function that tries gives SF_CONFLICT. An
 * administrator who deletes their own account loses the feature, and undoing the deletion does not
 * bring it back.
 */
extern const sf_module sf_auth_admin_module, sf_auth_admin_pages_module;

/*
 * Makes the first administrator and signs it in: at POST /api/setup, and at /setup too. It takes
 * `code`, `password`, and `email` or `username`. It loads sf_auth_admin_module.
 *
 * Set-up is open while the app has never had an account and sign-up is closed. It succeeds once,
 * however many processes share the database, and is 404 `setup_closed` from then on. Deleting every
 * account does not open it again; a factory reset does.
 *
 * The code is SF_SETUP_CODE, which needs eight letters or digits and is never logged. Give each
 * device its own. Without that, it is 64 random bits, which the server logs as a warning when it
 * starts. Case, spaces and dashes do not matter.
 *
 * A wrong code gets 403 `wrong_code`, and counts by address in `sf.setup-ip`. With SF_SETUP_CODE it
 * also counts in `sf.setup`, which all clients share, so someone with many addresses can delay a
 * set-up.
 */
extern const sf_module sf_auth_setup_module, sf_auth_setup_pages_module;

/*
 * Offers sf_auth_factory_reset at /admin/factory-reset, at POST /api/admin/factory-reset with
 * `erase=true`, and as the command `factory-reset --erase`. The first two ask for an
 * administrator's password and second factor. Leave it out of a site where no one person should be
 * able to erase everything. It loads both modules with pages above.
 */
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
 * `deleting` and reset hooks, and opens set-up again. So a power cut leaves either the old owner or
 * a set-up. Then it removes a certificate that sf_tls_install stored. The secret, the app's time
 * and the counts of limits stay. It needs sf_auth_setup_module, closed sign-up and no open
 * transaction, and is SF_INVALID otherwise.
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
