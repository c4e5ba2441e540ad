/* Signing in with a password, and changing it. */
#ifndef SF_AUTH_PASSWORD_FLOWS_H
#define SF_AUTH_PASSWORD_FLOWS_H

#include "sessions/owner.h"
#include "sessions/sign_in.h"

/* clang-format off */
#define SF_AUTH_LOGIN_RULES SF_AUTH_RULES("login-ip", "login", "login-account")
#define SF_AUTH_LOGIN_FIELDS SF_AUTH_EMAIL_FIELD, SF_AUTH_FIELD("password", SF_PASSWORD)

#define SF_AUTH_PASSWORD_RULES SF_AUTH_OWNER_RULES("account-password")
#define SF_AUTH_PASSWORD_FIELDS SF_AUTH_FIELD("currentPassword", SF_PASSWORD), SF_AUTH_FIELD("newPassword", SF_PASSWORD)
/* clang-format on */

extern const sf_auth_method sf_auth_password_method;

/* `email` is canonical. */
SF_MUST_USE sf_auth_result sf_auth_login(sf_request *req, const char *email, const char *password,
                                         sf_auth_entry *entry);

/* The same limits and work, which give the account's id and sign nobody in. */
SF_MUST_USE sf_auth_result sf_auth_identify(sf_request *req, const char *email,
                                            const char *password, int64_t *id);

/*
 * Also gives an account its first password. It ends the other sessions, renews this one, and gives
 * a device cookie.
 */
SF_MUST_USE sf_auth_result sf_auth_change_password(sf_request *req, const char *current,
                                                   const char *chosen, sf_auth_entry *entry);

#endif
