/*
 * Accounts and sign-in. The modules and functions come first. After them is the reference to what
 * the modules serve: the routes, pages, limits, notices, recovery and commands.
 */
#ifndef SF_AUTH_H
#define SF_AUTH_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/*
 * The JSON routes, the authenticator, the `user` commands, and the mail that tells an account's
 * owner of a change. It loads sf_mail_module. An app that loads no pages must serve those that
 * mailed links open: /reset/confirm, /signup/confirm and /account/recover.
 */
extern const sf_module sf_auth_module;

/*
 * The same flows as HTML forms, which need no script and count against the same limits. It loads
 * sf_auth_module.
 */
extern const sf_module sf_auth_pages_module;

/*
 * Lets users change their email: as JSON routes, and as pages too. It is a sensitive change.
 *
 *     POST   /api/email          email, password, code   Mails a link to the new address
 *     POST   /api/email/confirm  token                   Does what sf_auth_set_email does
 *     GET    /api/email                                  Gives the `pending` address, or null
 *     DELETE /api/email                                  Cancels the change
 *
 * An address that has an account gets a note without a link, and the answer and the work are the
 * same. The link dies when the password changes, or the user asks for another address.
 *
 * The link alone changes nothing, since a typing error may have sent it to a stranger. It needs a
 * session of the account, or else `password`, with `code` if codes are on. An account that has no
 * password, or whose only second factor is a passkey, must sign in first.
 */
extern const sf_module sf_auth_email_module, sf_auth_email_pages_module;

/*
 * Lets users delete their own account: at POST /api/account/delete, and on a page too. It is a
 * sensitive change, with `password` and `code`. If a hook or one of the app's constraints refuses,
 * the answer is 409 `deletion_refused`.
 *
 * The account is closed at once. Nobody can sign in to it, the functions here do not find it, and
 * its address is free to sign up again. Its row in `auth_users` stays, with `closed = 1` and a
 * placeholder in `email`, and so do the app's rows that refer to it.
 *
 * The deletion is final after a week, not counting jumps of the clock. It is final at once where
 * there is no mail, and for sf_auth_delete_user and `user delete`; that command also finishes a
 * closed account at the address. A job then takes these steps. It goes on after a restart, and
 * tries a step that has failed every ten minutes.
 *
 * 1. The `deleting` hooks run. The account's audit events lose their email, address and detail, and
 *    its journal and queued jobs are deleted.
 * 2. The `purge` hooks run, with rests in which other writers get their turns.
 * 3. The account's row is deleted, with what is left under ON DELETE CASCADE.
 * 4. Mail that is queued or in the mail folder is deleted, for each address that the account has
 *    had and no other account uses. That includes a farewell which a hook has just queued.
 * 5. SQLite's log is emptied, so that no file holds the deleted bytes.
 *
 * Backups and the app's logs keep what they hold, and PostgreSQL keeps deleted rows until it reuses
 * their space. Counts of limits and refusals, and sealed drafts of forms, stay until they expire.
 */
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
 *
 * ```c
 * bool pin_is_right(sf_request *req);
 *
 * const sf_limit by_address = { .limit = 20, .window = "1m", .keyPrefix = "pin-ip",
 *                               .onStoreError = SF_FAIL_OPEN };
 * const sf_limit by_card = { .limit = 5, .window = "1m", .keyPrefix = "pin",
 *                            .onStoreError = SF_FAIL_OPEN };
 *
 * static sf_response *redeem(sf_request *req) // on a route with .deferBody = true
 * {
 *     const char *card = sf_request_field(req, "card"), *key;
 *     sf_response *refusal = sf_auth_check(req, &by_address, &by_card, card, &key);
 *     if (refusal || (refusal = sf_request_validate(req)))
 *         return refusal;
 *     if (!pin_is_right(req))
 *         return sf_reply_error(req, 401, NULL, "Wrong card or PIN.");
 *     sf_auth_check_forget(req, &by_card, key);
 *     return sf_reply_empty(req, 204);
 * }
 * ```
 */
SF_MUST_USE sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                                       const sf_limit *by_identifier, const char *identifier,
                                       const char **key);

/*
 * Clears the count under the key that sf_auth_check gave. Call it after a success. It takes a NULL
 * key, and never fails.
 */
void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key);

/* What an app decides about sign-in in its code. */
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
 * stop working, sessions stay, and no budget is refilled. SF_CONFLICT if the email is taken, and
 * SF_INVALID if the text is no address.
 */
sf_status sf_auth_set_email(const sf_task *task, int64_t id, const char *email, sf_error *error);

/*
 * Sets the password, unlocks the account, and ends all its sessions, mailed links and API keys.
 * SF_INVALID if the password policy refuses it.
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
 * Grants a feature, from the account's next request on. SF_INVALID unless its name has 1 to 64
 * ASCII letters, digits, dots, underscores, colons and dashes, and does not start with a dash.
 */
sf_status sf_auth_grant_feature(const sf_task *task, int64_t id, const char *feature,
                                sf_error *error);

/* Takes a feature away. SF_NOT_FOUND if the account does not have it. */
sf_status sf_auth_revoke_feature(const sf_task *task, int64_t id, const char *feature,
                                 sf_error *error);

/*
 * Runs in the transaction of the change. Any result but SF_OK refuses it and rolls that back. A
 * function or a command then gives the hook's error. A sign-up logs it and answers 403
 * `signup_refused`, or 503 for SF_UNAVAILABLE.
 */
typedef sf_status sf_auth_hook(const sf_task *task, const sf_auth_account *account,
                               sf_error *error);

/* Each hook may be NULL. */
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
     * also runs when an operator disables the account, removes its second factors, or ends
     * everyone's sessions or keys. It cannot refuse, and its failure is logged.
     *
     * A request is signed in before its body is read, so one that a thief holds open can still
     * write after the hook. The sample's webhook shows how to refuse that.
     */
    sf_auth_hook *secured;

    /*
     * Runs in a job of each serving process: with `started` true when an attack on sign-in starts,
     * and false when it ends. `failures` is the number of failed sign-ins across the site in the
     * last five minutes. If the hook fails, that is logged. No hook hears of an attack that ends
     * while the app is stopped, so clear any flag of yours at start-up.
     */
    sf_status (*attack)(const sf_task *task, bool started, int64_t failures, sf_error *error);
} sf_auth_hooks;

/*
 * Registers the hooks for every account, whether a sign-up, a command or the app makes the change.
 * Call it from the `configure` hook of a module that needs sf_auth_module. It copies `hooks`.
 */
sf_status sf_auth_add_hooks(sf_app *app, const sf_auth_hooks *hooks, sf_error *error);

/* The remaining declarations are for handlers, in an app that loads sf_auth_module. */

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
 * It has no route, because nothing proves that the address is the client's, and a refusal tells
 * that it has an account. It counts under `sf.register-ip`: 60 an hour for each address.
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
 * The same, with `step` run last in the flow's transaction, after any password is hashed. A sign-in
 * that ends in a challenge does not run it, so give the step to sf_auth_verify_flow too.
 */
SF_MUST_USE sf_auth_outcome sf_auth_run_with(sf_request *req, const sf_auth_flow *flow,
                                             sf_data values, sf_auth_step *step, void *data);

/*
 * The refusal that the built-in route would send, or NULL for a success. If your route's own fields
 * are invalid it says that instead, so give them their types, and a 422 uses your names for them.
 */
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

/*
 * ### Routes
 *
 * The `openapi` command describes them in full. A success has `"ok": true`, except that of a GET.
 * A body may have 16 KiB.
 *
 *     Route                          Takes                          Gives
 *     POST /api/login                email, password                token, or a challenge
 *     POST /api/2fa/verify           challenge, code                token
 *     POST /api/reset                email                          a link by mail
 *     POST /api/reset/confirm        token, password
 *     POST /api/signup               email                          a link by mail
 *     POST /api/signup/confirm       token, password                token
 *
 * These need a user, and all but the first need a session:
 *
 *     GET  /api/me                                                  id, email, features
 *     POST /api/logout
 *     POST /api/password             currentPassword, newPassword   token
 *     GET  /api/sessions                                            sessions, the latest 100
 *     DELETE /api/sessions/:id                                      (without :id, all others)
 *     GET  /api/2fa                                                 enabled, recoveryCodesLeft
 *     POST /api/2fa/enrol            password                       secret, uri, qr as SVG
 *     POST /api/2fa/confirm          code                           recoveryCodes
 *     POST /api/2fa/recovery-codes   password, code                 new recoveryCodes
 *     POST /api/2fa/confirm-session  a recovery code as `code`      token
 *     POST /api/2fa/disable          password, code
 *
 * A challenge comes with `twoFactor`, and the `factors` that will do. Each of `sessions` has `id`,
 * `current`, `createdAt`, `usedAt`, `address` and `agent`, and tells how it began in `method`,
 * `credentialName` and `secondFactor`.
 *
 * A user with the feature `admin` also has POST /api/admin/unlock, which takes `email`, and GET
 * /api/admin/limits/top?minutes=10, which gives the rows of sf_top_refusals as `top`.
 *
 * These are the refusals of all ways of signing in. The header of each way has its further ones.
 *
 *     400 invalid_token            The link is wrong, used or expired.
 *     400 invalid_challenge        The sign-in has expired, and must start again.
 *     401                          The password is wrong, or the account is unknown or disabled.
 *     401 wrong_code               The code is wrong or used.
 *     401 wrong_clock              The same, while the server's clock is in doubt.
 *     403 account_disabled         A disabled account has proved itself without a password.
 *     403 session_needed           The user came with an API key or the like.
 *     403 confirmation_needed      A sensitive change needs a more recent proof.
 *     403 second_factor_required   The account must enrol one first.
 *     403 signup_refused           A hook has refused the account.
 *     404                          Sign-up is closed.
 *     409 email_taken              Another account has it. With user names: username_taken.
 *     409 mail_unavailable         The app cannot send mail.
 *     409 last_way_in              The account would have no way to sign in.
 *     409 last_second_factor       The app requires one, and this is the account's last.
 *     409 2fa_on, 2fa_off          Codes are on, or off, already.
 *     409 2fa_not_begun            No enrolment is under way.
 *     409 declined                 The step of sf_auth_run_with has returned false.
 *     422                          A field is missing or wrong, as is a wrong current password.
 */

/*
 * ### Sessions
 *
 * A token has 256 random bits, and an account may have any number of sessions. The cookie
 * `sf_session` is `HttpOnly` and `SameSite=Lax`. With an https SF_BASE_URL, cookies are also
 * `Secure` and `__Host-`.
 *
 * A request's first live session counts: the bearer token's, and then that of any of the first
 * eight cookies with that name. A bearer token that another module knows comes before a cookie.
 * Signing out ends the bearer token's session if that is live, and otherwise every session that
 * those cookies name. Signing in on a page ends the session that the browser had.
 *
 * A session gets a new token and a new `id`, and keeps its age, when it changes the password,
 * confirms its owner, or enrols a second factor that is required. The old token then gets 401.
 *
 * A new password ends the account's other sessions and its API keys, and so must differ from the
 * current one. Turning codes on or adding a first passkey ends the other sessions. Removing a
 * passkey, a provider or the codes ends every other session that has used or added it. A session
 * that has used several credentials, or that began under release 0.2.0 or earlier, ends with any
 * removal.
 */

/*
 * ### Emails, user names and passwords
 *
 * Emails are compared trimmed, lower-cased and in NFC. `jo@bücher.example` and
 * `jo@xn--bcher-kva.example` are one account, which is created and counted under the first. Where
 * release 0.1.0 made an account for each, each spelling reaches its own.
 *
 * With SF_USERNAMES, `username` takes the place of `email` in routes, forms, flows and /api/me, and
 * commands and functions take the name. It is compared as an email is. A new one has up to 64
 * letters, digits, dots, dashes and underscores, and does not start with a dash.
 *
 * - Such an account gets no mail, and the routes that ask for mail are absent. For a forgotten
 *   password, an operator hands over a link from `user reset-link`.
 * - POST /api/signup takes `username` and `password`, and gives a `token` at once.
 * - An account that has an email signs in with that as its user name, and still gets its notices.
 * - The `email` of an sf_user, and a template's `user.email`, hold the user name.
 *
 * A password is normalised to NFC and never trimmed or cut. It has at most 256 characters. It is
 * hashed with Argon2id, and again at sign-in if the configured cost has risen.
 *
 * A new password is refused, with the reason, if libzxcvbn expects it to fall within about a
 * hundred million guesses (SF_PASSWORD_MIN_BITS). The account's email and the app's name count as
 * known words. The library knows English, and overrates text in other scripts. A password that an
 * account already has keeps working.
 *
 * A mailed link lasts 15 minutes and works once. A reset ends all the account's sessions and links,
 * signs nobody in, and keeps the second factors and the other ways in. It can give an account its
 * first password.
 */

/*
 * ### Second factors
 *
 * A code is RFC 6238's, of six digits, from the current 30 seconds or those either side, and works
 * once. Only its letters and digits count, in any case and any script. A challenge lasts 5 minutes.
 * An enrolment waits 15 for its code, and starting it again in that time and session gives the same
 * secret.
 *
 * An account gets ten recovery codes with its first second factor, gets new ones when it turns
 * codes on, and loses them with its last factor. Each stands in once for a code or a passkey, and
 * needs no clock.
 *
 * Where a sensitive change needs a second factor, that is the field `code` while codes are on.
 * Otherwise the session must have used or added a passkey, or given a recovery code, in the last
 * ten minutes.
 *
 * With SF_SECOND_FACTOR=required, the sign-in of an account without one has `"mustEnrol": true`.
 * Its sessions and API keys, old ones too, then get 403 `second_factor_required` from any route
 * that needs a user, and are strangers to other routes. A page leads to /account/2fa. Enrolling
 * signs that session in fully. After `user remove-2fa` the account must enrol again.
 */

/*
 * ### Limits
 *
 * The `routes` command shows each route's limits with their numbers. This is what they count:
 *
 *     Prefix                         Counts                                By
 *     login-ip                       every login, malformed ones too       address
 *     login                          logins since a success or a reset     address and email
 *     login-account                  failed logins                         email, or known client
 *     reset-ip, signup-ip            requests                              address
 *     reset, signup                  requests                              address and email
 *     reset-mail, signup-mail        mail, silently                        email
 *     reset-confirm, signup-confirm  failures, but not weak passwords      address
 *     sf.link-tries                  passwords offered with a live link    email
 *     sf.register-ip                 sign-ups that need no mail            address
 *     2fa-verify                     failures                              address, and account
 *     2fa-account                    wrong codes; no reset clears it       account
 *     account-ip                     sensitive changes                     address
 *     account-password               wrong current passwords               account
 *     sf.email-change                requests with the right password      account
 *     sf.email-mail                  mail, silently                        new email, less a +tag
 *     sf.email-confirm               failures                              address
 *     sf.account-delete              requests with the right password      account
 *     sf.recover-ip                  tries at a recovery                   address
 *
 * All of them fail open. Keys hold an email's SHA-256, never the email. An account's own budgets
 * belong to its id, and what strangers have spent follows it to a new email, so a change of email
 * refills nothing.
 *
 * A 429 states the longest wait of all the limits that are spent. A request that fails on our side
 * costs no point, unless its password or code had been found wrong. A login that its address's
 * limits refuse reads the database only if it has a device cookie, or `sf.login-spent` has noted a
 * spent budget that may be its own.
 *
 * A known client's success refills its `login-account` budget. The cookie is looked at before the
 * address, and the address `global` is never known. A new password forgets all known clients. A
 * reset refills the budgets for passwords, and makes its browser known. If the account has a second
 * factor, it makes the address known instead, for 15 minutes.
 *
 * When `login-ip` or `login` refuses a login that has the account's device cookie, it is counted
 * against two other budgets with the numbers of `login`: the device's own, and one that the
 * account's devices at that address share. A success refills neither, and `login-account` still
 * applies. At the second factor, the cookie passes the address's limits too.
 */

/*
 * ### The hashing queue, and proofs of work
 *
 * Those who wait for a hash stand in three lanes of 32 places:
 *
 *     Lane            Who goes first                May hold
 *     Known clients   the fewest turns lately       four places for each account
 *     With a proof    the harder proof              an eighth of the workers
 *     Strangers       the first to come             three quarters of the workers
 *
 * In a full lane, a client takes the place of the last one if it would go before that one. Whoever
 * has no place tries the next lane, and in the end gets a 503. So does a stranger whom more than 32
 * proofs have overtaken.
 *
 * One slot at hashing is for known clients alone. A known client's turns are those of its account
 * plus those of its IPv4 address or IPv6 /48, which `sf.hash-turns` counts for ten minutes. With
 * more than 30, it waits behind the other lanes for any other slot. So someone with many accounts
 * cannot crowd out ordinary owners.
 *
 * The 503 has `"work": {"challenge": "...", "bits": 16}`. Find a decimal NONCE for which the
 * SHA-256 of `CHALLENGE:NONCE` starts with `bits` zero bits, and repeat the request with the header
 * `X-Proof-Of-Work: CHALLENGE:NONCE`. A client that ignores `work` can try again as after any 503.
 *
 * - A challenge lasts two minutes, and is good only from the address that got it. A proof lifts no
 *   limit.
 * - A proof works once on all hosts that share a store, where `sf.proofs` notes it, and otherwise
 *   once in each process. With limiting turned off it can be used again.
 * - A bad, stale or used proof counts as none. A good one may get a 503 too, so be ready to solve
 *   another.
 * - The difficulty starts at 16 bits. It rises by one a second while the lane for proofs is half
 *   full, up to 22, and falls by one in ten seconds while it is not, down to 14. A proof that is
 *   two bits behind is stale.
 *
 * The forms of /login, /reset/confirm and /signup/confirm end in `{{> auth/work.html}}`; keep that
 * if you replace them. Its script solves proofs for up to 100 seconds. It needs `crypto.subtle`,
 * which browsers have only on https and localhost. Without that, a 503 asks the person to try
 * again.
 *
 * A proof gives a flood a price, and does not tell people from programs. A native solver is far
 * faster than a browser, and raises the difficulty for everyone. The metrics are
 * `sf_hash_queue_running`, `sf_hash_queue_waiting`, `sf_hash_queue_served_total` and
 * `sf_hash_queue_refused_total`.
 */

/*
 * ### Attacks
 *
 * The module counts wrong emails and passwords across the site, over the current minute and the
 * four before it. An attack starts at SF_ATTACK_FAILURES and ends below half of that. Each process
 * looks every five seconds, and logs both. The count refuses nobody. Processes that share a store
 * count together, under `sf.login-failures`; otherwise each counts its own.
 *
 *     sf_login_failures_total    This process's failures since it started
 *     sf_login_failures_recent   The site's count. Take the max over processes, not the sum.
 *     sf_login_attack            1 during an attack
 *
 * `limits top` shows who gets the most 429s, in all processes that share the database. The client
 * is a user's id, if the request had been signed in by then and the id is a number, and otherwise
 * the address. A limit's own key is never shown, since it may be an email or a secret. The 200
 * largest counts of each minute are kept for an hour, so a count may be too low, but never too
 * high.
 */

/*
 * ### Mail
 *
 * The templates of the links are in `templates/mail/`: `reset.txt`, `signup.txt`, `email.txt`,
 * `recover.txt`, and OpenID Connect's `confirm.txt`. Each sees `link`. An address that has an
 * account gets `signup-taken.txt` or `email-taken.txt` instead. Mailed links come from SF_BASE_URL,
 * never from a request's headers.
 *
 * In an app without mail, asking for a link gets 409 `mail_unavailable`, and no page leads there.
 * Changes go ahead without their notices. An operator can still add accounts and hand out links
 * with `user reset-link`, and signing up with a provider works.
 */

/*
 * ### Notices
 *
 * The owner is mailed when the password, the email or a second factor changes, when a passkey, API
 * key or provider comes or goes, when they delete the account, and when a new device signs in. The
 * mail is queued in the transaction of the change. Its templates are `mail/notice.txt` and
 * `mail/notice-subject.txt`.
 *
 * - A device is new unless it has the account's `sf_device` cookie, or its address and `User-Agent`
 *   are among the last 50 that signed in. A new password forgets all devices but the one that set
 *   it. An account's first sign-in is not announced.
 * - The language is the one that a known device last used, or that was last chosen while signed in.
 *   A stranger does not choose it, and no notice quotes a client's text.
 * - `sf.notice-mail` sends three notices of each kind to an address in an hour. An hour later, one
 *   mail gives the number of those that were held back, and a link. So a thief can neither flood
 *   the owner nor hide a change behind others.
 */

/*
 * ### Recovery
 *
 * Whoever has the mailed link, and can sign in to the account as it stood just before a change, can
 * put it back to that moment.
 *
 * 1. Each change that a user makes to the email or to a way in, and deleting the account, mails a
 *    link that lasts a week. For a week after a change of email, links go to the earlier address
 *    alone. The notices of API keys and of a recovery have none.
 * 2. Opening the link changes nothing. It lists the week's changes that were mailed to that
 *    address, up to the oldest 500.
 * 3. The owner signs in as the account stood then, with any second factor. Removed credentials are
 *    kept for a week for this. Each step has 15 minutes, and opens no session.
 * 4. What the mailbox alone can get is no proof: a sign-in link, a password that a reset set, or a
 *    way in that was added under one of those. Such a credential counts only for changes that are
 *    made a week or more later.
 * 5. Recovery restores the email and the ways in, but for the password, which the owner chooses
 *    again. It ends all sessions, API keys and other links, and refills the account's budgets. It
 *    brings back no data that a thief has deleted.
 * 6. A recovery ends the links of its change and of later ones. An operator's or a C function's
 *    change to the email or a way in ends them all, so a thief in an administrator's account can do
 *    that too. Nothing else ends such a link. It does not work while the account is disabled.
 *
 * If another account has taken the address, the owner names a new one and gets a link there. If it
 * has taken a passkey or an identity, it keeps that, and the owner chooses a password.
 *
 * An owner needs an operator after a week, after losing the old credentials or the old mailbox, or
 * if rule 4 leaves them no proof.
 *
 * POST /api/account/recover undoes its `token`'s own change. It takes `formerPassword`, `code` if
 * one is owed, and the new `password`, which must differ. A proof by passkey or provider needs the
 * pages. It refuses with 401 `wrong_proof` or `second_factor_needed`, and a wrong code as a sign-in
 * does. After 409 `email_taken`, add a new `email`. The answer is then `linkSent`, and nothing has
 * changed: repeat the call with the token that is mailed there.
 *
 * Wrong tries count against `account-password` and `2fa-account`, under keys that only the holder
 * of a link can spend. A browser that was known by its cookie before the change has tries of its
 * own.
 */

/*
 * ### Commands
 *
 * `--help` lists them: `user add`, `list`, `grant`, `revoke`, `disable`, `enable`, `delete`,
 * `reset-link`, `password`, `end-sessions`, `unlock`, `remove-2fa` and `audit`, and `sessions
 * end-all`.
 *
 * - `user list` prints each email, state, second factor, start and features, with tabs between.
 * - `user unlock` works on any store, but lifts a minute's `login` block only on a shared one. An
 *   administrator's route lifts it on any.
 * - `user remove-2fa` removes passkeys too, and ends all sessions and API keys.
 * - `user audit` prints the latest 1,000 events of the table `auth_events`. That has each sign-in,
 *   failure and change, with its time, account and address, for SF_AUDIT_RETENTION. What was typed
 *   for an unknown account is not kept.
 * - `sessions end-all` ends every session, every sign-in under way, and every mailed link but those
 *   of recovery. An open stream ends at its next check. API keys stay. If it is interrupted, run it
 *   again.
 */

/*
 * ### Pages
 *
 * Each form posts to its own path, with the fields of its JSON route. The templates are in
 * `templates/auth/`.
 *
 *     Path                   Template             Its own data
 *     /login                 login.html           signUpIsOpen, methods, work
 *     /login/done            login-done.html      next, a download to start
 *     /login/verify          login-verify.html    challenge, next, methods, withoutCodes,
 *                                                 recoveryCodesLeft
 *     /logout                logout.html
 *     /reset                 reset.html
 *     /reset/confirm         reset-confirm.html   token, email, policy, work
 *     /reset/done            reset-done.html      email
 *     /signup                signup.html          signUpIsOpen
 *     /signup/confirm        signup-confirm.html  token, email, policy, work, signUpIsOpen,
 *                                                 expired
 *     /account               account.html         sessions, otherSessions, passwordless, methods,
 *                                                 twoFactor, recoveryCodesLeft, fewRecoveryCodes
 *     /account/confirm       confirm.html         methods, recoveryCodesLeft, canSignInAgain,
 *                                                 canReset
 *     /account/password      password.html        policy
 *     /account/2fa           enrol.html           enrolmentExpired, mustEnrol
 *     /account/2fa/confirm   enrol-confirm.html   qr, secret, uri
 *     /account/2fa/codes     recovery-codes.html  codes
 *     /account/2fa/renew     renew-codes.html
 *     /account/2fa/off       unenrol.html
 *     /account/recover       recover.html         changes; then come /prove, /finish or /cancel
 *     /account/email         email.html           pending, twoFactor
 *     /email/confirm         email-confirm.html   token, email, askPassword, twoFactor, mustSignIn
 *     /email/done            email-done.html      email
 *     /account/delete        delete.html          twoFactor
 *     /account/deleted       deleted.html
 *
 * A post to /account ends the session whose id is in `session`, or with `session=others` all but
 * this one. A post to /login/leave goes on to /reset or /signup, as `to` says, and keeps the typed
 * `email`. One to /account/email/cancel cancels that change.
 *
 * - `token`, `email` and `policy` are absent if the link is dead, and `challenge` once it has
 *   expired. `policy` has `minLength` and a translated `hint`.
 * - `noMail` and `usernames` tell how the app is set up, and `accountName` is who is signed in.
 * - Each of `sessions` also has `device` and `lastActive`, which are worded for people.
 * - `methods` has the data of each further way in, under its name.
 *   `{{#parts.signIn}}{{>*.}}{{/parts.signIn}}` draws their templates on /login. The other lists in
 *   `parts` are `verify`, `confirm`, `newPassword`, `enrol`, `security`, `account` and
 *   `accountEnd`.
 * - The form of a sensitive change gets `owner`, from which `fields-owner.html` draws the password
 *   field or a link to /account/confirm.
 * - `save-secrets.html` draws buttons that copy `secrets`, or download them as `fileName`.
 * - `notice` says once what has just happened, as in `{{#notice.signedOut}}`. Its names are
 *   `signedOut`, `passwordReset`, `signedUp`, `passwordChanged`, `twoFactorOn`, `twoFactorOff`,
 *   `codesGone`, `emailCancelled`, `sessionEnded`, `sessionsEnded`, `recovered` and `gone`. One
 *   more, `linkSent`, stays through a reload.
 *
 * The page that a stranger asked for travels as `next`, which must be a path on this site. A
 * template passes it on with `{{base}}/reset{{nextQuery}}`. It and the language are stored with a
 * link's token, so they hold in another browser, and for a day after the link has expired.
 *
 * The typed email is `form.email`, and is never part of a URL. It waits in the cookie `sf_email`
 * for 30 minutes. The cookie `sf_mailed` has the address that a link went to, `sf_challenge` a
 * sign-in that owes a second factor, and `sf_recovery` a recovery under way.
 *
 * New recovery codes stay on their page for 15 minutes, or until the user has saved them. They are
 * stored encrypted, for the session that made them alone.
 */

SF_END_DECLS

#endif
