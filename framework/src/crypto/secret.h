/* What the app's secret does. sf/app.h states the contracts. */
#ifndef SF_CRYPTO_SECRET_H
#define SF_CRYPTO_SECRET_H

#include "base/span.h"

#include <pthread.h>
#include <sf/arena.h>

typedef enum sf_key_use { SF_KEY_TO_SIGN, SF_KEY_TO_SEAL } sf_key_use;

typedef struct sf_key {
    unsigned char bytes[32];
} sf_key;

/* The keys that were derived last, since deriving one costs more than using it. Wipe it. */
typedef struct sf_recent_keys {
    pthread_mutex_t lock;
    size_t added;
    struct sf_recent_key {
        const char *secret;
        sf_key_use use;
        char purpose[36];
        sf_key key;
    } items[8];
} sf_recent_keys;

/*
 * The secret's key for one use and purpose, which the arena wipes. NULL without a secret. `recent`
 * may be NULL. It knows a secret by its address, so the secret must outlive it unchanged.
 */
const sf_key *sf_secret_key(sf_recent_keys *recent, const char *secret, sf_arena *arena,
                            sf_key_use use, const char *purpose);

/* These give NULL for no key. */
const char *sf_key_sign(const sf_key *key, sf_arena *arena, const char *text);
const char *sf_key_seal(const sf_key *key, sf_arena *arena, const char *text);
const char *sf_key_unseal(const sf_key *key, sf_arena *arena, const char *sealed);

/* The same, with a key that is derived for the one call. */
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
