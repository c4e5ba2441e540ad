#include "password/policy.h"

#include <inttypes.h>

typedef enum fault { NONE, NOT_TEXT, TOO_SHORT, TOO_LONG, BLOCKED } fault;

static fault fault_in(const sf_task *task, const char *typed, const char *email)
{
    (void)email;
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    const char *password = sf_text_nfc(task->arena, typed);
    int64_t length = (int64_t)sf_text_length(password);
    if (!password)
        return NOT_TEXT;
    if (length < auth->password_min_length)
        return TOO_SHORT;
    if (length > SF_AUTH_PASSWORD_MAX_LENGTH)
        return TOO_LONG;
    return sf_auth_blocklist_has(&auth->blocklist, task->arena, password) ? BLOCKED : NONE;
}

sf_status sf_auth_password_vet(const sf_task *task, const char *password, const char *email,
                               sf_error *error)
{
    fault found = fault_in(task, password, email);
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
    if (found == BLOCKED)
        return sf_fail(error, SF_INVALID, "the password is in SF_PASSWORD_BLOCKLIST");
    return SF_OK;
}

sf_auth_result sf_auth_password_judge(sf_request *req, const char *password, const char *email,
                                      const char *field)
{
    sf_task task = sf_request_task(req);
    fault found = fault_in(&task, password, email);
    if (found == NONE)
        return SF_AUTH_DONE;
    if (found == BLOCKED)
        return sf_auth_blame(field, SF_MSG("This password is too easy to guess. Choose another."));

    int64_t bound = found == TOO_LONG ? SF_AUTH_PASSWORD_MAX_LENGTH
                                      : sf_auth_state_of(task.app)->password_min_length;
    const char *sentence = found == TOO_LONG
                               ? sf_translate_plural(req, "Use at most %lld character.",
                                                     "Use at most %lld characters.", bound)
                               : sf_translate_plural(req, "Use at least %lld character.",
                                                     "Use at least %lld characters.", bound);
    return sf_auth_blame(field, sf_arena_printf(task.arena, sentence, (long long)bound));
}
