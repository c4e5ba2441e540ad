/* Digests, beyond those in sf/crypto.h. */
#ifndef SF_CRYPTO_DIGEST_H
#define SF_CRYPTO_DIGEST_H

#include <sf/arena.h>
#include <sf/error.h>

/* A SHA-256 of bytes that come in pieces. */
typedef struct sf_digest sf_digest;

/* The arena owns it. NULL on failure. */
sf_digest *sf_digest_new(sf_arena *arena);

void sf_digest_add(sf_digest *digest, const void *data, size_t size);

/* As sf_sha256, of the bytes so far. More may follow. */
const char *sf_digest_hex(const sf_digest *digest, sf_arena *arena);

enum { SF_SHA1_SIZE = 20 };

/* For protocols that name something by its SHA-1. It loads libcrypto. */
sf_status sf_sha1(const char *text, unsigned char out[SF_SHA1_SIZE], sf_error *error);

#endif
