/*
 * Known clients: those that have proved themselves to an account, by their device cookie or their
 * address. Each has a budget of failed logins of its own, which no stranger can spend.
 */
#ifndef SF_AUTH_CLIENTS_H
#define SF_AUTH_CLIENTS_H

#include "accounts/accounts.h"
#include "throttle/throttle.h"

#define SF_AUTH_DEVICE_COOKIE "sf_device"

/*
 * What the account's own budgets are counted under, whatever its email becomes. An unlock changes
 * this key and the strangers', and so reaches every budget in every process on any store. A
 * recovery has keys of its own, which nobody without the link can spend.
 */
const char *sf_auth_account_key(sf_request *req, const sf_auth_account *user);

/* Forgets the wrong passwords that would hold up the owner who has just chosen a new one. */
void sf_auth_refill_password_budgets(sf_request *req, const sf_auth_account *user);

/* Has what strangers have spent follow an account to its new email. */
void sf_auth_strangers_follow(const sf_task *task, const sf_auth_account *before,
                              const sf_auth_account *after);

typedef struct sf_auth_client {
    bool known;
    const char *key; /* of its budget; strangers share one */
} sf_auth_client;

/* Does the same work whether or not the account exists. */
sf_auth_client sf_auth_client_of(sf_request *req, const sf_auth_account *user);

/* The id in the request's device cookie, or NULL unless that is valid for this account. */
const char *sf_auth_known_device(sf_request *req, const sf_auth_account *user);

/*
 * If a layer has refused the client's address, and the client has a device cookie of this account,
 * drops that refusal and returns true. The caller must then spend a budget of the account's.
 */
bool sf_auth_excuse_device(sf_request *req, const sf_auth_account *user);

/* The value of a new device cookie, or NULL on failure. */
const char *sf_auth_new_device(sf_request *req, const sf_auth_account *user);

void sf_auth_trust_address(sf_request *req, const sf_auth_account *user, int64_t for_ms);

#endif
