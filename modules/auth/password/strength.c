#include "password/strength.h"

#include "loaded/zxcvbn.h"

#include <sf/text.h>
#include <string.h>
#include <zxcvbn.h>

enum { SHORTEST_WORD = 3 };

static void add_words(sf_buffer *words, const char *text, const char *separators)
{
    for (size_t size; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, separators);
        const char *word = size >= SHORTEST_WORD ? sf_arena_copy(words->arena, text, size) : NULL;
        if (word)
            sf_buffer_add(words, &word, sizeof word);
    }
}

static sf_auth_strength weakness_in(const ZxcMatch_t *parts)
{
    const ZxcMatch_t *longest = NULL;
    for (const ZxcMatch_t *part = parts; part; part = part->Next) {
        int kind = (int)part->Type & ~MULTIPLE_MATCH;
        if (kind == USER_MATCH || kind == USER_LEET_MATCH)
            return SF_AUTH_WEAK_PERSONAL;
        if (kind != LONG_PWD_MATCH && (!longest || part->Length > longest->Length))
            longest = part;
    }
    bool pattern = longest && (longest->Type >= MULTIPLE_MATCH || longest->Type == REPEATS_MATCH ||
                               longest->Type == SEQUENCE_MATCH || longest->Type == SPATIAL_MATCH);
    return pattern ? SF_AUTH_WEAK_PATTERN : SF_AUTH_WEAK_COMMON;
}

/*
 * The library looks for patterns in the first 100 bytes alone. That bounds a call at about the time
 * of one hash and 10 KB of stack.
 */
sf_auth_strength sf_auth_strength_of(sf_arena *arena, const char *password,
                                     const char *const *known, int64_t least_bits)
{
    if (!sf_library_use(&libzxcvbn, arena))
        return SF_AUTH_WEAK_COMMON;
    sf_buffer words = { .arena = arena };
    for (; *known; known++) {
        const char *text = sf_text_canonical(arena, *known);
        for (const char *const *by = SF_NAMES("", "@", "@ .-_+"); text && *by; by++)
            add_words(&words, text, *by);
    }
    sf_buffer_add(&words, &(const char *){ NULL }, sizeof(const char *));

    ZxcMatch_t *parts = NULL;
    double bits = ZxcvbnMatch(password, sf_arena_failed(arena) ? NULL : (void *)words.data, &parts);
    sf_auth_strength strength = bits >= (double)least_bits ? SF_AUTH_STRONG : weakness_in(parts);
    ZxcvbnFreeInfo(parts);
    return strength;
}
