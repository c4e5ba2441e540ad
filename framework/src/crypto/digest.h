/* A SHA-256 of bytes that come in pieces. */
#ifndef SF_CRYPTO_DIGEST_H
#define SF_CRYPTO_DIGEST_H

#include <sf/arena.h>

typedef struct SHA256state_st sf_digest;

/* The arena owns it. NULL on failure. */
sf_digest *sf_digest_new(sf_arena *arena);

void sf_digest_add(sf_digest *digest, const void *data, size_t size);

/* As sf_sha256, of the bytes so far. More may follow. */
const char *sf_digest_hex(const sf_digest *digest, sf_arena *arena);

#endif
