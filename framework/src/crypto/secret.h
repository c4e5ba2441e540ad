/* What the app's secret does. sf/app.h states the contracts. */
#ifndef SF_CRYPTO_SECRET_H
#define SF_CRYPTO_SECRET_H

#include "base/span.h"

#include <sf/arena.h>

const char *sf_secret_sign(const char *secret, sf_arena *arena, const char *purpose,
                           const char *text);
const char *sf_secret_seal(const char *secret, sf_arena *arena, const char *purpose,
                           const char *text);
const char *sf_secret_unseal(const char *secret, sf_arena *arena, const char *purpose,
                             const char *sealed);

/* A key, as URL-safe text, that opens what the secret sealed. It neither signs nor tells the
 * secret. */
const char *sf_secret_sealing_key(const char *secret, sf_arena *arena);
const char *sf_secret_unseal_with_key(sf_span key, sf_arena *arena, const char *purpose,
                                      const char *sealed);

#endif
