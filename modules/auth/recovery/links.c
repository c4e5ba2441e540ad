/* The links in the notices of changes. They are kept in the journal, apart from all other links. */
#include "recovery/recovery.h"

#include "recovery.sql.h"

#include <string.h>

/* In a token, what follows this is a new address, sealed. */
#define VIA "~"

static int64_t week_ago(const sf_task *task)
{
    return sf_app_now(task->app) - SF_AUTH_WEEK;
}

bool sf_auth_offers_recovery(const sf_auth_call *call)
{
    const sf_auth_state *auth = sf_auth_state_of(call->task.app);
    return call->account.email && sf_mail_available(call->task.app) &&
           (auth->pages || !auth->without_routes);
}

const char *sf_auth_recovery_address(const sf_auth_call *call, int64_t entry,
                                     const char *former_name)
{
    sf_db *db = call->task.db;
    int64_t id = call->account.id;
    if (!call->req || (call->flow && call->flow->features)) {
        sf_db_query(db, SQL_END_RECOVERY_LINKS, id, 0);
        return NULL;
    }
    /* An account that is getting its first credential has no earlier state to prove. */
    if (!sf_auth_offers_recovery(call) ||
        !sf_rows_count(sf_db_query(db, SQL_FIND_EARLIER_CREDENTIAL, id, entry)))
        return NULL;

    const char *earlier = sf_rows_text(
        sf_db_query(db, SQL_FIND_EARLIER_ADDRESS, id, week_ago(&call->task)), 0, "name_before");
    const char *address = earlier ? earlier : former_name;
    sf_db_query(db, SQL_SET_LINK_ADDRESS, entry, address);
    return address;
}

static const char *link_to(const sf_task *task, const char *token)
{
    return token ? sf_arena_printf(task->arena, "%s" SF_AUTH_RECOVER_PAGE "?token=%s",
                                   sf_app_base_url(task->app), token)
                 : NULL;
}

const char *sf_auth_recovery_link(const sf_task *task, int64_t entry)
{
    const char *token = sf_random_token(task->arena);
    sf_db_query(task->db, SQL_SET_LINK_HASH, entry, sf_auth_digest(task->arena, token));
    return link_to(task, token);
}

sf_rows *sf_auth_recovery_unmailed(const sf_task *task, const char *address, const char *event)
{
    return sf_db_query(task->db, SQL_LIST_UNMAILED, address, event, week_ago(task));
}

/* The token as it was first mailed. One that was copied out of a mail may have spaces around it. */
static const char *bare(sf_arena *arena, const char *token)
{
    token = sf_text_trim(arena, token);
    return token ? sf_arena_copy(arena, token, strcspn(token, VIA)) : NULL;
}

static const char *purpose_of(sf_arena *arena, const char *token)
{
    return sf_arena_printf(arena, "sf.recovery-address %s",
                           sf_auth_digest(arena, bare(arena, token)));
}

const char *sf_auth_recovery_link_via(const sf_task *task, const sf_auth_past *past,
                                      const char *address)
{
    sf_arena *arena = task->arena;
    const char *token = bare(arena, past->token);
    const char *sealed = sf_app_seal(task->app, task->arena, purpose_of(arena, token), address);
    return token && sealed ? link_to(task, sf_arena_printf(arena, "%s" VIA "%s", token, sealed))
                           : NULL;
}

sf_auth_past sf_auth_recovery_find(const sf_task *task, const char *token, int64_t change)
{
    sf_arena *arena = task->arena;
    token = sf_text_trim(arena, token);
    const char *via = token ? strstr(token, VIA) : NULL;
    const char *address =
        via ? sf_app_unseal_recent(task->app, task->arena, purpose_of(arena, token), via + 1)
            : NULL;
    if (!token || (via && !address))
        return (sf_auth_past){ 0 };

    sf_rows *found = sf_db_query(task->db, SQL_FIND_MOMENT,
                                 sf_auth_digest(arena, bare(arena, token)), change, week_ago(task));
    return (sf_auth_past){
        .account = sf_rows_int(found, 0, "user_id"),
        .change = sf_rows_int(found, 0, "id"),
        .at = sf_rows_int(found, 0, "at"),
        .client_generation = sf_rows_int(found, 0, "client_generation_before"),
        .name = sf_rows_text(found, 0, "name_before"),
        .mailed_to = sf_rows_text(found, 0, "link_address"),
        .new_name = address,
        .token = token,
    };
}
