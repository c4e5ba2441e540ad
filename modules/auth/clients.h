/*
 * Known clients: those that have proved themselves to an account, by their device cookie or their
 * address. Each has a budget of failed logins of its own, which no stranger can spend.
 */
#ifndef SF_AUTH_CLIENTS_H
#define SF_AUTH_CLIENTS_H

#include "users.h"

typedef struct sf_auth_client {
    bool known;
    const char *key; /* of its budget; strangers share the account's */
} sf_auth_client;

/* Does the same work whether or not the account exists. */
sf_auth_client sf_auth_client_of(sf_request *req, const sf_auth_user *user);

/* Sets a new device cookie. */
void sf_auth_trust_device(sf_request *req, const sf_auth_user *user);

void sf_auth_trust_address(sf_request *req, const sf_auth_user *user, int64_t for_ms);

#endif
