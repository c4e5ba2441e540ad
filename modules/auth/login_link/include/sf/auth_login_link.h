/* Signing in by a link that is mailed to the account. It hashes no password. */
#ifndef SF_AUTH_LOGIN_LINK_H
#define SF_AUTH_LOGIN_LINK_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes. It loads sf_auth_module. */
extern const sf_module sf_auth_login_link_module;

/* The same flows as pages. It loads sf_auth_login_link_module and sf_auth_pages_module. */
extern const sf_module sf_auth_login_link_pages_module;

/* For sf_auth_run: the flows of POST /api/login/link and POST /api/login/link/confirm. */
extern const sf_auth_flow sf_auth_login_link_flow, sf_auth_login_link_confirm_flow;

SF_END_DECLS

#endif
