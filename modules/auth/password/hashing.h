/* Hashing by turns. Passwords are given as they were typed. */
#ifndef SF_AUTH_HASHING_H
#define SF_AUTH_HASHING_H

#include "state.h"

/* What stands before a stored hash that another system made. */
#define SF_AUTH_IMPORTED "imported:"

/* These two take `req` and `known_to` as sf_auth_turn_take does. */

/* Returns the hash to store, or NULL if the queue is full or memory ran out. */
const char *sf_auth_password_hash(const sf_task *task, sf_request *req, const char *password,
                                  int64_t known_to);

/*
 * SF_OK if the password is right and SF_INVALID if not; anything else means it was not checked. A
 * NULL `hash` is never right, and takes as long. `renewed`, which may be NULL, gets a new hash of a
 * right password if the cost has risen or the hash was imported.
 */
SF_MUST_USE sf_status sf_auth_password_check(const sf_task *task, sf_request *req, const char *hash,
                                             const char *password, int64_t known_to,
                                             const char **renewed);

#endif
