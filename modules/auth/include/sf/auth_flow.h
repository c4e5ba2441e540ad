/*
 * Declaring a flow, which is one thing that a person does, and a way of signing in. A flow's JSON
 * route, its page, its OpenAPI entry and sf_auth_run all come from its one declaration. Passkeys,
 * providers and mailed links use nothing but this header. This module lets an account register the
 * code on its staff badge, and sign in with that:
 *
 * ```c
 * #define BADGE SF_FIELDS({ .name = "badge", .type = SF_PASSWORD, .required = true, .min = 32 })
 *
 * static const sf_auth_method method = { .name = "badge", .wayIn = true };
 * static const sf_limit tries = SF_AUTH_LIMIT("badge-ip", 10, "1m");
 * static const sf_auth_fault unknown = { 401, "unknown_badge", SF_MSG("Unknown badge.") };
 * static const sf_auth_fault taken = { 409, "badge_taken", SF_MSG("This badge is in use.") };
 *
 * static const char *handle_of(const sf_auth_call *call)
 * {
 *     return sf_auth_digest(call->task.arena, sf_auth_value(call, "badge"));
 * }
 *
 * static sf_auth_result add(sf_auth_call *call)
 * {
 *     sf_auth_credential badge = { .handle = handle_of(call) };
 *     return sf_auth_add_credential(call, &method, &badge, NULL, &taken);
 * }
 *
 * static sf_auth_result sign_in(sf_auth_call *call)
 * {
 *     sf_auth_credential badge = sf_auth_find_credential(&call->task, "badge", handle_of(call));
 *     if (sf_auth_get_user(&call->task, badge.account, &call->account, NULL) != SF_OK)
 *         return sf_auth_refuse_with(&unknown);
 *     return sf_auth_proved(call, (sf_auth_proof){ .method = &method, .credential = badge.id });
 * }
 *
 * static const sf_auth_flow add_flow = {
 *     SF_AUTH_API("POST", "/api/badges"),
 *     .guard = SF_AUTH_BOTH_FACTORS,
 *     .fields = BADGE,
 *     .run = add,
 * };
 *
 * static const sf_auth_flow sign_in_flow = {
 *     SF_AUTH_API("POST", "/api/badges/login"),
 *     .byAddress = &tries,
 *     .fields = BADGE,
 *     .run = sign_in,
 *     .results = SF_AUTH_SIGN_IN_RESULTS,
 * };
 *
 * static const sf_auth_extension badges = {
 *     .method = &method,
 *     .routes = SF_AUTH_FLOWS(&add_flow, &sign_in_flow),
 * };
 *
 * const sf_module badge_module = { .name = "badge", .auth = SF_AUTH_EXTEND(&badges) };
 * ```
 *
 * A way that keeps its credentials with sf_auth_add_credential, and names the one that was used to
 * sf_auth_proved, takes part in recovery by itself. A sign-in by sf_auth_sign_in does not, and what
 * its session adds is doubted as in a mailed link's.
 *
 * For a page, give the flow's `.page` a path and a template, and list the flow among the
 * extension's `pages`. To mail a link, one flow calls sf_auth_mail_link, and another names it as
 * its `link` and calls sf_auth_spend_link. modules/auth/login_link/login_link.c shows both.
 */
#ifndef SF_AUTH_FLOW_H
#define SF_AUTH_FLOW_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* In milliseconds. */
#define SF_AUTH_MINUTE INT64_C(60000)
#define SF_AUTH_DAY (24 * 60 * SF_AUTH_MINUTE)

/* A limit for sign-in, which must go on while the store is away. */
/* clang-format off */
#define SF_AUTH_LIMIT(prefix, count, time) \
    { .keyPrefix = (prefix), .limit = (count), .window = (time), .onStoreError = SF_FAIL_OPEN }
/* clang-format on */

/* A kind of token that works once, such as that of a mailed link. */
typedef struct sf_auth_link {
    const char *name; /* is stored with each token */
    const char *path; /* what the token follows in the link, such as "/reset/confirm?token=" */
    const char *mail; /* a template whose first line is the subject; it sees `link` */
    const sf_limit *perMailbox; /* a silent cap on that mail */
    const char *event;          /* what the audit log calls its mailing, or NULL */
    int64_t lifetime;           /* in milliseconds; 0 for 15 minutes */
} sf_auth_link;

/* A token as it was found. If it is not live, at most `language`, `next` and `expiredFor` are set.
 */
typedef struct sf_auth_token {
    bool live;
    sf_auth_account account;
    const char *language, *next; /* of the request that asked for it */
    const char *data;            /* whatever else its kind needs */
    int64_t expiresAt;
    const char *expiredFor; /* the name of its account, if it has lately run out unused */
} sf_auth_token;

/* One run of a flow, or one drawing of its page. Outside a request only `task` need be set. */
typedef struct sf_auth_call {
    sf_task task;
    sf_request *req; /* for the client's address and its limits, and not for fields or replies */
    const sf_auth_flow *flow;
    const json_t *values;    /* the fields that are valid */
    const char *name;        /* of a `named` flow: the email or user name, in canonical form */
    const char *next;        /* on a page: the path on this site where the person is heading */
    sf_auth_account account; /* whom the guard has let in, and whom changes are made to */
    const char *session;     /* the digest of the token of the session that the guard has read */
    sf_auth_token token;     /* the flow's `link`, or the challenge that its guard has read */
    sf_auth_outcome outcome; /* what the flow gives so far */
    bool onPage;
    int status; /* a page's `draw` may change it */

    /* The rest is the module's own. */
    const char *device, *challenge;
    int64_t confirmed_at, factor_at, locked, change;
    bool code_spent;
    sf_auth_step *step;
    void *step_data;
} sf_auth_call;

/* One step of a flow. It reads the values with sf_auth_value, and answers with sf_auth_give. */
typedef sf_auth_result sf_auth_action(sf_auth_call *call);

/* Who may run a flow. From SF_AUTH_SESSION on, each asks for more than the one before. */
typedef enum sf_auth_guard {
    SF_AUTH_ANYONE,
    SF_AUTH_USER,      /* anyone who is signed in, by an API key too */
    SF_AUTH_CHALLENGE, /* a sign-in that owes a second factor, by the field `challenge` */
    SF_AUTH_SESSION,
    SF_AUTH_RECENT,   /* and the field `password`, or a proof from the last ten minutes */
    SF_AUTH_PASSWORD, /* the same, but an account that has a password must give it */

    /* And a second factor, if there is one: the field `code`, or a proof as recent. */
    SF_AUTH_BOTH_FACTORS
} sf_auth_guard;

/*
 * A flow as a page: GET draws `template`, and POST runs the flow. Either may be missing. The
 * template sees what `draw` gives, and `notice`, `nextQuery`, `noMail`, `usernames` and `owner`. A
 * `named` flow's also sees `form.email` or `form.username`, and `notice.linkSent`. A flow with a
 * `link` has `token` and `email` while that is live, and opening its page spends nothing.
 */
typedef struct sf_auth_page {
    const char *path;
    const char *templateName;
    sf_response *(*draw)(sf_auth_call *call); /* may return a response to send instead */

    /*
     * Where a success leads, with the flash `notice`. Without `then`, a sign-in leads to the second
     * factor or to `next`, and a `named` flow back to its page, which says that a link is sent. The
     * page of a flow without `run` reports such a success, so it opens only with the flash
     * `notice`.
     */
    const char *then, *notice;

    /* Sees every result first. It returns NULL for the usual answer. */
    sf_response *(*answer)(sf_auth_call *call, sf_auth_result result);

    sf_auth_guard asksAs; /* for a form whose script first calls a flow with this stricter guard */
    const sf_field *fields; /* further fields, which only the page has */
    bool byGet;             /* a GET runs the flow, as when another site sends the browser here */
} sf_auth_page;

/* A run takes `check`, the two layers, the guard, the fields, `vet`, `byAccount`, then `run`. */
struct sf_auth_flow {
    const char *method, *api, *file; /* SF_AUTH_API fills these four */
    int line;
    int status; /* of a success; 0 for 200 */
    const char *summary;
    bool (*offered)(const sf_app *app); /* false leaves out its route and its page */

    sf_auth_action *check; /* may refuse before anything is counted; its values may be missing */

    /* The two layers of sf_auth_check. They count before the values are looked at. */
    const sf_limit *byAddress, *byName;

    sf_auth_guard guard; /* it adds the fields that it reads */
    bool enrols;         /* an account that must enrol a second factor may use it */
    bool named;          /* it has the field `email`, or with SF_USERNAMES `username` */
    bool needsMail;      /* it is refused where no mail can go to an account */
    bool countsFailures; /* a success, or a bad value with a live link, refunds `byAddress` */

    const char *passwordField;   /* NULL for "password" */
    const char *const *features; /* SF_NAMES: what SF_AUTH_USER must have */

    const sf_auth_link *link; /* it has the field `token`, which is looked up as `call->token` */
    const sf_field *fields;   /* one that the path names is read from there */

    sf_auth_action *vet;       /* may refuse before the guard checks the password or the code */
    const sf_limit *byAccount; /* counts once the password is right */

    /*
     * The action. A transaction that it leaves open is committed after a success, and undone after
     * a refusal. Under SF_AUTH_BOTH_FACTORS one is open from the start.
     */
    sf_auth_action *run;
    const sf_limit *const *limits; /* SF_AUTH_LIMITS: those that the actions spend themselves */

    const sf_field *results; /* for the OpenAPI document: what it gives */
    const char *failure;     /* as a route's */
    sf_auth_page page;
    bool admitsItself; /* `run` gets missing values too, after which it must refuse */
    bool withoutOk;    /* the answer has no `"ok": true`, as that of a GET never has */
};

/* clang-format off */
/* The flow's JSON route. With two NULLs it has none. */
#define SF_AUTH_API(verb, path) .method = (verb), .api = (path), .file = __FILE__, .line = __LINE__
#define SF_AUTH_LIMITS(...) ((const sf_limit *const[]){ __VA_ARGS__, NULL })
#define SF_AUTH_FLOWS(...) ((const sf_auth_flow *const[]){ __VA_ARGS__, NULL })

/* The `results` of a flow that ends in sf_auth_proved. */
#define SF_AUTH_SIGN_IN_RESULTS SF_FIELDS({ .name = "token" }, { .name = "mustEnrol", .type = SF_BOOLEAN }, \
    { .name = "twoFactor", .type = SF_BOOLEAN }, { .name = "challenge" }, { .name = "factors", .many = true })

/* What an action returns for a success. */
#define SF_AUTH_DONE ((sf_auth_result){ .cause = SF_AUTH_OK })

/* Returns from an action if this step refuses. */
#define SF_AUTH_TRY(step) do { sf_auth_result tried_ = (step); if (tried_.cause) return tried_; } while (0)
/* clang-format on */

/* A value that is text, or NULL. */
const char *sf_auth_value(const sf_auth_call *call, const char *name);

/* Adds the members of an SF_JSON to the flow's answer, or to the data of the page being drawn. */
sf_auth_result sf_auth_give(sf_auth_call *call, sf_data members);

/* Refuses with the status, code and sentence that this cause has. SF_AUTH_OK gives a success. */
sf_auth_result sf_auth_refuse(sf_auth_cause cause);

/* Refuses with a fault of the flow's own. */
sf_auth_result sf_auth_refuse_with(const sf_auth_fault *fault);

/* Refuses one value, with a 422. */
sf_auth_result sf_auth_blame(const char *field, const char *sentence);

/* Spends a point of one of the flow's `limits`. A NULL key is the client's address. */
SF_MUST_USE sf_auth_result sf_auth_spend(sf_request *req, const sf_limit *limit, const char *key);

/* Does what the guard SF_AUTH_SESSION does, for a flow that only sometimes needs a session. */
SF_MUST_USE sf_auth_result sf_auth_require_session(sf_auth_call *call);

/*
 * Opens a transaction unless one is open, locks the call's account and reads it again. It refuses
 * if the call's session has ended meanwhile. Begin every change with it.
 */
SF_MUST_USE sf_auth_result sf_auth_begin(sf_auth_call *call);

/*
 * Mails the link to the account of `call->name`, if there is one. A job does that later, so neither
 * the answer nor its time tells whether there is. Some flow must have the link as its `link`.
 */
SF_MUST_USE sf_auth_result sf_auth_mail_link(sf_auth_call *call, const sf_auth_link *link);

/* Uses the flow's link up, in a transaction that it leaves open, and sets `call->account`. */
SF_MUST_USE sf_auth_result sf_auth_spend_link(sf_auth_call *call);

/* What a change ends. */
enum {
    SF_AUTH_ENDS_SESSIONS = 1, /* all but the call's own */
    SF_AUTH_ENDS_LINKS = 2,    /* mailed links, and sign-ins that wait for a second factor */
    SF_AUTH_ENDS_KEYS = 4,
    SF_AUTH_ENDS_CLIENTS = 8,  /* known devices and addresses */
    SF_AUTH_ENDS_SETTINGS = 16 /* what the `secured` hooks drop, which ends with sessions too */
};

/* A kind of change to an account. */
typedef struct sf_auth_change {
    const char *name; /* as the journal and the audit log call it */
    bool mailed;      /* the owner gets a notice */
    int ends;
    bool minor; /* it is to neither the email nor a way in, so its notice has no recovery link */
} sf_auth_change;

/*
 * Enters a change to the call's account in the journal, in the open transaction, and returns its
 * number there. The audit log, the notice and the ending of what it `ends` follow from that.
 */
int64_t sf_auth_record(sf_auth_call *call, const sf_auth_change *change, const char *detail);

/*
 * Runs the `secured` hooks for many accounts, in batches, with no transaction open. `query` selects
 * the `id` of at most $2 accounts above $1, in order.
 */
SF_MUST_USE sf_status sf_auth_secure_accounts(const sf_task *task, const char *query,
                                              sf_error *error);

/* Writes to the audit log what changed nothing, such as a failure. `detail` may be NULL. */
void sf_auth_audit(sf_auth_call *call, const char *event, const char *detail);

/* Something by which an account proves itself. Its method gives the texts their meaning. */
typedef struct sf_auth_credential {
    int64_t id, account; /* 0 if there is none */
    const char *handle;  /* finds it, and is unique among those of its kind */
    const char *publicId, *label, *secret, *detail;
    int64_t counter;
    int64_t addedAt, usedAt;
} sf_auth_credential;

/* A way in which an account proves itself. */
typedef struct sf_auth_method {
    const char *name; /* the kind of its credentials, and its word in `factors` and the audit log */
    bool wayIn;       /* a sign-in can begin with it */
    bool secondFactor; /* an account that holds it owes a second factor, and this one will do */
    bool bothFactors;  /* a sign-in that begins with it owes nothing more */
    bool hashes;       /* it waits in the hashing queue, so it is not offered while that is full */
    bool needsMail;    /* it is offered only where mail can go to accounts */

    /* Whether the account can use it. NULL asks whether it has a credential of this kind. */
    bool (*heldBy)(const sf_task *task, const sf_auth_account *account);

    /*
     * For a second factor that is typed into the field `code`: uses the code up for the call's
     * account. It returns the credential's id, or 0 if the code is wrong, and may change `kind`.
     */
    int64_t (*spendCode)(sf_auth_call *call, const char *code, const char **kind);

    const char *title; /* an SF_MSG for the list of sessions; NULL for `name` */
    sf_auth_change added, removed;
} sf_auth_method;

/* The account's credentials of a kind, the oldest first. The list ends with an id of 0. */
const sf_auth_credential *sf_auth_credentials(const sf_task *task, int64_t account,
                                              const char *kind);

/* The credential with this handle, whichever account has it. */
sf_auth_credential sf_auth_find_credential(const sf_task *task, const char *kind,
                                           const char *handle);

/* Notes a use. False, with nothing noted, unless `counter` is above the stored one or that is 0. */
bool sf_auth_use_credential(const sf_task *task, int64_t id, int64_t counter);

/* Changes the text by which its owner knows a credential. */
void sf_auth_label_credential(const sf_task *task, int64_t id, const char *label);

/*
 * Adds a credential to the call's account, sets its `id`, and records the method's `added` with
 * `detail`. It refuses with `taken` if another has the handle. A method's first credential, if it
 * is a second factor, ends the other sessions. A second factor also gives `recoveryCodes` if the
 * account has none.
 */
SF_MUST_USE sf_auth_result sf_auth_add_credential(sf_auth_call *call, const sf_auth_method *method,
                                                  sf_auth_credential *credential,
                                                  const char *detail, const sf_auth_fault *taken);

/* Refuses if the method has one credential, and that is the last way in or required factor. */
SF_MUST_USE sf_auth_result sf_auth_vet_removal(sf_auth_call *call, const sf_auth_method *method);

/* Removes one, with the same refusals, and ends the other sessions that have used or added it. */
SF_MUST_USE sf_auth_result sf_auth_remove_credential(sf_auth_call *call,
                                                     const sf_auth_method *method, int64_t id,
                                                     const char *detail);

/* Whether SF_SIGNUP is open. */
bool sf_auth_signup_is_open(const sf_app *app);

/* False with SF_USERNAMES. It is the `offered` of a flow that mails a link to a typed address. */
bool sf_auth_names_are_emails(const sf_app *app);

/*
 * Adds an account without a password as `call->account`, and leaves the transaction open. The name
 * may be as it was typed.
 */
SF_MUST_USE sf_auth_result sf_auth_create_account(sf_auth_call *call, const char *name);

/* How an account has proved itself. */
typedef struct sf_auth_proof {
    const sf_auth_method *method;
    int64_t credential; /* the id of the one that was used, or 0 */
    const char *kind;   /* for the audit log; NULL for the method's name */
    int64_t at;         /* when it was given, if that was before now */
} sf_auth_proof;

/*
 * The only door to a session. Call it once `call->account` has proved itself. It refuses a disabled
 * account, asks for a second factor that is owed, and notes the client and the sign-in. Under
 * SF_AUTH_CHALLENGE the proof is that second factor. In a call that has read a session, it confirms
 * that session's owner and gives the session a new token.
 */
SF_MUST_USE sf_auth_result sf_auth_proved(sf_auth_call *call, sf_auth_proof proof);

/* The places in the shared pages that take parts. */
typedef enum sf_auth_place {
    SF_AUTH_ON_SIGN_IN,
    SF_AUTH_ON_VERIFY,         /* where a second factor is given */
    SF_AUTH_ON_CONFIRM,        /* where the owner of a session proves themselves again */
    SF_AUTH_ON_CONFIRM_FACTOR, /* the same page, also when only a second factor will do */
    SF_AUTH_ON_NEW_PASSWORD,   /* above a form that replaces the password, to say what else ends */
    SF_AUTH_ON_ENROL,          /* where an account that must have a second factor chooses one */
    SF_AUTH_ON_SECURITY,       /* a row in the first card of the account page */
    SF_AUTH_ON_ACCOUNT,        /* a card of that page */
    SF_AUTH_ON_ACCOUNT_END
} sf_auth_place;

/* A template that a shared page includes. `draw`, which may be NULL, gives the page more data. */
typedef struct sf_auth_part {
    sf_auth_place place;
    const char *templateName;
    void (*draw)(sf_auth_call *call);
} sf_auth_part;

/* What a module adds to sign-in. Each member may be NULL, and must last as long as the app. */
typedef struct sf_auth_extension {
    const sf_auth_method *method;
    const sf_auth_flow *const *routes; /* SF_AUTH_FLOWS that get their JSON route */
    const sf_auth_flow *const *pages;  /* those that get their page; needs sf_auth_pages_module */
    const sf_auth_part *parts;         /* ends with `{ 0 }` */
    void (*afterEndAll)(const sf_task *task); /* prints what `sessions end-all` has left alive */
} sf_auth_extension;

/* A module's extensions, for its `.auth`: `SF_AUTH_EXTEND(&badges)`. It loads sf_auth_module. */
/* clang-format off */
#define SF_AUTH_EXTEND(...) { &sf_auth_module, (const sf_auth_extension *const[]){ __VA_ARGS__, NULL } }
/* clang-format on */

/* For a page's `draw` and `answer`: `path` with the query that passes `call->next` on. */
const char *sf_auth_address(const sf_auth_call *call, const char *path);

/* A redirect to `path`, with the flash `notice` unless that is NULL. */
SF_MUST_USE sf_response *sf_auth_go(sf_auth_call *call, const char *path, const char *notice);

/* Draws another template, with what the call has been given as its data. */
SF_MUST_USE sf_response *sf_auth_show(sf_auth_call *call, int status, const char *name);

/* Such as "2026-03-01 14:05 UTC", since the server knows nobody's time zone. NULL for 0. */
const char *sf_auth_time_text(sf_arena *arena, int64_t milliseconds);

/* The rest is for a module that signs requests in by tokens of its own, as API keys do. */

/* The form in which a token is stored. "" once the arena has failed. */
const char *sf_auth_digest(sf_arena *arena, const char *text);

/* Splits text at its spaces, into a list that ends in NULL. NULL if there is no text. */
const char *const *sf_auth_words(sf_arena *arena, const char *text);

/*
 * The user for an authenticator to return. NULL if the account lacks a second factor that is
 * required, and a route that needs a user then says so.
 */
const sf_user *sf_auth_admit_user(sf_request *req, int64_t id, const char *name,
                                  const char *const *features);

/*
 * Notes that a token is used now. At most once a minute a job runs `statement`, which is static and
 * takes the digest and the time, so that a request which only reads writes nothing.
 */
void sf_auth_note_use(sf_request *req, const char *digest, int64_t stored, const char *statement);

/* When the token was last used, given the time that is stored. */
int64_t sf_auth_last_use(sf_app *app, const char *digest, int64_t stored);

SF_END_DECLS

#endif
