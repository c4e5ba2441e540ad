#include "links/tokens.h"

#include "tokens.sql.h"

#include <string.h>

const sf_auth_link sf_auth_challenge = { .name = "challenge", .lifetime = 5 * SF_AUTH_MINUTE };

const char *sf_auth_token_issue(const sf_task *task, const sf_auth_link *kind,
                                const sf_auth_token *about)
{
    const char *token = sf_random_token(task->arena);
    int64_t expiry =
        sf_app_now(task->app) + (kind->lifetime ? kind->lifetime : SF_AUTH_LINK_LIFETIME);
    sf_rows *added = sf_db_query(task->db, SQL_ADD_TOKEN, sf_auth_digest(task->arena, token),
                                 kind->name, about->account.name, about->account.id, expiry,
                                 about->language, about->next, about->data);
    return sf_rows_changed(added) ? token : NULL;
}

const char *sf_auth_link_issue(const sf_task *task, const sf_auth_link *kind,
                               const sf_auth_token *about)
{
    const char *token = sf_auth_token_issue(task, kind, about);
    return token ? sf_arena_printf(task->arena, "%s%s%s", sf_app_base_url(task->app), kind->path,
                                   token)
                 : NULL;
}

/* A token that was copied out of a mail may have picked up a space or a line end. */
static const char *digest_of(const sf_task *task, const char *token)
{
    return sf_auth_digest(task->arena, sf_text_trim(task->arena, token));
}

sf_auth_token sf_auth_token_find(const sf_task *task, const sf_auth_link *kind, const char *token)
{
    /* A recovery's challenge is its cookie, which no change to the account can end. */
    const sf_auth_past *past = kind == &sf_auth_challenge ? sf_auth_past_of(task) : NULL;
    if (past && past->stage == SF_AUTH_OWES_FACTOR)
        return (sf_auth_token){ .live = true,
                                .account = sf_auth_user_get(task, past->account),
                                .expiresAt = sf_app_now(task->app) + SF_AUTH_LINK_LIFETIME };

    sf_rows *found = sf_db_query(task->db, SQL_FIND_TOKEN, digest_of(task, token), kind->name);
    const char *name = sf_rows_text(found, 0, "email");
    int64_t expiry = sf_rows_int(found, 0, "expires_at");
    const sf_auth_token dead = { .language = sf_rows_text(found, 0, "language"),
                                 .next = sf_rows_text(found, 0, "next_path"),
                                 .expiredFor = expiry <= sf_app_now(task->app) ? name : NULL };
    /* One that lasts longer than it may is from a wild jump of the clock. */
    int64_t left = expiry - sf_app_now(task->app);
    if (!name || left <= 0 ||
        left > (kind->lifetime ? kind->lifetime : SF_AUTH_LINK_LIFETIME) + 30 * SF_AUTH_DAY)
        return dead;

    /* A job may have issued a link at the moment when the account was renamed or disabled. */
    int64_t id = sf_rows_int(found, 0, "user_id");
    sf_auth_account account = id ? sf_auth_user_get(task, id) : sf_auth_user_find(task, name);
    if (sf_db_status(task->db, NULL) != SF_OK || account.id != id || account.disabled ||
        (id && strcmp(account.name, name) != 0))
        return dead;
    return (sf_auth_token){
        true, account, dead.language, dead.next, sf_rows_text(found, 0, "data"), expiry, NULL
    };
}

bool sf_auth_token_spend(const sf_task *task, const char *token)
{
    return sf_rows_changed(sf_db_query(task->db, SQL_SPEND_TOKEN, digest_of(task, token))) == 1;
}

/* A change that ends the link either waits for the lock, or is seen after it. */
sf_auth_result sf_auth_spend_link(sf_auth_call *call)
{
    if (!call->token.live)
        return sf_auth_refuse(SF_AUTH_DEAD_LINK);
    const char *token = sf_auth_value(call, "token");
    call->account = call->token.account;
    SF_AUTH_TRY(sf_auth_begin(call));
    bool spent = sf_auth_token_find(&call->task, call->flow->link, token).live &&
                 sf_auth_token_spend(&call->task, token);
    return sf_auth_refuse(spent ? SF_AUTH_OK : SF_AUTH_DEAD_LINK);
}

bool sf_auth_tokens_end(const sf_auth_call *call, const sf_auth_link *kind, const char *spared)
{
    return sf_rows_changed(
        sf_db_query(call->task.db, SQL_END_TOKENS, call->account.id, kind->name, spared));
}

const char *sf_auth_latest_token_data(const sf_auth_call *call, const sf_auth_link *kind)
{
    return sf_rows_text(sf_db_query(call->task.db, SQL_FIND_LATEST_DATA, call->account.id,
                                    kind->name, sf_app_now(call->task.app)),
                        0, "data");
}
