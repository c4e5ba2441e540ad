/* How easily a password could be guessed, as libzxcvbn estimates it. */
#ifndef SF_AUTH_STRENGTH_H
#define SF_AUTH_STRENGTH_H

#include <sf/arena.h>

typedef enum sf_auth_strength {
    SF_AUTH_STRONG,
    SF_AUTH_WEAK_PERSONAL, /* the three weak kinds say what most of the password is made of */
    SF_AUTH_WEAK_PATTERN,
    SF_AUTH_WEAK_COMMON
} sf_auth_strength;

/* `known` is SF_NAMES of texts that a guesser would know. Each counts whole and word by word. */
sf_auth_strength sf_auth_strength_of(sf_arena *arena, const char *password,
                                     const char *const *known, int64_t least_bits);

#endif
