/* Passkeys (WebAuthn), as a way to sign in and as a second factor. */
#ifndef SF_AUTH_PASSKEYS_H
#define SF_AUTH_PASSKEYS_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes under /api/passkeys. It loads sf_auth_module. */
extern const sf_module sf_auth_passkeys_module;

/*
 * The same on the sign-in and account pages. It loads the module above and sf_auth_pages_module.
 */
extern const sf_module sf_auth_passkeys_pages_module;

SF_END_DECLS

#endif
