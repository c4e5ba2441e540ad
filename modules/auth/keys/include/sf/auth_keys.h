/* API keys, which users make for their own programs and send as bearer tokens. */
#ifndef SF_AUTH_KEYS_H
#define SF_AUTH_KEYS_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes and the authenticator. It loads sf_auth_module. */
extern const sf_module sf_auth_keys_module;

/* The same flows on the account page. It loads sf_auth_keys_module and sf_auth_pages_module. */
extern const sf_module sf_auth_keys_pages_module;

/* For sf_auth_run: the flows of POST /api/keys, GET /api/keys and DELETE /api/keys/:id. */
extern const sf_auth_flow sf_auth_key_create_flow, sf_auth_key_list_flow, sf_auth_key_revoke_flow;

/*
 * The id of the API key that signed the request in, or NULL if none did. It is no secret. As a
 * limit's `key`, it gives each API key a budget of its own.
 */
const char *sf_auth_key_id(sf_request *req);

/*
 * Makes a key for the account with this id, and gives its secret, which cannot be read again. The
 * key has no features and does not expire. It joins the task's open transaction, if there is one.
 * SF_NOT_FOUND if there is no such account, and SF_CONFLICT if that is disabled or has 100 keys.
 */
sf_status sf_auth_add_key(const sf_task *task, int64_t id, const char *name, const char **secret,
                          sf_error *error);

SF_END_DECLS

#endif
