/* How a request gets its turn at hashing, or else is offered a proof of work. */
#ifndef SF_AUTH_TURNS_H
#define SF_AUTH_TURNS_H

#include "state.h"

/* These two refuse no request. They count known clients' turns, and the proofs that are used. */
extern const sf_limit sf_auth_turns_limit, sf_auth_proofs_limit;

/*
 * Waits for a turn, which sf_auth_hash_queue_leave ends. `known_to` is the id of the account that
 * knows the client, or 0. `req` is NULL outside a request.
 */
SF_MUST_USE sf_auth_turn sf_auth_turn_take(const sf_task *task, sf_request *req, int64_t known_to);

/* Whether the request of a stranger would get no turn, as it has no proof and finds no room. */
bool sf_auth_turn_is_hopeless(sf_request *req);

/* Does for such a request what sf_auth_turn_take does when it gives no turn. */
void sf_auth_turn_deny(sf_request *req);

/* `{ challenge, bits }` if the request has found no room, else NULL. */
json_t *sf_auth_work_offered(sf_request *req);

#endif
