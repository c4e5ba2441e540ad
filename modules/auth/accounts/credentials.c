/*
 * The table of credentials, and what an account holds of each method. Passwords, one-time secrets,
 * recovery codes, passkeys and identities are all rows of it, each with the time and the change
 * that added and removed it. A removed one stays for a week.
 */
#include "accounts/accounts.h"

#include "credentials.sql.h"

#include <string.h>

static sf_auth_credential credential_in(const sf_rows *rows, size_t row)
{
    return (sf_auth_credential){
        .id = sf_rows_int(rows, row, "id"),
        .account = sf_rows_int(rows, row, "user_id"),
        .handle = sf_rows_text(rows, row, "handle"),
        .publicId = sf_rows_text(rows, row, "public_id"),
        .label = sf_rows_text(rows, row, "label"),
        .secret = sf_rows_text(rows, row, "secret"),
        .detail = sf_rows_text(rows, row, "detail"),
        .counter = sf_rows_int(rows, row, "counter"),
        .addedAt = sf_rows_int(rows, row, "added_at"),
        .usedAt = sf_rows_int(rows, row, "used_at"),
    };
}

const sf_auth_credential *sf_auth_credentials(const sf_task *task, int64_t account,
                                              const char *kind)
{
    static const sf_auth_credential none = { 0 };
    sf_rows *rows =
        sf_db_query(task->db, SQL_LIST_CREDENTIALS, account, kind, sf_auth_moment(task, account));
    sf_auth_credential *list =
        sf_arena_alloc(task->arena, (sf_rows_count(rows) + 1) * sizeof *list);
    for (size_t i = 0; list && i < sf_rows_count(rows); i++)
        list[i] = credential_in(rows, i);
    return list ? list : &none;
}

sf_auth_credential sf_auth_find_credential(const sf_task *task, const char *kind,
                                           const char *handle)
{
    const sf_auth_past *past = sf_auth_past_of(task);
    if (!past)
        return credential_in(sf_db_query(task->db, SQL_FIND_CREDENTIAL, kind, handle), 0);
    const sf_auth_credential *each = sf_auth_credentials(task, past->account, kind);
    while (each->id && !(handle && each->handle && strcmp(each->handle, handle) == 0))
        each++;
    return *each;
}

bool sf_auth_has_credential(const sf_auth_call *call, int64_t id)
{
    return sf_rows_count(sf_db_query(call->task.db, SQL_HAS_CREDENTIAL, id, call->account.id));
}

bool sf_auth_use_credential(const sf_task *task, int64_t id, int64_t counter)
{
    const sf_auth_past *past = sf_auth_past_of(task);
    return sf_rows_changed(sf_db_query(task->db, SQL_USE_CREDENTIAL, id, counter,
                                       sf_app_now(task->app), past ? past->change : INT64_MAX));
}

void sf_auth_label_credential(const sf_task *task, int64_t id, const char *label)
{
    sf_db_query(task->db, SQL_LABEL_CREDENTIAL, id, label);
}

void sf_auth_credential_renew(const sf_task *task, int64_t id, const char *secret)
{
    sf_db_query(task->db, SQL_RENEW_SECRET, id, secret);
}

/*
 * Until when a credential that the call adds is no proof for a recovery, because the mailbox alone
 * could have got it: by a mailed link, in a session that began with no credential, or under one
 * that is in doubt itself.
 */
static int64_t doubted_until(const sf_auth_call *call, int64_t change)
{
    sf_db *db = call->task.db;
    int64_t in_a_week = sf_app_now(call->task.app) + SF_AUTH_WEEK;
    if (!call->session)
        return call->flow && call->flow->link && call->token.account.id ? in_a_week : 0;
    sf_rows *origin = sf_db_query(db, SQL_FIND_SESSION_ORIGIN, call->session);
    if (sf_rows_int(origin, 0, "credential_id") || !sf_rows_text(origin, 0, "method"))
        return sf_rows_int(origin, 0, "doubted_until");

    /* Such a guard has had the password typed, if there was one. */
    if (!call->flow || call->flow->guard < SF_AUTH_PASSWORD)
        return in_a_week;
    sf_rows *password = sf_db_query(db, SQL_FIND_PASSWORD_BEFORE, call->account.id, change);
    return sf_rows_count(password) ? sf_rows_int(password, 0, "doubted_until") : in_a_week;
}

int64_t sf_auth_credential_store(sf_auth_call *call, const char *kind,
                                 sf_auth_credential credential, int64_t change)
{
    sf_rows *added = sf_db_query(call->task.db, SQL_ADD_CREDENTIAL, call->account.id, kind,
                                 credential.handle, credential.publicId, credential.label,
                                 credential.secret, credential.detail, credential.counter,
                                 sf_app_now(call->task.app), change, doubted_until(call, change));
    return sf_rows_int(added, 0, "id");
}

bool sf_auth_credentials_retire(sf_auth_call *call, const char *kind, int64_t id, int64_t change)
{
    return sf_rows_changed(sf_db_query(call->task.db, SQL_REMOVE_CREDENTIALS, call->account.id,
                                       kind, id, sf_app_now(call->task.app), change));
}

bool sf_auth_holds(const sf_task *task, const sf_auth_account *account,
                   const sf_auth_method *method)
{
    return method->heldBy ? method->heldBy(task, account)
                          : sf_auth_credentials(task, account->id, method->name)->id != 0;
}

const char *const *sf_auth_factors_owed(const sf_task *task, const sf_auth_account *account,
                                        const sf_auth_method *first)
{
    if (first && first->bothFactors)
        return NULL;
    sf_buffer names = { .arena = task->arena };
    for (const sf_auth_method **each = sf_auth_state_of(task->app)->methods; *each; each++)
        if (*each != first && (*each)->secondFactor && sf_auth_holds(task, account, *each))
            sf_buffer_printf(&names, "%s%s", names.size ? " " : "", (*each)->name);

    /* If memory ran out this is NULL, but then the database handle stores no session. */
    return sf_auth_words(task->arena, sf_buffer_text(&names));
}

const sf_auth_method *sf_auth_code_method(const sf_auth_call *call)
{
    const sf_auth_method **each = sf_auth_state_of(call->task.app)->methods;
    while (*each && !((*each)->spendCode && sf_auth_holds(&call->task, &call->account, *each)))
        each++;
    return *each;
}

bool sf_auth_must_enrol(const sf_task *task, const sf_auth_account *account)
{
    return sf_auth_state_of(task->app)->factor_required &&
           !sf_auth_factors_owed(task, account, NULL);
}
