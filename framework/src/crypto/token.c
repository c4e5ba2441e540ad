/*
 * SHA256_Init and its kin are used because EVP's way allocates and takes shared locks on each call,
 * and every signed-in request hashes its token.
 */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "base/arena.h"
#include "crypto/encode.h"

#include <limits.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sf/crypto.h>
#include <sodium.h>

const char *sf_base64url(sf_arena *arena, const unsigned char *bytes, size_t size)
{
    const int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    size_t capacity = sodium_base64_encoded_len(size, variant);
    char *text = sf_arena_alloc(arena, capacity);
    return text ? sodium_bin2base64(text, capacity, bytes, size, variant) : NULL;
}

bool sf_random_bytes(void *out, size_t size)
{
    return RAND_bytes_ex(NULL, out, size, 0) == 1;
}

const char *sf_random_token(sf_arena *arena)
{
    unsigned char bits[32];
    if (!sf_random_bytes(bits, sizeof bits)) {
        sf_arena_fail(arena);
        return NULL;
    }
    const char *token = sf_base64url(arena, bits, sizeof bits);
    explicit_bzero(bits, sizeof bits);
    return token;
}

static const char *in_hex(sf_arena *arena, const unsigned char digest[SHA256_DIGEST_LENGTH])
{
    size_t capacity = 2 * SHA256_DIGEST_LENGTH + 1;
    char *hex = sf_arena_alloc(arena, capacity);
    return hex ? sodium_bin2hex(hex, capacity, digest, SHA256_DIGEST_LENGTH) : NULL;
}

const char *sf_sha256(sf_arena *arena, const void *data, size_t size)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, data, size);
    SHA256_Final(digest, &context);
    return in_hex(arena, digest);
}

const char *sf_hmac_sha256(sf_arena *arena, const void *key, size_t key_size, const void *data,
                           size_t size)
{
    if (!key || !key_size)
        return NULL;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (key_size <= INT_MAX && HMAC(EVP_sha256(), key, (int)key_size, data, size, digest, NULL))
        return in_hex(arena, digest);
    sf_arena_fail(arena);
    return NULL;
}

bool sf_hmac_sha1(const void *key, size_t key_size, const void *data, size_t size,
                  unsigned char out[20])
{
    return key_size <= INT_MAX && HMAC(EVP_sha1(), key, (int)key_size, data, size, out, NULL);
}

bool sf_secret_equal(const char *a, const char *b)
{
    return a && b && strlen(a) == strlen(b) && CRYPTO_memcmp(a, b, strlen(a)) == 0;
}
