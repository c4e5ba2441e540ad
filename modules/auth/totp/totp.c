#include "totp/totp.h"

#include <sf/crypto.h>
#include <stdio.h>
#include <string.h>

enum { KEY_SIZE = SF_AUTH_TOTP_SECRET_LENGTH * 5 / 8 };

static const char base32[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

const char *sf_auth_random_base32(sf_arena *arena, size_t length)
{
    char *text = sf_arena_alloc(arena, length + 1);
    if (!text || !sf_random_bytes(text, length))
        return NULL;
    for (size_t i = 0; i < length; i++)
        text[i] = base32[text[i] & 31];
    return text;
}

static bool decode(const char *secret, unsigned char key[KEY_SIZE])
{
    if (!secret || strspn(secret, base32) != SF_AUTH_TOTP_SECRET_LENGTH)
        return false;
    unsigned bits = 0;
    for (int i = 0, held = 0; i < SF_AUTH_TOTP_SECRET_LENGTH; i++) {
        bits = bits << 5 | (unsigned)(strchr(base32, secret[i]) - base32);
        held += 5;
        if (held >= 8) {
            held -= 8;
            *key++ = (unsigned char)(bits >> held);
        }
    }
    return true;
}

bool sf_auth_totp_code(const char *secret, int64_t step, char code[SF_AUTH_TOTP_DIGITS + 1])
{
    unsigned char key[KEY_SIZE], counter[8], mac[20];
    for (int i = 0; i < 8; i++)
        counter[i] = (unsigned char)((uint64_t)step >> (56 - 8 * i));
    bool made = decode(secret, key) && sf_hmac_sha1(key, sizeof key, counter, sizeof counter, mac);
    explicit_bzero(key, sizeof key);
    if (!made)
        return false;

    /* The dynamic truncation of RFC 4226, section 5.3. */
    const unsigned char *at = mac + (mac[19] & 15);
    unsigned number = (unsigned)((at[0] & 127) << 24 | at[1] << 16 | at[2] << 8 | at[3]);
    snprintf(code, SF_AUTH_TOTP_DIGITS + 1, "%06u", number % 1000000);
    return true;
}

int64_t sf_auth_totp_match(const char *secret, const char *code, int64_t now)
{
    int64_t current = now / SF_AUTH_TOTP_STEP_MS;
    int64_t matched = 0;
    for (int64_t step = current - 1; step <= current + 1; step++) {
        char expected[SF_AUTH_TOTP_DIGITS + 1];
        if (sf_auth_totp_code(secret, step, expected) && sf_secret_equal(expected, code))
            matched = step;
    }
    return matched;
}
