#include "sessions.h"

#include "audit.h"
#include "clients.h"
#include "flows.h"
#include "sessions.sql.h"

#include <sf/events.h>
#include <string.h>

enum { TOKEN_LENGTH = 43, LONGEST_AGENT = 255, MOST_COOKIES = 8 };

/* The live session with this token, or NULL. It takes one read, by the primary key. */
static sf_rows *find_by_token(sf_request *req, const char *token, const char **digest)
{
    if (!token || strlen(token) != TOKEN_LENGTH)
        return NULL;

    sf_task task = sf_auth_task(req);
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

/* A gateway may add a token of its own, and a neighbouring site a cookie with our name. */
static sf_rows *find_session(sf_request *req, const char **digest)
{
    sf_rows *found = find_by_token(req, sf_request_bearer(req), digest);
    return found ? found : find_by_cookie(req, &(size_t){ 0 }, digest);
}

const sf_user *sf_auth_authenticate(sf_request *req)
{
    const char *digest;
    sf_rows *found = find_session(req, &digest);
    if (!found)
        return NULL;
    const sf_user user = {
        .id = sf_rows_text(found, 0, "id"),
        .email = sf_rows_text(found, 0, "email"),
        .features = sf_auth_words(sf_request_arena(req), sf_rows_text(found, 0, "features")),
    };
    return sf_user_copy(sf_request_arena(req), user);
}

sf_response *sf_auth_session_missing(sf_request *req)
{
    return sf_reply_error(req, 401, NULL, SF_MSG("You need to sign in."));
}

sf_response *sf_auth_session_require(sf_request *req, sf_auth_session *session)
{
    *session = (sf_auth_session){ 0 };
    sf_rows *found = find_session(req, &session->digest);
    if (found)
        session->user = sf_auth_user_find(sf_request_db(req), sf_request_arena(req),
                                          sf_rows_text(found, 0, "email"));
    bool live = session->user.id && session->user.generation == sf_rows_int(found, 0, "generation");
    return live ? NULL : sf_auth_session_missing(req);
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

const char *sf_auth_session_open(sf_request *req, const sf_auth_user *user, const char *method)
{
    sf_task task = sf_auth_task(req);
    const char *token = sf_random_token(task.arena);
    sf_rows *added =
        sf_db_query(task.db, SQL_ADD_SESSION, sf_auth_digest(task.arena, token), user->id,
                    user->generation, sf_app_now(task.app), sf_request_client(req), user_agent(req),
                    user->totp_secret ? user->totp_secret : "");
    if (!sf_rows_changed(added)) {
        sf_db_rollback(task.db);
        return NULL;
    }
    sf_auth_trust_address(req, user, 30 * SF_AUTH_DAY);
    sf_auth_audit(req, "login", user->email, method);
    if (sf_db_commit(task.db) != SF_OK)
        return NULL;

    int64_t seconds = sf_auth_state_of(task.app)->session_lifetime_ms / 1000;
    sf_reply_cookie(
        req, &(sf_cookie){ .name = SF_AUTH_SESSION_COOKIE, .value = token, .maxAge = seconds });
    sf_auth_trust_device(req, user);
    return token;
}

void sf_auth_session_forget(sf_request *req)
{
    const char *digest;
    if (!find_by_cookie(req, &(size_t){ 0 }, &digest))
        sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_SESSION_COOKIE });
}

static void end_session(sf_request *req, const sf_rows *found, const char *digest)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_db_query(db, SQL_END_SESSION, digest);
    sf_auth_audit(req, "logout", sf_rows_text(found, 0, "email"), NULL);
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
    sf_auth_session_forget(req);
}
