/* Bytes as text. */
#ifndef SF_CRYPTO_ENCODE_H
#define SF_CRYPTO_ENCODE_H

#include <sf/arena.h>

/* Returns the bytes in URL-safe Base64 without padding, or NULL on failure. */
const char *sf_base64url(sf_arena *arena, const unsigned char *bytes, size_t size);

#endif
