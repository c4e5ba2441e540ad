#include "sessions/sessions.h"

#include "accounts/audit.h"
#include "links/tokens.h"
#include "sessions.sql.h"
#include "sessions/required.h"

#include <sf/events.h>
#include <stdio.h>
#include <string.h>

enum { TOKEN_LENGTH = 43, LONGEST_AGENT = 255, MOST_COOKIES = 8 };

const sf_auth_fault sf_auth_no_session = { 401, NULL, SF_MSG("You need to sign in.") };
static const sf_auth_fault no_such_session = { 404, NULL, SF_MSG("There is no such session.") };
static const sf_auth_fault session_needed = { 403, "session_needed",
                                              SF_MSG("You do not have permission to do this.") };

/* It is filled if a session is what signed the request in. */
static const sf_slot by_session = SF_SLOT(bool);

/* The live session with this token, or NULL. It takes one read, by the primary key. */
static sf_rows *find_by_token(sf_request *req, const char *token, const char **digest)
{
    if (!token || strlen(token) != TOKEN_LENGTH)
        return NULL;

    sf_task task = sf_request_task(req);
    const sf_auth_state *auth = sf_auth_state_of(task.app);
    int64_t now = sf_app_now(task.app);
    *digest = sf_auth_digest(task.arena, token);
    sf_rows *found =
        sf_db_query(task.db, SQL_FIND_SESSION, *digest, now - auth->session_lifetime_ms);
    if (!sf_rows_count(found))
        return NULL;

    int64_t used_at = sf_rows_int(found, 0, "used_at");
    if (now - used_at >= SF_AUTH_MINUTE)
        used_at = sf_auth_use_last(task.app, *digest, used_at);
    if (now - used_at >= auth->session_idle_ms)
        return NULL;
    if (now - used_at >= SF_AUTH_MINUTE && !sf_request_is_recheck(req))
        sf_auth_use_note(task.app, *digest);
    return found;
}

/* The next live session that a cookie names, from the cookie with the number `*at` on. */
static sf_rows *find_by_cookie(sf_request *req, size_t *at, const char **digest)
{
    sf_rows *found = NULL;
    const char *token;
    while (!found && *at < MOST_COOKIES &&
           (token = sf_request_cookie_at(req, SF_AUTH_SESSION_COOKIE, (*at)++)))
        found = find_by_token(req, token, digest);
    return found;
}

/* Gives the session back, unless its account may not come this far without a second factor. */
static sf_rows *if_admitted(sf_request *req, sf_rows *found)
{
    return found && !sf_auth_holds_back(req, sf_rows_int(found, 0, "id"), true) ? found : NULL;
}

/* A gateway may add a token of its own, and a neighbouring site a cookie with our name. */
static sf_rows *find_session(sf_request *req, const char **digest)
{
    sf_rows *found = find_by_token(req, sf_request_bearer(req), digest);
    return if_admitted(req, found ? found : find_by_cookie(req, &(size_t){ 0 }, digest));
}

static const sf_user *user_of(sf_request *req, sf_rows *found)
{
    if (!if_admitted(req, found))
        return NULL;
    sf_request_put(req, &by_session, &(bool){ true });
    const sf_user user = {
        .id = sf_rows_text(found, 0, "id"),
        .email = sf_rows_text(found, 0, "email"),
        .features = sf_auth_words(sf_request_arena(req), sf_rows_text(found, 0, "features")),
    };
    return sf_user_copy(sf_request_arena(req), user);
}

const sf_user *sf_auth_authenticate(sf_request *req)
{
    const char *digest;
    const char *bearer = sf_request_bearer(req);
    return user_of(req, bearer ? find_by_token(req, bearer, &digest)
                               : find_by_cookie(req, &(size_t){ 0 }, &digest));
}

const sf_user *sf_auth_authenticate_last(sf_request *req)
{
    const char *digest;
    return sf_request_bearer(req) ? user_of(req, find_by_cookie(req, &(size_t){ 0 }, &digest))
                                  : NULL;
}

sf_response *sf_auth_sessions_only(sf_request *req, const char *argument)
{
    (void)argument;
    const char *digest;
    if (!sf_request_user(req) || sf_request_get(req, &by_session) || find_session(req, &digest))
        return NULL;
    return sf_auth_refusal(req, sf_auth_refuse(&session_needed));
}

sf_auth_result sf_auth_session_require(sf_request *req, sf_auth_session *session)
{
    *session = (sf_auth_session){ 0 };
    sf_rows *found = find_session(req, &session->digest);
    if (!found)
        return sf_auth_refuse(&sf_auth_no_session);
    sf_task task = sf_request_task(req);
    session->user = sf_auth_user_get(&task, sf_rows_int(found, 0, "id"));
    session->confirmed_at = sf_rows_int(found, 0, "confirmed_at");
    session->factor_at = sf_rows_int(found, 0, "factor_at");
    bool live = session->user.id && session->user.generation == sf_rows_int(found, 0, "generation");
    return live ? SF_AUTH_DONE : sf_auth_refuse(&sf_auth_no_session);
}

/* A header is bytes, and the list of sessions is text. */
static const char *user_agent(sf_request *req)
{
    const char *header = sf_request_header(req, "User-Agent");
    char *agent =
        sf_arena_copy(sf_request_arena(req), header, header ? strnlen(header, LONGEST_AGENT) : 0);
    for (char *c = agent; c && *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return agent;
}

const char *sf_auth_session_add(sf_request *req, const sf_auth_user *user)
{
    sf_task task = sf_request_task(req);
    const char *token = sf_random_token(task.arena);
    sf_rows *added =
        sf_db_query(task.db, SQL_ADD_SESSION, sf_auth_digest(task.arena, token), user->id,
                    user->generation, sf_app_now(task.app), sf_request_client(req), user_agent(req),
                    user->totp_secret ? user->totp_secret : "");
    return sf_rows_changed(added) ? token : NULL;
}

sf_auth_result sf_auth_session_renew(sf_request *req, sf_auth_session *session, const char **token)
{
    sf_task task = sf_request_task(req);
    *token = sf_random_token(task.arena);
    const char *digest = sf_auth_digest(task.arena, *token);
    if (!sf_rows_changed(
            sf_db_query(task.db, SQL_RENEW_SESSION, session->digest, digest, sf_app_now(task.app))))
        return sf_auth_undo(task.db, sf_db_status(task.db, NULL) == SF_OK ? &sf_auth_no_session
                                                                          : &sf_auth_unavailable);
    session->digest = digest;
    return SF_AUTH_DONE;
}

bool sf_auth_has_session_cookie(sf_request *req)
{
    const char *digest;
    return find_by_cookie(req, &(size_t){ 0 }, &digest) != NULL;
}

static void end_session(sf_request *req, const sf_rows *found, const char *digest)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_db_query(db, SQL_END_SESSION, digest);
    const sf_auth_user user = { .id = sf_rows_int(found, 0, "id"),
                                .email = sf_rows_text(found, 0, "email") };
    sf_auth_audit(req, &user, "logout", NULL);
    sf_db_commit(db);
}

void sf_auth_logout(sf_request *req)
{
    const char *digest;
    sf_rows *found = find_by_token(req, sf_request_bearer(req), &digest);
    if (found)
        end_session(req, found, digest);
    else /* A second live cookie would keep the browser signed in. */
        for (size_t at = 0; (found = find_by_cookie(req, &at, &digest));)
            end_session(req, found, digest);
}

static bool is_current(const sf_auth_session *session, const char *id)
{
    return id && strncmp(session->digest, id, strlen(id)) == 0;
}

json_t *sf_auth_list_sessions(sf_request *req, const sf_auth_session *session)
{
    sf_task task = sf_request_task(req);
    const sf_auth_state *auth = sf_auth_state_of(task.app);
    int64_t now = sf_app_now(task.app);
    sf_rows *rows =
        sf_db_query(task.db, SQL_LIST_SESSIONS, session->user.id, session->user.generation,
                    now - auth->session_lifetime_ms, session->digest);

    json_t *sessions = sf_json_keep(task.arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *id = sf_rows_text(rows, i, "id");
        int64_t used_at = sf_auth_use_last(task.app, sf_rows_text(rows, i, "token_hash"),
                                           sf_rows_int(rows, i, "used_at"));
        if (now - used_at >= auth->session_idle_ms)
            continue;
        /* clang-format off */
        sf_json_push(task.arena, sessions,
                     SF_JSON("id", id,
                             "current", is_current(session, id),
                             "createdAt", sf_rows_int(rows, i, "created_at"),
                             "usedAt", sf_rows_int(rows, i, "used_at"),
                             "address", sf_rows_text(rows, i, "address"),
                             "agent", sf_rows_text(rows, i, "agent")));
        /* clang-format on */
    }
    return sessions;
}

/* Whoever is signed out may have begun another sign-in. */
static void end_challenges(sf_db *db, const sf_auth_user *user)
{
    sf_db_query(db, SQL_END_TOKENS_OF, user->id, sf_auth_challenge.number);
}

sf_auth_result sf_auth_revoke_session(sf_request *req, const char *id, bool *own)
{
    *own = false;
    sf_auth_session session;
    SF_AUTH_TRY(sf_auth_session_require(req, &session));

    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    end_challenges(db, &session.user);
    if (!sf_rows_changed(sf_db_query(db, SQL_REVOKE_SESSION, session.user.id, id)))
        return sf_auth_undo(db, &no_such_session);
    sf_auth_audit(req, &session.user, "session-revoked", id);
    *own = is_current(&session, id);
    return sf_auth_commit(db);
}

/* Ends the account's sessions but the request's own, in the open transaction. */
static void end_other_sessions(sf_request *req, const sf_auth_user *user)
{
    const char *own = "";
    find_session(req, &own);
    end_challenges(sf_request_db(req), user);
    if (sf_rows_changed(sf_db_query(sf_request_db(req), SQL_REVOKE_OTHER_SESSIONS, user->id, own)))
        sf_auth_audit(req, user, "session-revoked", "others");
}

void sf_auth_end_unproven_sessions(sf_request *req, const sf_auth_user *user)
{
    if (sf_auth_just_enrolled(req, user))
        end_other_sessions(req, user);
}

sf_auth_result sf_auth_revoke_other_sessions(sf_request *req)
{
    sf_auth_session session;
    SF_AUTH_TRY(sf_auth_session_require(req, &session));

    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    end_other_sessions(req, &session.user);
    return sf_auth_commit(db);
}

sf_status sf_auth_command_end_sessions(const sf_task *task, sf_error *error)
{
    /* Challenges go first, so that a session which one of them is just opening is seen after. */
    sf_db_begin(task->db);
    sf_db_query(task->db, SQL_END_ALL_TOKENS);
    size_t ended = sf_rows_changed(sf_db_query(task->db, SQL_END_ALL_SESSIONS));
    sf_auth_audit_task(task, NULL, &(sf_auth_user){ 0 }, "all-sessions-ended", NULL);
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    if (sf_db_commit(task->db) != SF_OK)
        return sf_db_status(task->db, error);
    printf("Sessions ended: %zu\nAll mailed links and sign-ins under way have ended too.\n", ended);
    if (auth->report_keys)
        auth->report_keys(task);
    return sf_db_status(task->db, error);
}
