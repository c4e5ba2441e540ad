/*
 * OpenSSL's SHA-256 is several times as fast as libsodium's, but loading it takes more than a
 * megabyte. So it is loaded only for bulk, and otherwise used if it is there already.
 */
#define OPENSSL_SUPPRESS_DEPRECATED /* EVP allocates, takes locks, and loads 2 MB of providers */

#include "crypto/digest.h"

#include "base/library.h"
#include "base/status.h"
#include "loaded/crypto.h"

#include <limits.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sf/crypto.h>
#include <sodium.h>
#include <string.h>

enum { BULK_SIZE = 256 * 1024 };

struct sf_digest {
    bool by_openssl;
    union {
        SHA256_CTX openssl;
        crypto_hash_sha256_state sodium;
    };
};

static void start(sf_digest *digest, bool for_bulk)
{
    digest->by_openssl =
        for_bulk ? sf_library_load(&libcrypto, NULL) == SF_OK : sf_library_is_loaded(&libcrypto);
    if (digest->by_openssl)
        SHA256_Init(&digest->openssl);
    else
        crypto_hash_sha256_init(&digest->sodium);
}

sf_digest *sf_digest_new(sf_arena *arena)
{
    sf_digest *digest = sf_arena_alloc(arena, sizeof *digest);
    if (digest)
        start(digest, true);
    return digest;
}

void sf_digest_add(sf_digest *digest, const void *data, size_t size)
{
    if (digest->by_openssl)
        SHA256_Update(&digest->openssl, data, size);
    else
        crypto_hash_sha256_update(&digest->sodium, data, size);
}

const char *sf_digest_hex(const sf_digest *digest, sf_arena *arena)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    sf_digest ended = *digest;
    if (ended.by_openssl)
        SHA256_Final(bytes, &ended.openssl);
    else
        crypto_hash_sha256_final(&ended.sodium, bytes);
    char *hex = sf_arena_alloc(arena, 2 * sizeof bytes + 1);
    return hex ? sodium_bin2hex(hex, 2 * sizeof bytes + 1, bytes, sizeof bytes) : NULL;
}

const char *sf_sha256(sf_arena *arena, const void *data, size_t size)
{
    sf_digest digest;
    start(&digest, size >= BULK_SIZE);
    sf_digest_add(&digest, data, size);
    const char *hex = sf_digest_hex(&digest, arena);
    sodium_memzero(&digest, sizeof digest);
    return hex;
}

sf_status sf_sha1(const char *text, unsigned char out[SF_SHA1_SIZE], sf_error *error)
{
    SF_TRY(sf_library_load(&libcrypto, error));
    SHA_CTX context;
    SHA1_Init(&context);
    SHA1_Update(&context, text, strlen(text));
    SHA1_Final(out, &context);
    return SF_OK;
}

bool sf_hmac_sha1(const void *key, size_t key_size, const void *data, size_t size,
                  unsigned char out[20])
{
    return key_size <= INT_MAX && sf_library_use(&libcrypto, NULL) &&
           HMAC(EVP_sha1(), key, (int)key_size, data, size, out, NULL);
}
