#include "totp/recovery_codes.h"

#include "accounts/accounts.h"
#include "codes.sql.h"
#include "totp/totp.h"

#include <inttypes.h>

#define KIND "recovery-code"
#define TIME_TO_SAVE (15 * SF_AUTH_MINUTE)

/* With 120 bits, a code is safe behind a fast hash. */
enum { CODES = 10, CODE_LENGTH = 24 };

static const char *digest_of(sf_arena *arena, const char *typed)
{
    return sf_auth_digest(arena, sf_text_plain_code(arena, typed));
}

static int64_t spend(sf_auth_call *call, const char *typed, const char **kind)
{
    *kind = KIND;
    const char *digest = digest_of(call->task.arena, typed);
    const sf_auth_credential *code = sf_auth_credentials(&call->task, call->account.id, KIND);
    while (code->id && !sf_secret_equal(code->secret, digest))
        code++;
    return sf_rows_changed(sf_db_query(call->task.db, SQL_SPEND_RECOVERY_CODE, code->id)) ? code->id
                                                                                          : 0;
}

const sf_auth_method sf_auth_recovery_code_method = { .name = KIND,
                                                      .secondFactor = true,
                                                      .spendCode = spend };

int64_t sf_auth_count_recovery_codes(const sf_auth_call *call)
{
    const sf_auth_credential *codes = sf_auth_credentials(&call->task, call->account.id, KIND);
    int64_t count = 0;
    while (codes[count].id)
        count++;
    return count;
}

const char *sf_auth_code_purpose(const sf_auth_call *call)
{
    return sf_arena_printf(call->task.arena, "totp %" PRId64, call->account.id);
}

void sf_auth_retire_recovery_codes(sf_auth_call *call, int64_t change)
{
    sf_auth_credentials_retire(call, KIND, 0, change);
    sf_db_query(call->task.db, SQL_DELETE_UNSAVED_CODES, call->account.id);
}

sf_auth_result sf_auth_issue_recovery_codes(sf_auth_call *call, int64_t change)
{
    const sf_task *task = &call->task;
    sf_buffer codes = { .arena = task->arena };
    sf_auth_retire_recovery_codes(call, change);
    for (int i = 0; i < CODES; i++) {
        const char *raw = sf_auth_random_base32(task->arena, CODE_LENGTH);
        if (!raw)
            return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
        const char *code =
            sf_arena_printf(task->arena, "%.6s-%.6s-%.6s-%.6s", raw, raw + 6, raw + 12, raw + 18);
        sf_auth_credential_store(
            call, KIND, (sf_auth_credential){ .secret = digest_of(task->arena, code) }, change);
        sf_buffer_printf(&codes, "%s%s", i ? " " : "", code);
    }
    const char *text = sf_buffer_text(&codes);
    if (call->onPage && call->session)
        sf_db_query(task->db, SQL_ADD_UNSAVED_CODES, call->account.id, call->session,
                    sf_app_seal(task->app, task->arena, sf_auth_code_purpose(call), text),
                    sf_app_now(task->app) + TIME_TO_SAVE);
    return sf_auth_give(call, SF_JSON("recoveryCodes", sf_auth_words(task->arena, text)));
}

const char *const *sf_auth_unsaved_codes(const sf_auth_call *call)
{
    const sf_task *task = &call->task;
    sf_rows *found = sf_db_query(task->db, SQL_FIND_UNSAVED_CODES, call->account.id, call->session,
                                 sf_app_now(task->app));
    return sf_auth_words(task->arena,
                         sf_app_unseal(task->app, task->arena, sf_auth_code_purpose(call),
                                       sf_rows_text(found, 0, "codes")));
}
