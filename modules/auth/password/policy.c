/* Which passwords may be chosen. */
#include "loaded/zxcvbn.h"
#include "password/password.h"

#include <inttypes.h>
#include <string.h>
#include <zxcvbn.h>

enum { SHORTEST_WORD = 3 };

typedef enum fault {
    NONE,
    NOT_TEXT,
    TOO_SHORT,
    TOO_LONG,
    BLOCKED,
    PERSONAL,
    PATTERN,
    COMMON
} fault;

/* For each way to be easy to guess, what an operator is told and what a user is. */
static const struct {
    const char *reason;
    const char *sentence;
} easy[] = {
    [BLOCKED] = { "is in SF_PASSWORD_BLOCKLIST",
                  SF_MSG("This password is too easy to guess. Choose another.") },
    [PERSONAL] = { "is too easy to guess, because it is built on the email or the app's name",
                   SF_MSG(
                       "This password is too easy to guess, because it is built on your email or this site's name. Try a few unrelated words.") },
    [PATTERN] = { "is too easy to guess, because it repeats itself or follows a pattern",
                  SF_MSG(
                      "This password is too easy to guess, because it repeats itself or follows a pattern. Try a few unrelated words.") },
    [COMMON] = { "is too easy to guess, because it is made of common words or passwords",
                 SF_MSG(
                     "This password is too easy to guess, because it is made of common words or passwords. Add a few less common words.") },
};

static void add_words(sf_buffer *words, const char *text, const char *separators)
{
    for (size_t size; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, separators);
        const char *word = size >= SHORTEST_WORD ? sf_arena_copy(words->arena, text, size) : NULL;
        if (word)
            sf_buffer_add(words, &word, sizeof word);
    }
}

static fault weakness_of(const ZxcMatch_t *parts)
{
    const ZxcMatch_t *longest = NULL;
    for (const ZxcMatch_t *part = parts; part; part = part->Next) {
        int kind = (int)part->Type & ~MULTIPLE_MATCH;
        if (kind == USER_MATCH || kind == USER_LEET_MATCH)
            return PERSONAL;
        if (kind != LONG_PWD_MATCH && (!longest || part->Length > longest->Length))
            longest = part;
    }
    bool pattern = longest && (longest->Type >= MULTIPLE_MATCH || longest->Type == REPEATS_MATCH ||
                               longest->Type == SEQUENCE_MATCH || longest->Type == SPATIAL_MATCH);
    return pattern ? PATTERN : COMMON;
}

/*
 * A guesser knows the two names, whole and word by word. libzxcvbn looks for patterns in the first
 * 100 bytes alone, which bounds a call at about the time of one hash and 10 KB of stack.
 */
static fault weakness_in(const sf_task *task, const char *password, const char *name)
{
    sf_arena *arena = task->arena;
    if (!sf_library_use(&libzxcvbn, arena))
        return COMMON;
    sf_buffer words = { .arena = arena };
    for (const char *const *known = SF_NAMES(name, sf_app_name(task->app)); *known; known++) {
        const char *text = sf_text_canonical(arena, *known);
        for (const char *const *by = SF_NAMES("", "@", "@ .-_+"); text && *by; by++)
            add_words(&words, text, *by);
    }
    sf_buffer_add(&words, &(const char *){ NULL }, sizeof(const char *));

    ZxcMatch_t *parts = NULL;
    double bits = ZxcvbnMatch(password, sf_arena_failed(arena) ? NULL : (void *)words.data, &parts);
    fault found =
        bits >= (double)sf_auth_state_of(task->app)->password_min_bits ? NONE : weakness_of(parts);
    ZxcvbnFreeInfo(parts);
    return found;
}

static fault fault_in(const sf_task *task, const char *typed, const char *name)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    const char *password = sf_text_nfc(task->arena, typed);
    int64_t length = (int64_t)sf_text_length(password);
    if (!password)
        return NOT_TEXT;
    if (length < auth->password_min_length)
        return TOO_SHORT;
    if (length > SF_AUTH_PASSWORD_MAX_LENGTH)
        return TOO_LONG;
    if (sf_auth_blocklist_has(&auth->blocklist, task->arena, password))
        return BLOCKED;
    return name && auth->password_min_bits ? weakness_in(task, password, name) : NONE;
}

sf_status sf_auth_password_vet(const sf_task *task, const char *password, const char *name,
                               sf_error *error)
{
    fault found = fault_in(task, password, name);
    if (sf_arena_failed(task->arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (found == NOT_TEXT)
        return sf_fail(error, SF_INVALID, "the password is not UTF-8 text");
    if (found == TOO_SHORT)
        return sf_fail(error, SF_INVALID, "the password needs at least %" PRId64 " characters",
                       sf_auth_state_of(task->app)->password_min_length);
    if (found == TOO_LONG)
        return sf_fail(error, SF_INVALID, "the password may have at most %d characters",
                       SF_AUTH_PASSWORD_MAX_LENGTH);
    if (found >= BLOCKED)
        return sf_fail(error, SF_INVALID, "the password %s", easy[found].reason);
    return SF_OK;
}

sf_auth_result sf_auth_password_judge(sf_request *req, const char *password, const char *name,
                                      const char *field)
{
    sf_task task = sf_request_task(req);
    fault found = fault_in(&task, password, name);
    if (found == NONE)
        return SF_AUTH_DONE;
    if (found == PERSONAL && sf_auth_state_of(task.app)->usernames)
        return sf_auth_blame(
            field,
            SF_MSG(
                "This password is too easy to guess, because it is built on your user name or this site's name. Try a few unrelated words."));
    if (found >= BLOCKED)
        return sf_auth_blame(field, easy[found].sentence);

    int64_t bound = found == TOO_LONG ? SF_AUTH_PASSWORD_MAX_LENGTH
                                      : sf_auth_state_of(task.app)->password_min_length;
    const char *sentence = found == TOO_LONG
                               ? sf_translate_plural(req, "Use at most %lld character.",
                                                     "Use at most %lld characters.", bound)
                               : sf_translate_plural(req, "Use at least %lld character.",
                                                     "Use at least %lld characters.", bound);
    return sf_auth_blame(field, sf_arena_printf(task.arena, sentence, (long long)bound));
}
