/*
 * API keys, which users make for their own programs. A request with `Authorization: Bearer sfk_...`
 * passes `requireAuth` as the key's owner.
 *
 *     POST   /api/keys      name, features, expiresInDays, password   201 with id, name and key
 *     GET    /api/keys                                                keys
 *     DELETE /api/keys/:id
 *
 * Only `name` is required, and `expiresInDays` is from 1 to 3650. Each of `keys` has `id`, `name`,
 * `start`, `features`, `active`, `createdAt`, `expiresAt` and `usedAt`, which is exact to a minute.
 * A key is shown once. Only its SHA-256 is kept, and its first eight characters as `start`, which
 * is null for a key of release 0.2.0.
 *
 * - Making one needs a session that began or was confirmed in the last ten minutes, or else
 *   `password`. An account may have 100, and then gets 409 `too_many_keys`. Making and revoking are
 *   audited and mailed, and are limited by `sf.key-create` for each account and `sf.key-revoke` for
 *   each address.
 * - A key has only the `features` that were listed for it, and each only for as long as its owner
 *   does.
 * - No key manages the account. Those routes, and POST /api/logout, answer 403 `session_needed`.
 * - A key ends when it expires, when the password is changed or reset, after `user remove-2fa`, and
 *   when its account is disabled or deleted. So a thief cannot keep a key to an account. It stays
 *   in the list, with `active` false, until it is revoked.
 * - It also ends when a passkey or a provider is removed that its session had used or added before
 *   making it. Keys of release 0.2.0 have no record of that, and stay.
 * - Signing out ends no key, and nor does `sessions end-all`, since each owner would have to give
 *   their programs a new one. The command `keys end-all` ends them all.
 */
#ifndef SF_AUTH_KEYS_H
#define SF_AUTH_KEYS_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes and the authenticator. It loads sf_auth_module. */
extern const sf_module sf_auth_keys_module;

/*
 * The same on the account page, with /account/keys, /account/keys/:id/save and
 * /account/keys/revoke. The page that shows a new key can be loaded again for 15 minutes, or until
 * the key is saved, because the browser holds it in an encrypted cookie. It loads
 * sf_auth_keys_module and sf_auth_pages_module.
 */
extern const sf_module sf_auth_keys_pages_module;

/* For sf_auth_run: the flows of POST /api/keys, GET /api/keys and DELETE /api/keys/:id. */
extern const sf_auth_flow sf_auth_key_create_flow, sf_auth_key_list_flow, sf_auth_key_revoke_flow;

/*
 * The id of the API key that signed the request in, or NULL if none did. It is no secret. As a
 * limit's `key`, it gives each API key a budget of its own. More keys then give more budgets, so
 * add a limit with `.by = SF_BY_USER` alone to bound them all.
 */
const char *sf_auth_key_id(sf_request *req);

/*
 * Makes a key for the account with this id, and gives its secret, which cannot be read again. The
 * key has no features and does not expire. It joins the task's open transaction, if there is one.
 * SF_NOT_FOUND if there is no such account, and SF_CONFLICT if that is disabled or has 100 keys.
 */
sf_status sf_auth_add_key(const sf_task *task, int64_t id, const char *name, const char **secret,
                          sf_error *error);

SF_END_DECLS

#endif
