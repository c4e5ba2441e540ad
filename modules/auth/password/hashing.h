/* The password policy, and hashing by turns. Passwords are given as they were typed. */
#ifndef SF_AUTH_HASHING_H
#define SF_AUTH_HASHING_H

#include "result.h"
#include "state.h"

enum { SF_AUTH_PASSWORD_MAX_LENGTH = 256 };

/* Whether the policy accepts a new password: SF_INVALID, with the reason for an operator. */
sf_status sf_auth_password_vet(const sf_task *task, const char *password, sf_error *error);

/* The same for a user, with a sentence that blames `field`. */
SF_MUST_USE sf_auth_result sf_auth_password_judge(sf_request *req, const char *password,
                                                  const char *field);

/* In these two, `known_to` is the id of the account that knows the client, or 0. */

/* Returns the hash to store, or NULL if the queue is full or memory ran out. */
const char *sf_auth_password_hash(const sf_task *task, const char *password, int64_t known_to);

/*
 * SF_OK if the password is right and SF_INVALID if not; anything else means it was not checked. A
 * NULL `hash` is never right, and takes as long. `renewed`, which may be NULL, gets a new hash of a
 * right password if the cost has risen.
 */
SF_MUST_USE sf_status sf_auth_password_check(const sf_task *task, const char *hash,
                                             const char *password, int64_t known_to,
                                             const char **renewed);

#endif
