/* Deleting one's own account. */
#ifndef SF_AUTH_DELETION_FLOWS_H
#define SF_AUTH_DELETION_FLOWS_H

#include "totp/flows.h"

/* clang-format off */
#define SF_AUTH_DELETION_RULES SF_AUTH_OWNER_RULES("account-password", "2fa-account", "sf.account-delete")
/* clang-format on */
#define SF_AUTH_DELETION_FIELDS                                                                    \
    SF_AUTH_ENROL_FIELDS,                                                                          \
    {                                                                                              \
        .name = "code"                                                                             \
    }

/* `code` is needed if the account has one-time codes. */
SF_MUST_USE sf_auth_result sf_auth_delete_own(sf_request *req, const char *password,
                                              const char *code);

#endif
