/* Which passwords may be chosen, and hashing them by turns. They are given as they were typed. */
#ifndef SF_AUTH_PASSWORD_H
#define SF_AUTH_PASSWORD_H

#include "state.h"

/*
 * Whether the account with this name may have the password. If not, it gives SF_INVALID with the
 * reason for an operator. `name` is NULL where there is no account, as with a dead link. Then only
 * the cheap rules apply, so that strangers cannot make work that no queue bounds.
 */
sf_status sf_auth_password_vet(const sf_task *task, const char *password, const char *name,
                               sf_error *error);

/* The same for a user, with a sentence that blames `field`. */
SF_MUST_USE sf_auth_result sf_auth_password_judge(sf_request *req, const char *password,
                                                  const char *name, const char *field);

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
