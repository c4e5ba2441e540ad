#include "tokens.h"

#include "tokens.sql.h"

const char *sf_auth_token_issue(const sf_task *task, sf_auth_purpose purpose,
                                const sf_auth_user *user, sf_auth_journey journey)
{
    int64_t lifetime = purpose == SF_AUTH_CHALLENGE ? 5 * SF_AUTH_MINUTE : SF_AUTH_LINK_LIFETIME;
    const char *token = sf_random_token(task->arena);
    sf_rows *added = sf_db_query(task->db, SQL_ADD_TOKEN, sf_auth_digest(task->arena, token),
                                 (int)purpose, user->email, user->id, user->generation,
                                 sf_app_now(task->app) + lifetime, journey.language, journey.next);
    return sf_rows_changed(added) ? token : NULL;
}

const char *sf_auth_link_issue(const sf_task *task, sf_auth_purpose purpose,
                               const sf_auth_user *user, sf_auth_journey journey)
{
    static const char *const pages[] = {
        [SF_AUTH_RESET] = "/reset/confirm?token=",
        [SF_AUTH_SIGNUP] = "/signup/confirm?token=",
        [SF_AUTH_HINT] = "/reset?hint=",
    };
    const char *token = sf_auth_token_issue(task, purpose, user, journey);
    if (!token)
        return NULL;
    return sf_arena_printf(task->arena, "%s%s%s", sf_app_base_url(task->app), pages[purpose],
                           token);
}

sf_auth_token sf_auth_token_find(sf_request *req, sf_auth_purpose purpose, const char *token)
{
    sf_task task = sf_auth_task(req);
    /* A token that was copied out of a mail may have picked up a space or a line end. */
    const char *digest = sf_auth_digest(task.arena, sf_text_trim(task.arena, token));
    sf_rows *found =
        sf_db_query(task.db, SQL_FIND_TOKEN, digest, (int)purpose, sf_app_now(task.app));
    if (!sf_rows_count(found))
        return (sf_auth_token){ 0 };

    sf_auth_user user = sf_auth_user_find(task.db, task.arena, sf_rows_text(found, 0, "email"));
    bool live = user.id == sf_rows_int(found, 0, "user_id") &&
                user.generation == sf_rows_int(found, 0, "generation") &&
                sf_db_status(task.db, NULL) == SF_OK;
    if (!live)
        return (sf_auth_token){ 0 };
    return (sf_auth_token){
        .user = user,
        .journey = { sf_rows_text(found, 0, "language"), sf_rows_text(found, 0, "next_path") },
        .expires_at = sf_rows_int(found, 0, "expires_at"),
    };
}

bool sf_auth_token_spend(sf_request *req, const char *token)
{
    sf_task task = sf_auth_task(req);
    const char *digest = sf_auth_digest(task.arena, sf_text_trim(task.arena, token));
    return sf_rows_changed(sf_db_query(task.db, SQL_SPEND_TOKEN, digest)) == 1;
}

sf_response *sf_auth_token_refusal(sf_request *req, sf_auth_purpose purpose)
{
    sf_db_rollback(sf_request_db(req));
    if (purpose == SF_AUTH_CHALLENGE)
        return sf_reply_error(req, 400, "invalid_challenge",
                              SF_MSG("This sign-in has expired. Please start again."));
    return sf_reply_error(req, 400, "invalid_token",
                          SF_MSG("This link is wrong, used or expired. Please ask for a new one."));
}
