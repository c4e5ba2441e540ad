/* Resetting a password and signing up, each by a mailed link. */
#ifndef SF_AUTH_LINKS_FLOWS_H
#define SF_AUTH_LINKS_FLOWS_H

#include "sessions/sign_in.h"

/* clang-format off */
#define SF_AUTH_RESET_RULES SF_AUTH_RULES("reset-ip", "reset", "reset-mail")
#define SF_AUTH_RESET_CONFIRM_RULES SF_AUTH_RULES("reset-confirm")
#define SF_AUTH_SIGNUP_RULES SF_AUTH_RULES("signup-ip", "signup", "signup-mail")
#define SF_AUTH_SIGNUP_CONFIRM_RULES SF_AUTH_RULES("signup-confirm")
#define SF_AUTH_LINK_FIELDS SF_AUTH_FIELD("token", SF_TEXT), SF_AUTH_FIELD("password", SF_PASSWORD)
/* clang-format on */

/* `next` is the page to which the link leads in the end, or NULL. */
SF_MUST_USE sf_auth_result sf_auth_reset(sf_request *req, const char *email, const char *next);

/* Sets the password and signs nobody in. The entry may have a device cookie. */
SF_MUST_USE sf_auth_result sf_auth_reset_confirm(sf_request *req, const char *token,
                                                 const char *password, sf_auth_entry *entry);

/* Both refuse unless sign-up is open. Confirming makes the account and signs it in. */
SF_MUST_USE sf_auth_result sf_auth_signup(sf_request *req, const char *email, const char *next);
SF_MUST_USE sf_auth_result sf_auth_signup_confirm(sf_request *req, const char *token,
                                                  const char *password, sf_auth_entry *entry);

/*
 * Opens a transaction and adds the account of someone who signs up, as sf_auth_user_create does.
 * A refusal leaves none open, and is `taken` if the email has an account.
 */
SF_MUST_USE sf_auth_result sf_auth_signup_create(sf_request *req, sf_auth_user *user,
                                                 const sf_auth_fault *taken);

#endif
