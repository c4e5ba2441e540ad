/* What the app's secret does. sf/app.h states the contracts. */
#ifndef SF_CRYPTO_SECRET_H
#define SF_CRYPTO_SECRET_H

#include <sf/arena.h>

const char *sf_secret_sign(const char *secret, sf_arena *arena, const char *purpose,
                           const char *text);
const char *sf_secret_seal(const char *secret, sf_arena *arena, const char *purpose,
                           const char *text);
const char *sf_secret_unseal(const char *secret, sf_arena *arena, const char *purpose,
                             const char *sealed);

#endif
