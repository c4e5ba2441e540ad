/* Accounts and sign-in, and the limit check that guards them, for handlers of your own too. */
#ifndef SF_AUTH_H
#define SF_AUTH_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/* The JSON routes, the authenticator and the `user` commands. It loads sf_mail_module. */
extern const sf_module sf_auth_module;

/* The same flows as HTML pages. It loads sf_auth_module. */
extern const sf_module sf_auth_pages_module;

/*
 * Spends a point of `by_address` for the client and, if that allows, one of `by_identifier` for the
 * client and the identifier together. Returns NULL to go on, or the finished refusal, which states
 * the longer wait if both limits are spent. Call it before validating or looking anything up, with
 * limits that have a key prefix and SF_FAIL_OPEN.
 *
 * The identifier, such as an email, is compared as sf_text_canonical makes it and kept only as a
 * hash. If it is NULL or blank, or `by_identifier` is NULL, the second layer is skipped. `key`,
 * which may be NULL, gets the second layer's key, or NULL if that layer did not count.
 */
SF_MUST_USE sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                                       const sf_limit *by_identifier, const char *identifier,
                                       const char **key);

/* Forgets the key that sf_auth_check gave, after a success. Takes a NULL key, and never fails. */
void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key);

/*
 * Adds an account, from a command, a job, a `start` hook or a test. `features` is SF_NAMES or NULL,
 * and `id`, which may be NULL, gets the account's. SF_CONFLICT if the email is taken; SF_INVALID
 * for a bad email or feature name, or a password that the policy refuses. It joins the task's open
 * transaction, if there is one, and either refusal leaves that as it was.
 */
sf_status sf_auth_add_user(const sf_task *task, const char *email, const char *password,
                           const char *const *features, int64_t *id, sf_error *error);

SF_END_DECLS

#endif
