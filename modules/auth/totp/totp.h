/* RFC 6238 as authenticator apps speak it: HMAC-SHA-1, six digits, 30 seconds, Base32 secrets. */
#ifndef SF_AUTH_TOTP_H
#define SF_AUTH_TOTP_H

#include <sf/arena.h>

enum { SF_AUTH_TOTP_DIGITS = 6, SF_AUTH_TOTP_STEP_MS = 30000, SF_AUTH_TOTP_SECRET_LENGTH = 32 };

/* `length` random Base32 characters, five bits each. NULL on failure. */
const char *sf_auth_random_base32(sf_arena *arena, size_t length);

/* Writes the code of one time step. False if the secret is malformed or the HMAC fails. */
SF_MUST_USE bool sf_auth_totp_code(const char *secret, int64_t step,
                                   char code[SF_AUTH_TOTP_DIGITS + 1]);

/* The step that gives `code`, of the one at `now` and its two neighbours. 0 if none does. */
int64_t sf_auth_totp_match(const char *secret, const char *code, int64_t now);

/* The text as a QR code in an <svg> element, black on white. NULL if too long, or on failure. */
const char *sf_auth_qr_svg(sf_arena *arena, const char *text);

#endif
