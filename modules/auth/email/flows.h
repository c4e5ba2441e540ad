/* Changing an account's email, by a link that is mailed to the new address. */
#ifndef SF_AUTH_EMAIL_FLOWS_H
#define SF_AUTH_EMAIL_FLOWS_H

#include "links/tokens.h"
#include "totp/flows.h"

/* clang-format off */
#define SF_AUTH_NEW_EMAIL_RULES SF_AUTH_OWNER_RULES("account-password", "2fa-account", "sf.email-change", "sf.email-mail")
#define SF_AUTH_NEW_EMAIL_FIELDS SF_AUTH_EMAIL_FIELD, SF_AUTH_FIELD("password", SF_PASSWORD), { .name = "code" }
#define SF_AUTH_EMAIL_CONFIRM_RULES SF_AUTH_RULES("sf.email-confirm", "account-ip", "account-password", "2fa-account")
#define SF_AUTH_EMAIL_CONFIRM_FIELDS SF_AUTH_FIELD("token", SF_TEXT), { .name = "password", .type = SF_PASSWORD }, { .name = "code" }
/* clang-format on */

/* Its token's `data` is the new address, as it was typed. */
extern const sf_auth_purpose sf_auth_email_link;

/* Answers alike whether or not `email` has an account. It ends links to any other new address. */
SF_MUST_USE sf_auth_result sf_auth_email_change(sf_request *req, const char *email,
                                                const char *password, const char *code);

/* The address that waits for its link, or NULL. */
const char *sf_auth_email_pending(const sf_task *task, const sf_auth_user *user);

/* Ends the links of the signed-in account's change, if it has one. */
SF_MUST_USE sf_auth_result sf_auth_email_cancel(sf_request *req);

/* Whether the request has a session of the account that asked for this link. */
bool sf_auth_email_link_is_own(sf_request *req, const sf_auth_token *link);

/*
 * A typing error may have sent the link to a stranger. So without a session of its account, it
 * takes the password and any code too.
 */
SF_MUST_USE sf_auth_result sf_auth_email_confirm(sf_request *req, const char *token,
                                                 const char *password, const char *code);

#endif
