
#include "password/password.h"
#include "password/strength.h"

#include <inttypes.h>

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

static fault weakness_in(const sf_task *task, const char *password, const char *name)
{
    sf_auth_strength strength =
        sf_auth_strength_of(task->arena, password, SF_NAMES(name, sf_app_name(task->app)),
                            sf_auth_state_of(task->app)->password_min_bits);
    if (strength == SF_AUTH_STRONG)
        return NONE;
    return strength == SF_AUTH_WEAK_PERSONAL  ? PERSONAL
           : strength == SF_AUTH_WEAK_PATTERN ? PATTERN
                                              : COMMON;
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
