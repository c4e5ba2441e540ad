#include "base/arena.h"

#include <errno.h>
#include <sf/crypto.h>
#include <sodium.h>
#include <stdlib.h>

/* sodium_init picks the fastest Argon2 code for this processor, and does so once. */

const char *sf_password_hash(sf_arena *arena, const char *password, sf_password_cost cost)
{
    char *hash = sf_arena_alloc(arena, crypto_pwhash_argon2id_STRBYTES);
    if (hash && password && cost.memoryKib <= UINT32_MAX && sodium_init() >= 0 &&
        crypto_pwhash_argon2id_str(hash, password, strlen(password), (uint64_t)cost.passes,
                                   (size_t)cost.memoryKib * 1024) == 0)
        return hash;
    sf_arena_fail(arena);
    return NULL;
}

sf_status sf_password_verify(const char *hash, const char *password)
{
    if (!hash || !password)
        return SF_INVALID;
    if (sodium_init() < 0)
        return SF_NO_MEMORY;
    errno = 0;
    if (crypto_pwhash_str_verify(hash, password, strlen(password)) == 0)
        return SF_OK;
    return errno == ENOMEM ? SF_NO_MEMORY : SF_INVALID;
}

/* The number after `label` in "$argon2id$v=19$m=19456,t=2,p=1$SALT$DIGEST", or 0. */
static int64_t parameter(const char *hash, const char *label)
{
    const char *found = hash ? strstr(hash, label) : NULL;
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

bool sf_password_outdated(const char *hash, sf_password_cost cost)
{
    return parameter(hash, "$m=") < cost.memoryKib || parameter(hash, ",t=") < cost.passes;
}
