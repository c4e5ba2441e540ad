#include "crypto/token.h"
#include "base/arena.h"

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
    unsigned char digest[crypto_auth_hmacsha256_BYTES];
    sf_hmac_bytes(key, key_size, data, size, digest);
    char *hex = sf_arena_alloc(arena, 2 * sizeof digest + 1);
    return hex ? sodium_bin2hex(hex, 2 * sizeof digest + 1, digest, sizeof digest) : NULL;
}

bool sf_secret_equal(const char *a, const char *b)
{
    return a && b && strlen(a) == strlen(b) && sodium_memcmp(a, b, strlen(a)) == 0;
}
