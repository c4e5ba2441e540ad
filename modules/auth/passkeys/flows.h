/*
 * What a person does with passkeys. A ceremony has two steps: the first gives the options for the
 * browser, and the second takes the `credential` with which the browser has answered.
 */
#ifndef SF_PASSKEYS_FLOWS_H
#define SF_PASSKEYS_FLOWS_H

#include "sessions/owner.h"
#include "sessions/sign_in.h"

/* clang-format off */
#define SF_PASSKEY_CREDENTIAL_FIELD SF_AUTH_FIELD("credential", SF_ANY_JSON)
#define SF_PASSKEY_NAME_FIELD { .name = "name", .required = true, .max = 60 }
#define SF_PASSKEY_CHANGE_FIELDS SF_AUTH_FIELD("password", SF_PASSWORD), { .name = "code" }

#define SF_PASSKEY_ADD_RULES SF_AUTH_MANAGES_ACCOUNT, SF_AUTH_RULES("sf.passkey-answers")
#define SF_PASSKEY_RENAME_RULES SF_AUTH_MANAGES_ACCOUNT, SF_AUTH_RULES("sf.passkey-names")
#define SF_PASSKEY_CHANGE_RULES SF_AUTH_OWNER_RULES("account-password", "2fa-account", "sf.passkey-changes")
/* clang-format on */

extern const sf_auth_method sf_passkey_method;
extern const sf_limit *const sf_passkey_limits[];

/* Gives [{ id, name, createdAt, usedAt }], the oldest first. The task's arena owns the list. */
json_t *sf_passkey_list(const sf_task *task, const sf_auth_user *user);

/* Adding and removing need a `code` if the account has one-time codes. */
SF_MUST_USE sf_auth_result sf_passkey_add_options(sf_request *req, const char *password,
                                                  const char *code, json_t **options);
SF_MUST_USE sf_auth_result sf_passkey_add(sf_request *req, const char *name,
                                          const json_t *credential, const char **id,
                                          sf_auth_entry *entry);

SF_MUST_USE sf_auth_result sf_passkey_rename(sf_request *req, const char *id, const char *name);
SF_MUST_USE sf_auth_result sf_passkey_remove(sf_request *req, const char *id, const char *password,
                                             const char *code);

/* Signs in with a passkey alone. */
SF_MUST_USE sf_auth_result sf_passkey_login_options(sf_request *req, json_t **options);
SF_MUST_USE sf_auth_result sf_passkey_login(sf_request *req, const json_t *credential,
                                            sf_auth_entry *entry);

/* Ends a sign-in that owes a second factor. `pending` is its token for sf_auth_challenge. */
SF_MUST_USE sf_auth_result sf_passkey_verify_options(sf_request *req, const char *pending,
                                                     json_t **options);
SF_MUST_USE sf_auth_result sf_passkey_verify(sf_request *req, const char *pending,
                                             const json_t *credential, sf_auth_entry *entry);

/* Confirms the owner of the request's session, and renews that. */
SF_MUST_USE sf_auth_result sf_passkey_confirm_options(sf_request *req, json_t **options);
SF_MUST_USE sf_auth_result sf_passkey_confirm(sf_request *req, const json_t *credential,
                                              sf_auth_entry *entry);

#endif
