/* Accounts and sign-in, and the limit check that guards them, for handlers of your own too. */
#ifndef SF_AUTH_H
#define SF_AUTH_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/* The JSON routes, the authenticator and the `user` commands. It loads sf_mail_module. */
extern const sf_module sf_auth_module;

/* The same flows as HTML pages. It loads sf_auth_module. */
extern const sf_module sf_auth_pages_module;

/* Mails an account's owner when its ways of signing in change, or a new device signs in. */
extern const sf_module sf_auth_notices_module;

/* Lets users change their email, by a link to the new address: as JSON routes, and as pages too. */
extern const sf_module sf_auth_email_module, sf_auth_email_pages_module;

/* Lets users delete their own account: as a JSON route, and as a page too. */
extern const sf_module sf_auth_deletion_module, sf_auth_deletion_pages_module;

/*
 * Spends a point of `by_address` for the client and, if that allows, one of `by_identifier` for the
 * client and the identifier together. Returns NULL to go on, or the finished refusal, which states
 * the longer wait if both limits are spent. Call it before validating or looking anything up, with
 * limits that have a key prefix and SF_FAIL_OPEN.
 *
 * The identifier, such as an email, is compared as sf_text_canonical makes it and kept only as a
 * hash. If it is NULL or blank, or `by_identifier` is NULL, the second layer is skipped. `key`,
 * which may be NULL, gets the second layer's key, or NULL if that layer did not count.
 */
SF_MUST_USE sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                                       const sf_limit *by_identifier, const char *identifier,
                                       const char **key);

/* Forgets the key that sf_auth_check gave, after a success. Takes a NULL key, and never fails. */
void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key);

/* An account as it was when it was read. Its texts are in the task's arena. */
typedef struct sf_auth_account {
    int64_t id; /* never changes and is never used again; sf_user has it as text */
    const char *email;
    const char *const *features; /* ends in NULL */
    bool disabled;
    bool hasPassword;
} sf_auth_account;

/* Reads the account with this email, as it was typed. SF_NOT_FOUND, with an id of 0, if none. */
sf_status sf_auth_find_user(const sf_task *task, const char *email, sf_auth_account *account,
                            sf_error *error);

/* The same by its id. */
sf_status sf_auth_get_user(const sf_task *task, int64_t id, sf_auth_account *account,
                           sf_error *error);

/*
 * The functions from here to sf_auth_revoke_feature write to the audit log, and give SF_NOT_FOUND
 * for an id that is no account's. Each joins the task's open transaction, if there is one, and a
 * refusal leaves that as it was. A hook's refusal and a refused deletion roll it back instead.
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
 * Changes the email at once, without a link to prove it. Links to the old one end, and sessions
 * stay. SF_CONFLICT if the email is taken, and SF_INVALID if it is none.
 */
sf_status sf_auth_set_email(const sf_task *task, int64_t id, const char *email, sf_error *error);

/* Sets the password, and ends all sessions and links. SF_INVALID if the policy refuses it. */
sf_status sf_auth_set_password(const sf_task *task, int64_t id, const char *password,
                               sf_error *error);

/* Disabling ends all sessions and links, and keeps the account from signing in. */
sf_status sf_auth_set_disabled(const sf_task *task, int64_t id, bool disabled, sf_error *error);

/* SF_CONFLICT if rows refer to the account without ON DELETE CASCADE. */
sf_status sf_auth_delete_user(const sf_task *task, int64_t id, sf_error *error);

/* Takes effect with the account's next request. SF_INVALID for a name that is no feature's. */
sf_status sf_auth_grant_feature(const sf_task *task, int64_t id, const char *feature,
                                sf_error *error);

/* SF_NOT_FOUND if the account does not have the feature. */
sf_status sf_auth_revoke_feature(const sf_task *task, int64_t id, const char *feature,
                                 sf_error *error);

/* Runs in the transaction of the change. Any result but SF_OK refuses it and rolls that back. */
typedef sf_status sf_auth_hook(const sf_task *task, const sf_auth_account *account,
                               sf_error *error);

typedef struct sf_auth_hooks {
    sf_auth_hook *created;  /* once the account's row is there */
    sf_auth_hook *deleting; /* while it is still there */

    /*
     * Runs in a job of each serving process, when an attack on sign-in has `started` and when it
     * has ended. `failures` are the site's in the last five minutes. A failure is logged.
     */
    sf_status (*attack)(const sf_task *task, bool started, int64_t failures, sf_error *error);
} sf_auth_hooks;

/*
 * Has the hooks run for every account, whether a sign-up, a command or the app makes the change.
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
 * Guards a sensitive action of the signed-in account. Its password must be in `field`, an
 * SF_PASSWORD that is not required; an account without one must have signed in during the last ten
 * minutes. Returns the finished refusal, or NULL. Call it outside a transaction.
 */
SF_MUST_USE sf_response *sf_auth_confirm_user(sf_request *req, const char *field);

/*
 * Signs in an account that the app has identified, and answers as POST /api/login does: with a
 * token, or with a challenge if a second factor is owed. A disabled or deleted account gets a 403.
 * `method` is a word for the audit log. It commits any open transaction, or refuses and undoes it.
 */
SF_MUST_USE sf_response *sf_auth_sign_in(sf_request *req, int64_t id, const char *method);

/*
 * The same for a page, in an app that loads sf_auth_pages_module. It leads to `next`, by way of the
 * second factor if one is owed. A `next` that is NULL or no path on this site is the home page.
 */
SF_MUST_USE sf_response *sf_auth_sign_in_page(sf_request *req, int64_t id, const char *method,
                                              const char *next);

SF_END_DECLS

#endif
