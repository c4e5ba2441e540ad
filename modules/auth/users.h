/* Accounts. */
#ifndef SF_AUTH_USERS_H
#define SF_AUTH_USERS_H

#include "state.h"

/* An account as it was when it was read. With no such account, only `email` is set. */
typedef struct sf_auth_user {
    int64_t id;
    const char *email;
    const char *password_hash;
    const char *totp_secret; /* sealed; NULL while the second factor is off */
    int64_t generation;
    int64_t unlocks;
    bool disabled;
} sf_auth_user;

/*
 * `email` is canonical, with its domain in either spelling. The result has the account's own
 * spelling, or else the one that a new account would get.
 */
sf_auth_user sf_auth_user_find(sf_db *db, sf_arena *arena, const char *email);

/* The new account's id, or 0 if the email is taken or the database failed. */
int64_t sf_auth_user_insert(const sf_task *task, const char *email, const char *password_hash);

/*
 * Stores the hash and starts a new generation, which ends the account's sessions (but the one with
 * the digest `spared`), links, challenges, device cookies and known addresses. False, with nothing
 * done, if the generation has moved on since `user` was read. Call it in a transaction.
 */
SF_MUST_USE bool sf_auth_user_set_password(sf_db *db, sf_auth_user *user, const char *hash,
                                           const char *spared);

/* Deletes what earlier generations left behind. */
void sf_auth_user_purge(sf_db *db, const sf_auth_user *user);

/* SF_INVALID for a name that is no feature's. */
sf_status sf_auth_user_grant(const sf_task *task, const sf_auth_user *user, const char *feature,
                             sf_error *error);

/*
 * What the account's budgets are counted under: its email's hash, whether or not it exists. An
 * unlock changes the key, and so reaches every budget in every process on any store.
 */
const char *sf_auth_user_key(sf_arena *arena, const sf_auth_user *user);

#endif
