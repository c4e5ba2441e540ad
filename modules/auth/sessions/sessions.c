#include "sessions/sessions.h"

#include "journal.sql.h"
#include "notices.sql.h"
#include "sessions.sql.h"

#include <string.h>
#include <strings.h>

enum { TOKEN_LENGTH = 43, MOST_COOKIES = 8 };

static const sf_auth_fault no_such_session = { 404, NULL, SF_MSG("There is no such session.") };

/* It is filled if the request's account must enrol a second factor. */
static const sf_slot enrolling = SF_SLOT(bool);

/* It is filled if a session is what signed the request in. */
static const sf_slot by_session = SF_SLOT(bool);

const char *sf_auth_request_token(sf_request *req)
{
    const char *scheme = sf_auth_state_of(sf_request_app(req))->scheme;
    const char *header = scheme ? sf_request_header(req, "Authorization") : NULL;
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return sf_request_bearer(req);
    header += strlen(scheme);
    return header + strspn(header, " \t");
}

static bool enrols_at(const sf_auth_flow *flow, const char *path)
{
    return flow->enrols && ((flow->api && strcmp(flow->api, path) == 0) ||
                            (flow->page.path && strcmp(flow->page.path, path) == 0));
}

/* With SF_SECOND_FACTOR=required, an account that has none is signed in only where it can enrol. */
static bool holds_back(sf_request *req, int64_t id, bool may_enrol)
{
    if (!sf_auth_state_of(sf_request_app(req))->factor_required)
        return false;
    sf_task task = sf_request_task(req);
    sf_auth_account account = sf_auth_user_get(&task, id);
    if (!sf_auth_must_enrol(&task, &account))
        return false;
    sf_request_put(req, &enrolling, &(bool){ true });
    const char *path = sf_request_path(req);
    return !may_enrol ||
           !(strcmp(path, "/logout") == 0 || sf_auth_find_flow(task.app, enrols_at, path));
}

bool sf_auth_is_held_back(sf_request *req)
{
    return !sf_request_user(req) && sf_request_get(req, &enrolling);
}

sf_response *sf_auth_ask_to_enrol(sf_request *req, const sf_route *route)
{
    /*
     * A page goes the way of any stranger, which keeps its address and its draft, and the sign-in
     * page leads on. A key is held back there too, so it would go in a circle.
     */
    if (!sf_auth_is_held_back(req) ||
        (route->page && sf_auth_state_of(sf_request_app(req))->pages &&
         !sf_auth_request_token(req)))
        return NULL;
    return sf_auth_refusal(req, sf_auth_refuse(SF_AUTH_FACTOR_REQUIRED));
}

const sf_user *sf_auth_admit_user(sf_request *req, int64_t id, const char *name,
                                  const char *const *features)
{
    sf_arena *arena = sf_request_arena(req);
    return holds_back(req, id, false)
               ? NULL
               : sf_user_copy(arena, (sf_user){ sf_arena_printf(arena, "%lld", (long long)id), name,
                                                features });
}

typedef struct language_switch {
    const char *session;
    int64_t account;
} language_switch;

static const sf_slot switched = SF_SLOT(language_switch);

static sf_status store_language(sf_request *req, sf_outcome outcome, sf_error *error)
{
    (void)outcome;
    const language_switch *it = sf_request_get(req, &switched);
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    if (it &&
        sf_rows_changed(sf_db_query(db, SQL_NOTE_LANGUAGE, it->session, sf_request_language(req))))
        sf_db_query(db, SQL_SET_LANGUAGE, it->account, sf_request_language(req));
    sf_db_commit(db);
    return sf_db_status(db, error);
}

/* A language that is chosen while signed in becomes that of the account's notices. */
static void watch_language(sf_request *req, const sf_rows *session, const char *digest)
{
    const char *stored = sf_rows_text(session, 0, "language");
    if (!sf_request_cookie(req, "locale") || sf_request_get(req, &switched) ||
        (stored && strcmp(stored, sf_request_language(req)) == 0))
        return;
    sf_request_put(req, &switched, &(language_switch){ digest, sf_rows_int(session, 0, "id") });
    sf_request_after(req, store_language);
}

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
    bool lately = now - used_at < SF_AUTH_MINUTE;
    if (!lately)
        used_at = sf_auth_last_use(task.app, *digest, used_at);
    if (now - used_at >= auth->session_idle_ms)
        return NULL;
    if (!lately)
        sf_auth_note_use(req, *digest, used_at, SQL_TOUCH_SESSION);
    watch_language(req, found, *digest);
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
    return found && !holds_back(req, sf_rows_int(found, 0, "id"), true) ? found : NULL;
}

/* A gateway may add a token of its own, and a neighbouring site a cookie with our name. */
static sf_rows *find_session(sf_request *req, const char **digest)
{
    sf_rows *found = find_by_token(req, sf_auth_request_token(req), digest);
    return if_admitted(req, found ? found : find_by_cookie(req, &(size_t){ 0 }, digest));
}

static const sf_user *user_of(sf_request *req, sf_rows *found)
{
    if (!if_admitted(req, found))
        return NULL;
    sf_request_put(req, &by_session, &(bool){ true });
    sf_arena *arena = sf_request_arena(req);
    return sf_user_copy(arena,
                        (sf_user){ sf_rows_text(found, 0, "id"), sf_rows_text(found, 0, "email"),
                                   sf_auth_words(arena, sf_rows_text(found, 0, "features")) });
}

const sf_user *sf_auth_authenticate(sf_request *req)
{
    const char *digest;
    const char *bearer = sf_auth_request_token(req);
    return user_of(req, bearer ? find_by_token(req, bearer, &digest)
                               : find_by_cookie(req, &(size_t){ 0 }, &digest));
}

const sf_user *sf_auth_authenticate_last(sf_request *req)
{
    const char *digest;
    return sf_auth_request_token(req) ? user_of(req, find_by_cookie(req, &(size_t){ 0 }, &digest))
                                      : NULL;
}

sf_response *sf_auth_sessions_only(sf_request *req, const char *argument)
{
    (void)argument;
    const char *digest;
    if (!sf_request_user(req) || sf_request_get(req, &by_session) || find_session(req, &digest))
        return NULL;
    return sf_auth_refusal(req, sf_auth_refuse(SF_AUTH_SESSION_NEEDED));
}

sf_auth_result sf_auth_require_session(sf_auth_call *call)
{
    const char *digest = NULL;
    sf_request_put(call->req, &sf_auth_past_slot, NULL); /* a session belongs to the present */
    sf_rows *found = find_session(call->req, &digest);
    if (!found && sf_auth_is_held_back(call->req))
        return sf_auth_refuse(SF_AUTH_FACTOR_REQUIRED);
    if (!found)
        return sf_auth_refuse(sf_request_user(call->req) && !sf_request_get(call->req, &by_session)
                                  ? SF_AUTH_SESSION_NEEDED
                                  : SF_AUTH_NO_SESSION);

    call->account = sf_auth_user_get(&call->task, sf_rows_int(found, 0, "id"));
    call->session = digest;
    call->confirmed_at = sf_rows_int(found, 0, "confirmed_at");
    call->factor_at = sf_rows_int(found, 0, "factor_at");
    return sf_auth_refuse(call->account.id ? SF_AUTH_OK : SF_AUTH_NO_SESSION);
}

sf_auth_result sf_auth_session_renew(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    call->outcome.token = sf_random_token(task->arena);
    const char *digest = sf_auth_digest(task->arena, call->outcome.token);
    sf_rows *renewed =
        sf_db_query(task->db, SQL_RENEW_SESSION, call->session, digest, sf_app_now(task->app));
    call->session = digest;
    return sf_auth_refuse(sf_rows_changed(renewed) ? SF_AUTH_OK : SF_AUTH_NO_SESSION);
}

void sf_auth_session_note_factor(const sf_auth_call *call)
{
    sf_db_query(call->task.db, SQL_NOTE_FACTOR, call->session, sf_app_now(call->task.app));
}

void sf_auth_session_note_credential(const sf_auth_call *call, int64_t id)
{
    sf_db_query(call->task.db, SQL_NOTE_CREDENTIAL, call->session, id);
}

bool sf_auth_end_sessions_through(sf_auth_call *call, int64_t id)
{
    return sf_rows_changed(sf_db_query(call->task.db, SQL_END_SESSIONS_THROUGH, call->account.id,
                                       call->session ? call->session : "", id));
}

void sf_auth_set_cookie(sf_request *req, const sf_auth_outcome *outcome)
{
    const char *digest;
    int64_t seconds = sf_auth_state_of(sf_request_app(req))->session_lifetime_ms / 1000;
    if (outcome->token)
        sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_SESSION_COOKIE,
                                           .value = outcome->token,
                                           .maxAge = seconds });
    else if (outcome->signedOut && !find_by_cookie(req, &(size_t){ 0 }, &digest))
        sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_SESSION_COOKIE });
}

static void end_session(sf_request *req, const sf_rows *found, const char *digest)
{
    sf_auth_call call = { sf_request_task(req), req,
                          .account = { .id = sf_rows_int(found, 0, "id"),
                                       .name = sf_rows_text(found, 0, "email") } };
    sf_db_begin(call.task.db);
    sf_db_query(call.task.db, SQL_END_SESSION, digest);
    sf_auth_audit(&call, "logout", NULL);
    sf_db_commit(call.task.db);
}

void sf_auth_logout(sf_request *req)
{
    const char *digest;
    sf_rows *found = find_by_token(req, sf_auth_request_token(req), &digest);
    if (found)
        end_session(req, found, digest);
    else /* A second live cookie would keep the browser signed in. */
        for (size_t at = 0; (found = find_by_cookie(req, &at, &digest));)
            end_session(req, found, digest);
}

static bool is_current(const sf_auth_call *call, const char *id)
{
    return id && strncmp(call->session, id, strlen(id)) == 0;
}

json_t *sf_auth_list_sessions(const sf_auth_call *call)
{
    const sf_task task = call->task;
    const sf_auth_state *auth = sf_auth_state_of(task.app);
    int64_t now = sf_app_now(task.app);
    sf_rows *rows = sf_db_query(task.db, SQL_LIST_SESSIONS, call->account.id,
                                now - auth->session_lifetime_ms, call->session);

    json_t *sessions = sf_json_keep(task.arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *id = sf_rows_text(rows, i, "id");
        int64_t used_at = sf_auth_last_use(task.app, sf_rows_text(rows, i, "token_hash"),
                                           sf_rows_int(rows, i, "used_at"));
        if (now - used_at >= auth->session_idle_ms)
            continue;
        /* clang-format off */
        sf_json_push(task.arena, sessions,
                     SF_JSON("id", id,
                             "current", is_current(call, id),
                             "createdAt", sf_rows_int(rows, i, "created_at"),
                             "usedAt", sf_rows_int(rows, i, "used_at"),
                             "address", sf_rows_text(rows, i, "address"),
                             "agent", sf_rows_text(rows, i, "agent"),
                             "method", sf_rows_text(rows, i, "method"),
                             "credentialName", sf_rows_text(rows, i, "label"),
                             "secondFactor", sf_rows_text(rows, i, "second_method")));
        /* clang-format on */
    }
    return sessions;
}

sf_auth_result sf_auth_end_session(sf_auth_call *call, const char *id)
{
    sf_auth_tokens_end(call, &sf_auth_challenge, "");
    if (!sf_rows_changed(sf_db_query(call->task.db, SQL_REVOKE_SESSION, call->account.id, id)))
        return sf_auth_refuse_with(&no_such_session);
    sf_auth_audit(call, "session-revoked", id);
    call->outcome.signedOut = is_current(call, id);
    return SF_AUTH_DONE;
}

bool sf_auth_end_other_sessions(sf_auth_call *call)
{
    sf_auth_tokens_end(call, &sf_auth_challenge, "");
    bool any = sf_rows_changed(
        sf_db_query(call->task.db, SQL_END_SESSIONS, call->account.id, call->session));
    if (any)
        sf_auth_audit(call, "session-revoked", "others");
    return any;
}
