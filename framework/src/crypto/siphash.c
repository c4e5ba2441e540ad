#include "crypto/siphash.h"

#include <sf/crypto.h>
#include <sodium.h>
#include <string.h>

/* This asks the kernel. OpenSSL's generator would add 2 MB to every app. */
bool sf_random_bytes(void *out, size_t size)
{
    if (sodium_init() < 0)
        return false;
    randombytes_buf(out, size);
    return true;
}

bool sf_siphash_key_draw(sf_siphash_key *key)
{
    return sf_random_bytes(key->bytes, sizeof key->bytes);
}

sf_fingerprint sf_siphash(const sf_siphash_key *key, const char *text)
{
    sf_fingerprint out;
    crypto_shorthash_siphashx24((unsigned char *)&out, (const unsigned char *)text, strlen(text),
                                key->bytes);
    return out;
}

uint64_t sf_siphash_short(const sf_siphash_key *key, const char *text)
{
    uint64_t out;
    crypto_shorthash_siphash24((unsigned char *)&out, (const unsigned char *)text, strlen(text),
                               key->bytes);
    return out;
}

void sf_digest_text(const char *text, char out[SF_DIGEST_TEXT_SIZE])
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)text, strlen(text));
    sodium_bin2hex(out, SF_DIGEST_TEXT_SIZE, digest, sizeof digest);
}
