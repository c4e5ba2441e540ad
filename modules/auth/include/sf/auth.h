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

typedef struct sf_auth_options {
    bool withoutRoutes; /* no flow gets a JSON route, so the app's handlers call sf_auth_run */
    const char *scheme; /* such as "Token": `Authorization` may have it as well as "Bearer" */

    /* The app's defaults for SF_PASSWORD_MIN_LENGTH and SF_PASSWORD_MIN_BITS. 0 keeps ours. */
    int passwordMinLength;
    int passwordMinBits; /* -1 takes any password that is long enough */
} sf_auth_options;

/* Call it from the `configure` hook of a module that needs sf_auth_module. */
sf_status sf_auth_set_options(sf_app *app, const sf_auth_options *options, sf_error *error);

/* An account as it was when it was read. Its texts are in the task's arena. */
typedef struct sf_auth_account {
    int64_t id;                  /* never changes and is never used again; sf_user has it as text */
    const char *email;           /* NULL if its name is a user name */
    const char *const *features; /* ends in NULL */
    bool disabled;
    bool hasPassword;
    const char *name; /* what it signs in with: its email, or its user name */

    /* The rest is the module's own. */
    const char *legacy_email; /* what it had in release 0.1.0, or NULL for a later account */
    int64_t client_generation, key_generation, unlocks, newest_credential;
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

/* A password that has passed the policy and is hashed. */
typedef struct sf_auth_hashed {
    const char *hash;
} sf_auth_hashed;

/*
 * The two halves of sf_auth_add_user. Hash before your transaction begins, so that other writers
 * do not wait for the hash, and add the account inside it.
 */
sf_status sf_auth_hash_password(const sf_task *task, const char *email, const char *password,
                                sf_auth_hashed *hashed, sf_error *error);

/* The second half, which does no hashing. */
sf_status sf_auth_add_hashed_user(const sf_task *task, const char *email, sf_auth_hashed hashed,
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

/*
 * Deletes the account for good. SF_CONFLICT if rows refer to it without ON DELETE CASCADE. A job
 * then removes its mail, and the rows that a `purge` hook has left for later.
 */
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
    sf_auth_hook *created; /* once the account's row is there */

    /*
     * When a deletion becomes final, while the row is still there. To find out whether it would be
     * refused, it and `purge` also run when a user deletes their account, in a transaction that is
     * rolled back. So leave what cannot be undone to sf_db_after_commit or to a queued job.
     */
    sf_auth_hook *deleting;

    /*
     * Deletes a batch of the rows of an account whose deletion is final, and sets `*more` unless it
     * has found the last. It runs in one transaction after another, from a job that survives a
     * restart, and then the account's row goes.
     */
    sf_status (*purge)(const sf_task *task, int64_t id, bool *more, sf_error *error);

    /*
     * Drops what a thief may have set. It runs in the transaction of a recovery, a reset, a new
     * password, the removal of a way in, the ending of other sessions and the revoking of a key. It
     * cannot refuse, and its failure is logged.
     */
    sf_auth_hook *secured;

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

/* Why a flow refused. */
typedef enum sf_auth_cause {
    SF_AUTH_OK,
    SF_AUTH_INVALID,     /* a value is missing or wrong, such as a weak password */
    SF_AUTH_LIMITED,     /* a limit is spent */
    SF_AUTH_UNAVAILABLE, /* the database has failed, or the hashing queue is full */
    SF_AUTH_WRONG_PASSWORD,
    SF_AUTH_WRONG_CODE,
    SF_AUTH_DISABLED,
    SF_AUTH_NO_SESSION,
    SF_AUTH_SESSION_NEEDED, /* the user came with an API key or the like */
    SF_AUTH_CONFIRMATION_NEEDED,
    SF_AUTH_FACTOR_REQUIRED,
    SF_AUTH_DEAD_CHALLENGE,
    SF_AUTH_DEAD_LINK,
    SF_AUTH_NAME_TAKEN, /* the email or the user name */
    SF_AUTH_SIGNUP_REFUSED,
    SF_AUTH_NO_MAIL,
    SF_AUTH_LAST_WAY_IN,
    SF_AUTH_LAST_FACTOR,
    SF_AUTH_NOT_FOUND,
    SF_AUTH_DECLINED, /* by the step that was given to sf_auth_run_with */
    SF_AUTH_OTHER     /* a fault of one flow's own, which its `code` tells apart */
} sf_auth_cause;

/* A reason to refuse, as sf_reply_error takes it. */
typedef struct sf_auth_fault {
    int status;
    const char *code;
    const char *sentence; /* SF_MSG */
} sf_auth_fault;

/* How a flow, or one step of it, ended. All is zero for a success. */
typedef struct sf_auth_result {
    sf_auth_cause cause;
    const sf_auth_fault *fault;
    const char *field; /* for SF_AUTH_INVALID: the value at fault, and what is wrong with it */
    const char *sentence;
    const sf_limiter *limiter; /* these two come with SF_AUTH_LIMITED */
    sf_decision decision;
} sf_auth_result;

/* What a flow gives. After a refusal only `result` is set. */
typedef struct sf_auth_outcome {
    sf_auth_result result;
    int64_t id;                 /* the account's; 0 while a second factor is owed */
    const char *token;          /* of a new session, or the new token of the request's */
    const char *challenge;      /* in place of a token, while a second factor is owed */
    const char *const *factors; /* the names of those that will do */
    bool mustEnrol;             /* the session is only good for enrolling a second factor */
    bool signedOut;             /* the request's session has ended */
    json_t *values;             /* the other members of the JSON route's answer */
} sf_auth_outcome;

/* One thing that a person does. sf/auth_flow.h tells how to declare one. */
typedef struct sf_auth_flow sf_auth_flow;

/*
 * The flows behind these routes, in this order: /api/login, /api/2fa/verify, /api/logout,
 * /api/password, /api/reset, /api/reset/confirm, /api/signup and /api/signup/confirm. Each takes
 * its route's fields as values.
 */
extern const sf_auth_flow sf_auth_login_flow, sf_auth_verify_flow, sf_auth_logout_flow,
    sf_auth_password_flow, sf_auth_reset_flow, sf_auth_reset_confirm_flow, sf_auth_signup_flow,
    sf_auth_signup_confirm_flow;

/* Those of /api/email and /api/email/confirm, in an app that loads sf_auth_email_module. */
extern const sf_auth_flow sf_auth_email_flow, sf_auth_email_confirm_flow;

/*
 * Takes `email` and `password`, adds the account at once and signs it in, whatever SF_SIGNUP says.
 * Nothing proves that the address is the client's, and a refusal tells that it has an account.
 */
extern const sf_auth_flow sf_auth_register_flow;

/*
 * Gives the signed-in account a new `email`, a new `password` or both, and either may be NULL. It
 * asks for no proof but the session, which keeps its token, so whoever steals that can take the
 * account. Use it only for an API whose shape is fixed. With SF_USERNAMES it takes `username`.
 */
extern const sf_auth_flow sf_auth_update_flow;

/*
 * Runs a flow with an SF_JSON of values, and with the limits, guard, audit log and notices of its
 * route. Pass NULL for a value that is missing or invalid, and the attempt still counts. It sets
 * the cookie that makes a device known, and no other. Call it outside a transaction.
 */
SF_MUST_USE sf_auth_outcome sf_auth_run(sf_request *req, const sf_auth_flow *flow, sf_data values);

/* Writes the app's own rows for the account with this id. False undoes the whole flow. */
typedef bool sf_auth_step(sf_request *req, int64_t id, void *data);

/*
 * The same, with `step` run last in the flow's transaction, unless the flow ends in a challenge.
 * Passwords are hashed before that.
 */
SF_MUST_USE sf_auth_outcome sf_auth_run_with(sf_request *req, const sf_auth_flow *flow,
                                             sf_data values, sf_auth_step *step, void *data);

/* The refusal that the built-in route would send, or NULL for a success. */
SF_MUST_USE sf_response *sf_auth_refusal(sf_request *req, sf_auth_result result);

/* Sets the session cookie to the outcome's token, or deletes it if the session has ended. */
void sf_auth_set_cookie(sf_request *req, const sf_auth_outcome *outcome);

/* The token in the request's `Authorization`, as a bearer's or under the app's scheme, or NULL. */
const char *sf_auth_request_token(sf_request *req);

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
