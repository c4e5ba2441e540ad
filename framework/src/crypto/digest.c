#define OPENSSL_SUPPRESS_DEPRECATED /* EVP would load OpenSSL's providers, which take 2 MB */

#include "crypto/digest.h"

#include <openssl/sha.h>
#include <sodium.h>

sf_digest *sf_digest_new(sf_arena *arena)
{
    sf_digest *digest = sf_arena_alloc(arena, sizeof *digest);
    if (digest)
        SHA256_Init(digest);
    return digest;
}

void sf_digest_add(sf_digest *digest, const void *data, size_t size)
{
    SHA256_Update(digest, data, size);
}

const char *sf_digest_hex(const sf_digest *digest, sf_arena *arena)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    sf_digest ended = *digest;
    SHA256_Final(bytes, &ended);
    char *hex = sf_arena_alloc(arena, 2 * sizeof bytes + 1);
    return hex ? sodium_bin2hex(hex, 2 * sizeof bytes + 1, bytes, sizeof bytes) : NULL;
}
