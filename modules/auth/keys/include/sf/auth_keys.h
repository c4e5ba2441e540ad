/* API keys, which users make for their own programs and send as bearer tokens. */
#ifndef SF_AUTH_KEYS_H
#define SF_AUTH_KEYS_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes and the authenticator. It loads sf_auth_module. */
extern const sf_module sf_auth_keys_module;

/* The same flows on the account page. It loads sf_auth_keys_module and sf_auth_pages_module. */
extern const sf_module sf_auth_keys_pages_module;

/*
 * The id of the API key that signed the request in, or NULL if none did. It is no secret. As a
 * limit's `key`, it gives each API key a budget of its own.
 */
const char *sf_auth_key_id(sf_request *req);

SF_END_DECLS

#endif
