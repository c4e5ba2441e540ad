#include "crypto/siphash.h"

#include <sodium.h>
#include <string.h>

bool sf_siphash_key_draw(sf_siphash_key *key)
{
    if (sodium_init() < 0)
        return false;
    randombytes_buf(key->bytes, sizeof key->bytes);
    return true;
}

sf_fingerprint sf_siphash(const sf_siphash_key *key, const char *text)
{
    sf_fingerprint out;
    crypto_shorthash_siphashx24((unsigned char *)&out, (const unsigned char *)text, strlen(text),
                                key->bytes);
    return out;
}

void sf_digest_text(const char *text, char out[SF_DIGEST_TEXT_SIZE])
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)text, strlen(text));
    sodium_bin2hex(out, SF_DIGEST_TEXT_SIZE, digest, sizeof digest);
}
