/* What tokens and signatures are made with. */
#ifndef SF_CRYPTO_TOKEN_H
#define SF_CRYPTO_TOKEN_H

#include <sf/arena.h>

/* Returns the bytes in URL-safe Base64 without padding, or NULL on failure. */
const char *sf_base64url(sf_arena *arena, const unsigned char *bytes, size_t size);

/* HMAC-SHA-256. */
void sf_hmac_bytes(const void *key, size_t key_size, const void *data, size_t size,
                   unsigned char out[32]);

#endif
