/*
 * Every signed-in request hashes its token, and every sign-in signs a cookie. So both keep clear of
 * OpenSSL's EVP, which allocates and takes shared locks on each call, and takes memory to set up.
 */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "crypto/token.h"
#include "base/arena.h"

#include <limits.h>
#include <openssl/hmac.h>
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

void sf_hmac_bytes(const void *key, size_t key_size, const void *data, size_t size,
                   unsigned char out[32])
{
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key, key_size);
    crypto_auth_hmacsha256_update(&state, data, size);
    crypto_auth_hmacsha256_final(&state, out);
    sodium_memzero(&state, sizeof state);
}

const char *sf_hmac_sha256(sf_arena *arena, const void *key, size_t key_size, const void *data,
                           size_t size)
{
    if (!key || !key_size)
        return NULL;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    sf_hmac_bytes(key, key_size, data, size, digest);
    return in_hex(arena, digest);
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
