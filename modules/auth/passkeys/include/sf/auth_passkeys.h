/*
 * Passkeys (WebAuthn). They need a build with SF_WITH_PASSKEYS.
 *
 * - A passkey signs in alone, by a button or from the email field's autofill. The device must
 *   verify its user, so no code is asked for. Guesses at the password or at a code never hold this
 *   up.
 * - It is a second factor. Once an account has one, any other sign-in must end with a passkey or a
 *   code. A reset keeps passkeys, and `user remove-2fa` removes them.
 * - It confirms the owner before a sensitive change. Adding and removing one are such changes. An
 *   account has at most 20.
 *
 * Passkeys belong to the host of SF_BASE_URL, and are accepted from its origin alone. If that host
 * is 127.0.0.1 or [::1], as by default, they work at `localhost` with the same port, and the pages
 * link there. With any other IP address, or plain http, they cannot work, and the log and the pages
 * say why.
 *
 * A route that ends in `options` gives `publicKey`, for the browser's
 * `parseCreationOptionsFromJSON` or `parseRequestOptionsFromJSON`. The route after it takes the
 * browser's answer as `credential`, in the form of `toJSON()`.
 *
 *     Route                                Takes                   Gives
 *     POST  /api/passkeys/login/options
 *     POST  /api/passkeys/login            credential              token
 *     POST  /api/passkeys/verify/options   a sign-in's challenge
 *     POST  /api/passkeys/verify           challenge, credential   token
 *
 * These need a session:
 *
 *     POST  /api/passkeys/options          password, code
 *     POST  /api/passkeys                  name, credential        201 with id, any recoveryCodes
 *     POST  /api/passkeys/confirm/options
 *     POST  /api/passkeys/confirm          credential              a new token
 *     GET   /api/passkeys                                          passkeys
 *     PATCH /api/passkeys/:id              name
 *     POST  /api/passkeys/:id/remove       password, code
 *
 * Each of `passkeys` has `id`, `name` (of up to 60 characters), `createdAt` and `usedAt`. These
 * refusals add to those of sf/auth.h:
 *
 *     400 passkey_expired        The options are ten minutes old, used, or for something else.
 *     400 wrong_origin           The answer was for another site, or from a frame.
 *     400 user_not_verified      It was given without a PIN or the like.
 *     400 malformed_passkey      It cannot be read.
 *     400 unsupported_passkey    The key is none of ES256, Ed25519, and RS256 of 2048-4096 bits.
 *     401 wrong_passkey          It is unknown or another account's, or its signature is wrong.
 *     401 passkey_copied         Its counter has not risen. One that always says 0 is accepted.
 *     409 passkeys_unavailable   SF_BASE_URL does not allow passkeys.
 *     409 passkey_exists         It has been added before.
 *     409 too_many_passkeys      The account has 20.
 *     409 no_passkeys            The account has none.
 *
 * The challenge in the options is signed, so asking for one stores nothing. It is recorded once
 * answered, and so works once across all processes. Attestation is not checked, so any make of
 * authenticator will do. A passkey's `transports` are given back in later options.
 *
 * `sf.passkey-options` and `sf.passkey-answers` count by address. `sf.passkey-changes` and
 * `sf.passkey-names` count additions and removals, and renames, by account.
 */
#ifndef SF_AUTH_PASSKEYS_H
#define SF_AUTH_PASSKEYS_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes under /api/passkeys. It loads sf_auth_module. */
extern const sf_module sf_auth_passkeys_module;

/*
 * The same on the sign-in and account pages, with /account/passkeys/new,
 * /account/passkeys/:id/rename and /account/passkeys/:id/remove. It loads the module above and
 * sf_auth_pages_module.
 */
extern const sf_module sf_auth_passkeys_pages_module;

SF_END_DECLS

#endif
