/* The limits around one check of a password for an email. */
#ifndef SF_AUTH_THROTTLE_LOGIN_H
#define SF_AUTH_THROTTLE_LOGIN_H

#include "throttle/clients.h"

typedef struct sf_auth_guess {
    sf_request *req;
    sf_auth_account user; /* its id is 0 if the email has no account */
    sf_auth_client client;
    const char *pair; /* the key of the address and email, if that layer counts this guess */
} sf_auth_guess;

/* Spends of every layer and finds the account, before the hash so that no guesses overshoot. */
SF_MUST_USE sf_auth_result sf_auth_guess_admit(sf_request *req, const char *email,
                                               const char *password, sf_auth_guess *guess);

/* These settle the budgets. Neither is called if the password could not be checked. */
void sf_auth_guess_was_wrong(const sf_auth_guess *guess);
void sf_auth_guess_was_right(const sf_auth_guess *guess);

#endif
