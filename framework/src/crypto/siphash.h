/* The limiter's hashes and random bytes, on libsodium alone so that it links without OpenSSL. */
#ifndef SF_CRYPTO_SIPHASH_H
#define SF_CRYPTO_SIPHASH_H

#include <sf/common.h>

typedef struct sf_siphash_key {
    unsigned char bytes[16];
} sf_siphash_key;

typedef struct sf_fingerprint {
    uint64_t low;
    uint64_t high;
} sf_fingerprint;

enum { SF_DIGEST_TEXT_SIZE = 65 };

/* Draws a random key. Returns false if libsodium cannot start. */
SF_MUST_USE bool sf_siphash_key_draw(sf_siphash_key *key);

/* SipHash-2-4 with 128 bits of output. Without the key, nobody can make two texts collide. */
sf_fingerprint sf_siphash(const sf_siphash_key *key, const char *text);

/* The same with 64 bits, for a table in which a rare collision does little harm. */
uint64_t sf_siphash_short(const sf_siphash_key *key, const char *text);

/* SHA-256 in hex, for where processes that share no key must agree. */
void sf_digest_text(const char *text, char out[SF_DIGEST_TEXT_SIZE]);

#endif
