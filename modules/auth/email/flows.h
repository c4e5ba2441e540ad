/* Changing an account's email, by a link that is mailed to the new address. */
#ifndef SF_AUTH_EMAIL_FLOWS_H
#define SF_AUTH_EMAIL_FLOWS_H

#include "links/tokens.h"
#include "sessions/owner.h"

/* clang-format off */
#define SF_AUTH_NEW_EMAIL_RULES SF_AUTH_OWNER_RULES("account-password", "sf.email-change", "sf.email-mail")
#define SF_AUTH_NEW_EMAIL_FIELDS SF_AUTH_EMAIL_FIELD, SF_AUTH_FIELD("password", SF_PASSWORD)
#define SF_AUTH_EMAIL_CONFIRM_RULES SF_AUTH_RULES("sf.email-confirm")
#define SF_AUTH_EMAIL_CONFIRM_FIELDS SF_AUTH_FIELD("token", SF_TEXT)
/* clang-format on */

/* Its token's `data` is the new address. */
extern const sf_auth_purpose sf_auth_email_link;

/* Answers alike whether or not `email` has an account. It ends links to any other new address. */
SF_MUST_USE sf_auth_result sf_auth_email_change(sf_request *req, const char *email,
                                                const char *password);

/* It needs no session, since the link may be opened on another device. */
SF_MUST_USE sf_auth_result sf_auth_email_confirm(sf_request *req, const char *token);

#endif
