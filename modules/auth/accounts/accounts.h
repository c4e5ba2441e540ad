/*
 * Accounts, their credentials and their journal. A change runs in its caller's transaction, on the
 * call's account, which is locked.
 */
#ifndef SF_AUTH_ACCOUNTS_H
#define SF_AUTH_ACCOUNTS_H

#include "state.h"

#include <sf/mail.h>

/* users.c */

typedef enum sf_auth_stage { SF_AUTH_UNPROVED, SF_AUTH_OWES_FACTOR, SF_AUTH_PROVED } sf_auth_stage;

/* The moment just before a change, to which somebody is putting an account back. */
typedef struct sf_auth_past {
    int64_t account, change, at, client_generation;
    const char *name;
    const char *token, *mailed_to; /* of the link */
    const char *new_name;          /* an address that the link proves, or NULL */
    sf_auth_stage stage;
    bool in_cookie;
} sf_auth_past;

/* While a request has this, the account and its credentials read as they stood at that moment. */
extern const sf_slot sf_auth_past_slot;
const sf_auth_past *sf_auth_past_of(const sf_task *task);

extern const sf_auth_fault sf_auth_wrong_proof;

/* The change before which the account is read. The present is before all that are to come. */
int64_t sf_auth_moment(const sf_task *task, int64_t account);

/* An account from the columns of its row. `features` has spaces between its words. */
sf_auth_account sf_auth_account_of(sf_arena *arena, int64_t id, const char *name,
                                   const char *features);

/*
 * `name` is canonical, with any domain in either spelling. The result has the account's own
 * spelling, or else an id of 0 and the spelling that a new account would get.
 */
sf_auth_account sf_auth_user_find(const sf_task *task, const char *name);
sf_auth_account sf_auth_user_get(const sf_task *task, int64_t id);

enum { SF_AUTH_LONGEST_USERNAME = 64 };

/* Whether an account may have this name: an email or, with SF_USERNAMES, a user name too. */
bool sf_auth_is_name(const sf_app *app, sf_arena *arena, const char *canonical);

/* With SF_USERNAMES, blames the field `username` unless a user may choose this one. */
SF_MUST_USE sf_auth_result sf_auth_vet_username(const sf_auth_call *call, const char *canonical);

/* SF_INVALID for a name that is no feature's. */
sf_status sf_auth_feature_vet(const char *feature, sf_error *error);

/* changes.c */

extern const sf_auth_method sf_auth_password_method;
extern const sf_auth_change sf_auth_password_changed, sf_auth_password_reset;

/*
 * Adds an account as the call's. `hash` and `features` may be NULL. SF_CONFLICT, with nothing
 * written, if the name is taken. A hook that refuses undoes the transaction.
 */
sf_status sf_auth_user_create(sf_auth_call *call, const char *name, const char *hash,
                              const char *const *features, sf_error *error);

/* The same for someone who signs up, in a transaction that it opens. */
SF_MUST_USE sf_auth_result sf_auth_sign_up(sf_auth_call *call, const char *name, const char *hash);

/* Sessions, known clients and spent budgets stay. SF_CONFLICT, with nothing written, if taken. */
sf_status sf_auth_user_rename(sf_auth_call *call, const char *name, sf_error *error);

/* The same as a step of a flow. */
SF_MUST_USE sf_auth_result sf_auth_change_name(sf_auth_call *call, const char *name);

/* The password of the call's account. Its `id` is 0 if there is none. */
const sf_auth_credential *sf_auth_password_of(const sf_auth_call *call);

void sf_auth_user_set_password(sf_auth_call *call, const char *hash, const sf_auth_change *change);
void sf_auth_user_set_disabled(sf_auth_call *call, bool disabled);
void sf_auth_user_grant(sf_auth_call *call, const char *vetted_feature);
bool sf_auth_user_revoke(sf_auth_call *call, const char *feature);

/* Gives the account its budgets back. `by` names who did so, or is NULL. */
void sf_auth_user_unlock(sf_auth_call *call, const char *by);

/* Removes every second factor, for an operator. False if the account has none. */
bool sf_auth_remove_second_factors(sf_auth_call *call);

/* deletion.c */

/* Final at once. A hook that refuses, or a row that refers to it, undoes the transaction. */
sf_status sf_auth_user_delete(sf_auth_call *call, sf_error *error);

/* Closes the account, whose deletion becomes final when its recovery links have expired. */
void sf_auth_user_close(sf_auth_call *call);

/* Makes the deletions of closed accounts with this name due, and returns how many there are. */
size_t sf_auth_hasten_deletions(const sf_task *task, const char *name);

/* The job that takes the deletions which are due to their end. */
#define SF_AUTH_DELETION_JOB "sf-auth-deletions"
sf_status sf_auth_finish_deletions(const sf_task *task, sf_error *error);

/* credentials.c */

/* Stores a credential that the journal's `change` adds. Returns its id, or 0 if it is taken. */
int64_t sf_auth_credential_store(sf_auth_call *call, const char *kind,
                                 sf_auth_credential credential, int64_t change);

/* Marks one as removed by `change`, or with an `id` of 0 all of the kind. False for none. */
bool sf_auth_credentials_retire(sf_auth_call *call, const char *kind, int64_t id, int64_t change);

bool sf_auth_has_credential(const sf_auth_call *call, int64_t id);

/* Replaces a secret with another form of itself, which is no change to the account. */
void sf_auth_credential_renew(const sf_task *task, int64_t id, const char *secret);

bool sf_auth_holds(const sf_task *task, const sf_auth_account *account,
                   const sf_auth_method *method);

/*
 * The names of the second factors of which the account must give one after it has proved `first`,
 * or NULL if it owes none. With NULL for `first`, these are all that it holds.
 */
const char *const *sf_auth_factors_owed(const sf_task *task, const sf_auth_account *account,
                                        const sf_auth_method *first);

/* The account's second factor that is typed as a code, or NULL. */
const sf_auth_method *sf_auth_code_method(const sf_auth_call *call);

/* Whether the app requires a second factor, and this account has none. */
bool sf_auth_must_enrol(const sf_task *task, const sf_auth_account *account);

/* hooks.c */

typedef enum sf_auth_hook_kind { SF_AUTH_CREATED, SF_AUTH_DELETING } sf_auth_hook_kind;

/* Runs the apps' hooks of this kind. One that refuses undoes the transaction. */
sf_status sf_auth_run_hooks(const sf_task *task, const sf_auth_account *account,
                            sf_auth_hook_kind kind, sf_error *error);

/* As sf_app_run_task, for one of many transactions in a row. It then rests, for other writers. */
sf_status sf_auth_run_batch(sf_app *app, const char *name,
                            sf_status (*run)(const sf_task *task, void *data, sf_error *error),
                            void *data, sf_error *error);

/* Lets the apps drop what a thief may have set, in the open transaction. */
void sf_auth_run_secured_hooks(const sf_auth_call *call);

/* journal.c */

/* When this is recorded, the account has its new name, and the detail is the old one. */
extern const sf_auth_change sf_auth_email_changed;

/* As sf_auth_audit, for a job that knows the address from which its work was asked for. */
void sf_auth_audit_from(const sf_auth_call *call, const char *address, const char *event,
                        const char *detail);

/* The request's User-Agent as text that may be stored. */
const char *sf_auth_agent_text(sf_request *req);

/* ../notices/notices.c. The first two queue their mail in the open transaction. */

void sf_auth_notice_change(const sf_auth_call *call, const sf_auth_change *change, int64_t entry,
                           const char *former_name);
void sf_auth_notice_sign_in(sf_request *req, const sf_auth_account *user);

/* How a notice gives its `event` for mail/notice-subject.txt and a client's address. */
json_t *sf_auth_notice_event(const sf_task *task, const char *name);
const char *sf_auth_notice_address(const char *address);

/* It counts each kind of notice by itself, so that a flood of one kind delays no other. */
extern const sf_limit sf_auth_notice_limit;

/* The job that mails the number of the notices which that limit has held back. */
#define SF_AUTH_HELD_NOTICES_JOB "sf-auth-held-notices"
sf_status sf_auth_send_held_notices(const sf_task *task, sf_error *error);

/* ../mail.c */

/* Whether the flows that promise a mail work. */
bool sf_auth_can_mail(const sf_app *app);

/*
 * Queues `mail` with the subject and body of a template, whose first line is the subject. The
 * template sees `data`, `app`, and the recipient as `email`.
 */
sf_status sf_auth_send_mail(const sf_task *task, const char *template, sf_mail mail, sf_data data,
                            sf_error *error);

/* commands.c */

extern const sf_command sf_auth_commands[];

#endif
