/*
 * Accounts, and the changes to them that every path shares. A change runs in its caller's
 * transaction. Its `req` is the request that asked for it, or NULL for a command, a job or an app.
 */
#ifndef SF_AUTH_USERS_H
#define SF_AUTH_USERS_H

#include "state.h"

/* An account as it was when it was read. With no such account, at most `email` is set. */
typedef struct sf_auth_user {
    int64_t id;
    const char *email;
    const char *legacy_email;  /* what it had in release 0.1.0, or NULL for a later account */
    const char *password_hash; /* NULL if it has no password */
    const char *totp_secret;   /* sealed; NULL while that second factor is off */
    const char *features;      /* with spaces between */
    int64_t generation;
    int64_t unlocks;
    bool disabled;
} sf_auth_user;

/*
 * `email` is canonical, with its domain in either spelling. The result has the account's own
 * spelling, or else the one that a new account would get.
 */
sf_auth_user sf_auth_user_find(const sf_task *task, const char *email);

sf_auth_user sf_auth_user_get(const sf_task *task, int64_t id);

/* Has other transactions that change the account wait for the open one. */
void sf_auth_user_lock(sf_db *db, int64_t id);

/* The account as apps see it. */
sf_auth_account sf_auth_user_show(sf_arena *arena, const sf_auth_user *user);

/* SF_INVALID for a name that is no feature's. */
sf_status sf_auth_feature_vet(const char *feature, sf_error *error);

/*
 * Adds the account with `user`'s email and password hash, and fills in the rest of `user`. The
 * features, which may be NULL, have been vetted. SF_CONFLICT, with nothing written, if the email is
 * taken. A hook that refuses undoes the transaction.
 */
sf_status sf_auth_user_create(const sf_task *task, sf_request *req, sf_auth_user *user,
                              const char *const *features, sf_error *error);

/* For an account that was added some other way. A hook that refuses undoes the transaction. */
sf_status sf_auth_user_run_created_hooks(const sf_task *task, const sf_auth_user *user,
                                         sf_error *error);

/* A hook that refuses, or a row that still refers to the account, undoes the transaction. */
sf_status sf_auth_user_delete(const sf_task *task, sf_request *req, const sf_auth_user *user,
                              sf_error *error);

/*
 * Gives the account a canonical email, and ends its links and challenges. Its sessions, known
 * clients and spent budgets stay. SF_CONFLICT, with nothing written, if the email is taken.
 */
sf_status sf_auth_user_set_email(const sf_task *task, sf_request *req, sf_auth_user *user,
                                 const char *email, sf_error *error);

/*
 * Stores the hash and starts a new generation, which ends the account's sessions (but the one with
 * the digest `spared`), links, challenges, device cookies and known addresses. False, with nothing
 * done, if the generation has moved on since `user` was read.
 */
SF_MUST_USE bool sf_auth_user_set_password(sf_db *db, sf_auth_user *user, const char *hash,
                                           const char *spared);

void sf_auth_user_set_disabled(const sf_task *task, const sf_auth_user *user, bool disabled);

/* `feature` has been vetted. */
void sf_auth_user_grant(const sf_task *task, const sf_auth_user *user, const char *feature);

/* Gives the account its budgets back. `by` names who did so, or is NULL. */
void sf_auth_user_unlock(const sf_task *task, sf_request *req, const sf_auth_user *user,
                         const char *by);

#endif
