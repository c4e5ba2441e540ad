#include "links/tokens.h"

#include "tokens.sql.h"

#include <string.h>

const sf_auth_purpose sf_auth_challenge = { .number = 2, .lifetime_ms = 5 * SF_AUTH_MINUTE };

const sf_auth_fault sf_auth_dead_link = {
    400, "invalid_token", SF_MSG("This link is wrong, used or expired. Please ask for a new one.")
};

const char *sf_auth_token_issue(const sf_task *task, const sf_auth_purpose *purpose,
                                const sf_auth_user *user, sf_auth_journey journey)
{
    const char *token = sf_random_token(task->arena);
    sf_rows *added = sf_db_query(task->db, SQL_ADD_TOKEN, sf_auth_digest(task->arena, token),
                                 purpose->number, user->email ? user->email : "", user->id,
                                 user->generation, sf_app_now(task->app) + purpose->lifetime_ms,
                                 journey.language, journey.next, journey.data);
    return sf_rows_changed(added) ? token : NULL;
}

const char *sf_auth_link_issue(const sf_task *task, const sf_auth_purpose *purpose,
                               const sf_auth_user *user, sf_auth_journey journey)
{
    const char *token = sf_auth_token_issue(task, purpose, user, journey);
    if (!token)
        return NULL;
    return sf_arena_printf(task->arena, "%s%s%s", sf_app_base_url(task->app), purpose->link, token);
}

/* A token that was copied out of a mail may have picked up a space or a line end. */
static const char *digest_of(const sf_task *task, const char *token)
{
    return sf_auth_digest(task->arena, sf_text_trim(task->arena, token));
}

sf_auth_token sf_auth_token_find(const sf_task *task, const sf_auth_purpose *purpose,
                                 const char *token)
{
    sf_rows *found = sf_db_query(task->db, SQL_FIND_TOKEN, digest_of(task, token), purpose->number);
    const char *email = sf_rows_text(found, 0, "email");
    const sf_auth_token dead = {
        .journey.language = sf_rows_text(found, 0, "language"),
        .journey.next = sf_rows_text(found, 0, "next_path"),
    };
    if (!email || sf_rows_int(found, 0, "expires_at") <= sf_app_now(task->app))
        return dead;

    /* A link may have been issued to the old address at the moment when the email changed. */
    int64_t id = sf_rows_int(found, 0, "user_id");
    sf_auth_user user = id ? sf_auth_user_get(task, id) : sf_auth_user_find(task, email);
    bool live = sf_db_status(task->db, NULL) == SF_OK && user.id == id &&
                user.generation == sf_rows_int(found, 0, "generation") &&
                (!id || strcmp(user.email, email) == 0);
    if (!live)
        return dead;
    return (sf_auth_token){
        .live = true,
        .user = user,
        .journey = { dead.journey.language, dead.journey.next, sf_rows_text(found, 0, "data") },
        .expires_at = sf_rows_int(found, 0, "expires_at"),
    };
}

bool sf_auth_token_spend(const sf_task *task, const char *token)
{
    return sf_rows_changed(sf_db_query(task->db, SQL_SPEND_TOKEN, digest_of(task, token))) == 1;
}
