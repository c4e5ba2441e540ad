/* Accounts and sign-in. Your own handlers can also use the check of limits that guards sign-in. */
#ifndef SF_AUTH_H
#define SF_AUTH_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/*
 * The JSON routes, the authenticator, the `user` commands, and the mail that tells an account's
 * owner of a change. It loads sf_mail_module.
 */
extern const sf_module sf_auth_module;

/* The same flows as HTML pages. It loads sf_auth_module. */
extern const sf_module sf_auth_pages_module;

/* Lets users change their email, by a link to the new address: as JSON routes, and as pages too. */
extern const sf_module sf_auth_email_module, sf_auth_email_pages_module;

/* Lets users delete their own account: as a JSON route, and as a page too. */
extern const sf_module sf_auth_deletion_module, sf_auth_deletion_pages_module;

/*
 * Guards a handler against guessing, with two limits. It spends a point of `by_address` for the
 * client and, if that allows, one of `by_identifier` for the client and the identifier together.
 * Returns NULL to go on, or the finished refusal, which states the longer wait if both limits are
 * spent. Call it before validating or looking anything up, with limits that have a key prefix and
 * SF_FAIL_OPEN. A 503 gives both points back, so call sf_gate_keep once a guess has proved wrong.
 *
 * The identifier, such as an email, is compared as sf_text_canonical makes it and kept only as a
 * hash. If it is NULL or blank, or `by_identifier` is NULL, the second limit is skipped. `key`,
 * which may be NULL, gets the key under which the second limit counted, or NULL if it did not
 * count.
 */
SF_MUST_USE sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                                       const sf_limit *by_identifier, const char *identifier,
                                       const char **key);

/*
 * Clears the count under the key that sf_auth_check gave. Call it after a success. It takes a NULL
 * key, and never fails.
 */
void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key);

/* An account as it was when it was read. Its texts are in the task's arena. */
typedef struct sf_auth_account {
    int64_t id; /* never changes and is never used again; sf_user has it as text */
    const char *email;
    const char *const *features; /* ends in NULL */
    bool disabled;
    bool hasPassword;
} sf_auth_account;

/*
 * Reads the account with this email, which may be as a user typed it, in any case and with spaces
 * around it. If there is none, it gives SF_NOT_FOUND and an id of 0.
 */
sf_status sf_auth_find_user(const sf_task *task, const char *email, sf_auth_account *account,
                            sf_error *error);

/* The same by its id. */
sf_status sf_auth_get_user(const sf_task *task, int64_t id, sf_auth_account *account,
                           sf_error *error);

/*
 * The functions from here to sf_auth_revoke_feature write to the audit log, and give SF_NOT_FOUND
 * for an id that is no account's. Each joins the task's open transaction, if there is one, or else
 * uses one of its own. When a function refuses a change, your transaction stays open and keeps your
 * earlier changes. There are two exceptions, which roll it all back: a refusal by a hook, and a
 * deletion that is refused.
 */

/*
 * Adds an account. `features` is SF_NAMES or NULL, and `id`, which may be NULL, gets the account's.
 * SF_CONFLICT if the email is taken; SF_INVALID for a bad email or feature name, or a password that
 * the policy refuses.
 */
sf_status sf_auth_add_user(const sf_task *task, const char *email, const char *password,
                           const char *const *features, int64_t *id, sf_error *error);

/* The same for an account that signs in some other way. A reset link can give it a password. */
sf_status sf_auth_add_passwordless_user(const sf_task *task, const char *email,
                                        const char *const *features, int64_t *id, sf_error *error);

/*
 * Changes the email at once, without a link to prove it. Links that were mailed to the old address
 * stop working, and sessions stay. SF_CONFLICT if the email is taken, and SF_INVALID if the text is
 * no address.
 */
sf_status sf_auth_set_email(const sf_task *task, int64_t id, const char *email, sf_error *error);

/*
 * Sets the password, and ends all the account's sessions, mailed links and API keys. SF_INVALID if
 * the password policy refuses it.
 */
sf_status sf_auth_set_password(const sf_task *task, int64_t id, const char *password,
                               sf_error *error);

/*
 * Disables or enables the account. Disabling ends all its sessions, mailed links and API keys, and
 * keeps it from signing in.
 */
sf_status sf_auth_set_disabled(const sf_task *task, int64_t id, bool disabled, sf_error *error);

/* Deletes the account. SF_CONFLICT if rows refer to it without ON DELETE CASCADE. */
sf_status sf_auth_delete_user(const sf_task *task, int64_t id, sf_error *error);

/*
 * Grants a feature, from the account's next request on. SF_INVALID if the name is not valid for a
 * feature.
 */
sf_status sf_auth_grant_feature(const sf_task *task, int64_t id, const char *feature,
                                sf_error *error);

/* Takes a feature away. SF_NOT_FOUND if the account does not have it. */
sf_status sf_auth_revoke_feature(const sf_task *task, int64_t id, const char *feature,
                                 sf_error *error);

/* Runs in the transaction of the change. Any result but SF_OK refuses it and rolls that back. */
typedef sf_status sf_auth_hook(const sf_task *task, const sf_auth_account *account,
                               sf_error *error);

typedef struct sf_auth_hooks {
    sf_auth_hook *created;  /* once the account's row is there */
    sf_auth_hook *deleting; /* while it is still there */

    /*
     * Runs in a job of each serving process: with `started` true when an attack on sign-in starts,
     * and false when it ends. `failures` is the number of failed sign-ins across the site in the
     * last five minutes. If the hook fails, that is logged.
     */
    sf_status (*attack)(const sf_task *task, bool started, int64_t failures, sf_error *error);
} sf_auth_hooks;

/*
 * Registers the hooks for every account, whether a sign-up, a command or the app makes the change.
 * Call it from the `configure` hook of a module that needs sf_auth_module. It copies `hooks`.
 */
sf_status sf_auth_add_hooks(sf_app *app, const sf_auth_hooks *hooks, sf_error *error);

/* The rest is for handlers, in an app that loads sf_auth_module. */

/*
 * Checks a password as POST /api/login does, with its limits, its hashing queue and its answers,
 * but signs nobody in and asks for no second factor. Returns the finished refusal, or NULL with the
 * account's id. Call it outside a transaction.
 */
SF_MUST_USE sf_response *sf_auth_check_password(sf_request *req, const char *email,
                                                const char *password, int64_t *id);

/*
 * Guards a sensitive action of the signed-in account. The request must have the account's password
 * in the field named `field`. Declare that as an SF_PASSWORD that is not required, because an
 * account may have no password; such an account must instead have signed in or confirmed itself
 * during the last ten minutes. Returns the finished refusal, or NULL. Call it outside a
 * transaction.
 */
SF_MUST_USE sf_response *sf_auth_confirm_user(sf_request *req, const char *field);

/*
 * Signs in an account that the app has identified, and answers as POST /api/login does: with a
 * token or, if the account has a second factor, with a challenge that asks for it. A disabled or
 * deleted account gets a 403. `method` is a word for the audit log. An open transaction is
 * committed, or rolled back if the sign-in is refused.
 */
SF_MUST_USE sf_response *sf_auth_sign_in(sf_request *req, int64_t id, const char *method);

/*
 * The same for a page, in an app that loads sf_auth_pages_module. It redirects to `next`, after
 * asking for the second factor if the account has one. If `next` is NULL or no path on this site,
 * it redirects to the home page.
 */
SF_MUST_USE sf_response *sf_auth_sign_in_page(sf_request *req, int64_t id, const char *method,
                                              const char *next);

SF_END_DECLS

#endif
