/* Accounts from another system. It needs a build with SF_WITH_IMPORT. */
#ifndef SF_AUTH_IMPORT_H
#define SF_AUTH_IMPORT_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/*
 * The command `user import`, and the check of the hashes that it stores. Keep it loaded until each
 * imported account has signed in or has a new password. It loads sf_auth_module.
 */
extern const sf_module sf_auth_import_module;

SF_END_DECLS

#endif
