/* Signing in with OpenID Connect, at the providers that the SF_OIDC_ variables name. */
#ifndef SF_AUTH_OIDC_H
#define SF_AUTH_OIDC_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes and the pages. It loads sf_auth_pages_module and sf_fetch_module. */
extern const sf_module sf_auth_oidc_module;

SF_END_DECLS

#endif
