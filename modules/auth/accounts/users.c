/* Reading accounts, and locking one for a change. */
#include "accounts/accounts.h"

#include "users.sql.h"

#include <string.h>

#define FEATURE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-"

enum { LONGEST_FEATURE = 64 };

sf_auth_account sf_auth_account_of(sf_arena *arena, int64_t id, const char *name,
                                   const char *features)
{
    static const char *const none[] = { NULL };
    const char *const *words = sf_auth_words(arena, features);
    return (sf_auth_account){ .id = id,
                              .name = name,
                              .email = name && strchr(name, '@') ? name : NULL,
                              .features = words ? words : none };
}

static sf_auth_account account_in(sf_arena *arena, const sf_rows *found, const char *otherwise)
{
    const char *name = sf_rows_count(found) ? sf_rows_text(found, 0, "email") : otherwise;
    sf_auth_account account = sf_auth_account_of(arena, sf_rows_int(found, 0, "id"), name,
                                                 sf_rows_text(found, 0, "features"));
    account.disabled = sf_rows_int(found, 0, "disabled");
    account.hasPassword = sf_rows_int(found, 0, "passwords");
    account.legacy_email = sf_rows_text(found, 0, "legacy_email");
    account.client_generation = sf_rows_int(found, 0, "client_generation");
    account.key_generation = sf_rows_int(found, 0, "key_generation");
    account.unlocks = sf_rows_int(found, 0, "unlocks");
    account.newest_credential = sf_rows_int(found, 0, "newest_credential");
    return account;
}

sf_auth_account sf_auth_user_find(const sf_task *task, const char *name)
{
    const char *unicode = sf_text_email_unicode(task->arena, name);
    const char *ascii = sf_text_email_ascii(task->arena, name);
    return account_in(task->arena, sf_db_query(task->db, SQL_FIND_USER, name, unicode, ascii),
                      unicode);
}

const sf_slot sf_auth_past_slot = SF_SLOT(sf_auth_past);

const sf_auth_fault sf_auth_wrong_proof = {
    401, "wrong_proof", SF_MSG("That is not a way in which you signed in before this change.")
};

const sf_auth_past *sf_auth_past_of(const sf_task *task)
{
    return task->req ? sf_request_get(task->req, &sf_auth_past_slot) : NULL;
}

int64_t sf_auth_moment(const sf_task *task, int64_t account)
{
    const sf_auth_past *past = sf_auth_past_of(task);
    return past && past->account == account ? past->change : INT64_MAX;
}

sf_auth_account sf_auth_user_get(const sf_task *task, int64_t id)
{
    int64_t moment = sf_auth_moment(task, id);
    bool present = moment == INT64_MAX;
    sf_auth_account account = account_in(
        task->arena, sf_db_query(task->db, SQL_GET_USER, id, moment, present ? 0 : 1), NULL);
    if (account.id && !present) {
        const sf_auth_past *past = sf_auth_past_of(task);
        account.name = account.email = past->name;
        account.client_generation = past->client_generation;
    }
    return account;
}

sf_auth_result sf_auth_begin(sf_auth_call *call)
{
    sf_db *db = call->task.db;
    if (!sf_db_in_transaction(db))
        sf_db_begin(db);
    else if (call->locked == call->account.id)
        return SF_AUTH_DONE;

    if (call->account.id) {
        sf_db_query(db, SQL_LOCK_USER, call->account.id);
        call->account = sf_auth_user_get(&call->task, call->account.id);
    }
    call->locked = call->account.id;
    bool ended = call->session &&
                 !sf_rows_count(sf_db_query(db, SQL_HAS_SESSION, call->session, call->account.id));
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    return sf_auth_refuse(ended ? SF_AUTH_NO_SESSION : SF_AUTH_OK);
}

/* Spaces, marks and invisible characters would let one name pass for another. */
static bool is_username(sf_arena *arena, const char *canonical)
{
    size_t length = sf_text_length(canonical);
    size_t letters = sf_text_length(sf_text_plain_code(arena, canonical));
    size_t signs = 0;
    for (const char *c = canonical; c && *c; c++)
        signs += strchr("._-", *c) != NULL;
    return canonical && letters && letters + signs == length &&
           length <= SF_AUTH_LONGEST_USERNAME && *canonical != '-';
}

bool sf_auth_is_name(const sf_app *app, sf_arena *arena, const char *canonical)
{
    return sf_text_is_email(canonical) ||
           (!sf_auth_names_are_emails(app) && is_username(arena, canonical));
}

sf_auth_result sf_auth_vet_username(const sf_auth_call *call, const char *canonical)
{
    if (sf_auth_names_are_emails(call->task.app) || is_username(call->task.arena, canonical))
        return SF_AUTH_DONE;
    return sf_auth_blame(
        "username",
        SF_MSG("Use up to 64 letters and digits. Dots, dashes and underscores are allowed too."));
}

sf_status sf_auth_feature_vet(const char *feature, sf_error *error)
{
    size_t length = feature ? strspn(feature, FEATURE_CHARACTERS) : 0;
    if (length == 0 || length > LONGEST_FEATURE || feature[length] || feature[0] == '-')
        return sf_fail(error, SF_INVALID,
                       "\"%.80s\" is no feature name: use up to %d letters, digits and . _ : -",
                       feature ? feature : "", LONGEST_FEATURE);
    return SF_OK;
}
