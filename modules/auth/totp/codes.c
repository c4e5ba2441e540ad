#include "totp/codes.h"

#include "codes.sql.h"
#include "totp/totp.h"

#include <inttypes.h>

/* With 120 bits, a recovery code is safe behind a fast hash. */
enum { RECOVERY_CODES = 10, RECOVERY_CODE_LENGTH = 24 };

/* Enrolments come first, because confirming one copies its value to the account. */
const sf_sealed sf_auth_sealed[] = {
    { .name = "enrolments under way",
      .find = SQL_FIND_SEALED_ENROLMENTS,
      .replace = SQL_RESEAL_ENROLMENT },
    { .name = "one-time secrets", .find = SQL_FIND_SEALED_SECRETS, .replace = SQL_RESEAL_SECRET },
    { .name = "unsaved recovery codes",
      .find = SQL_FIND_SEALED_CODES,
      .replace = SQL_RESEAL_CODES },
    { 0 },
};

static const char *purpose_of(const sf_task *task, const sf_auth_user *user)
{
    return sf_arena_printf(task->arena, "totp %" PRId64, user->id);
}

const char *sf_auth_secret_seal(const sf_task *task, const sf_auth_user *user, const char *secret)
{
    return sf_app_seal(task->app, task->arena, purpose_of(task, user), secret);
}

const char *sf_auth_secret_unseal(const sf_task *task, const sf_auth_user *user, const char *sealed)
{
    return sf_app_unseal(task->app, task->arena, purpose_of(task, user), sealed);
}

static const char *recovery_digest(sf_arena *arena, const char *typed)
{
    return sf_auth_digest(arena, sf_text_plain_code(arena, typed));
}

int64_t sf_auth_code_step(const sf_task *task, const sf_auth_user *user, const char *sealed,
                          const char *typed)
{
    return sf_auth_totp_match(sf_auth_secret_unseal(task, user, sealed),
                              sf_text_plain_code(task->arena, typed), sf_app_now(task->app));
}

const char *sf_auth_code_spend(const sf_task *task, const sf_auth_user *user, const char *typed)
{
    int64_t step = sf_auth_code_step(task, user, user->totp_secret, typed);
    sf_rows *spent = step ? sf_db_query(task->db, SQL_SPEND_STEP, user->id, user->totp_secret, step)
                          : sf_db_query(task->db, SQL_SPEND_RECOVERY_CODE, user->id,
                                        recovery_digest(task->arena, typed));
    if (!sf_rows_changed(spent))
        return NULL;
    return step ? "totp" : "recovery-code";
}

static void delete_recovery_codes(sf_db *db, const sf_auth_user *user)
{
    sf_db_query(db, SQL_DELETE_RECOVERY_CODES, user->id);
    sf_db_query(db, SQL_DELETE_UNSAVED_CODES, user->id);
}

const char *sf_auth_recovery_codes_issue(const sf_task *task, const sf_auth_user *user)
{
    sf_buffer codes = { .arena = task->arena };
    delete_recovery_codes(task->db, user);
    for (int i = 0; i < RECOVERY_CODES; i++) {
        const char *raw = sf_auth_random_base32(task->arena, RECOVERY_CODE_LENGTH);
        if (!raw)
            return NULL;
        const char *code =
            sf_arena_printf(task->arena, "%.6s-%.6s-%.6s-%.6s", raw, raw + 6, raw + 12, raw + 18);
        sf_db_query(task->db, SQL_ADD_RECOVERY_CODE, user->id, recovery_digest(task->arena, code));
        sf_buffer_printf(&codes, "%s%s", i ? " " : "", code);
    }
    return sf_buffer_text(&codes);
}

void sf_auth_totp_remove(const sf_task *task, const sf_auth_user *user)
{
    sf_db_query(task->db, SQL_REMOVE_SECRET, user->id);
    delete_recovery_codes(task->db, user);
}
