#include "flows.h"

#include "audit.h"
#include "sessions.h"
#include "sessions.sql.h"

#include <string.h>

static bool is_current(const sf_auth_session *session, const char *id)
{
    return id && strncmp(session->digest, id, strlen(id)) == 0;
}

sf_response *sf_auth_list_sessions(sf_request *req, json_t **sessions)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_session_require(req, &session);
    if (refusal)
        return refusal;

    sf_task task = sf_auth_task(req);
    const sf_auth_state *auth = sf_auth_state_of(task.app);
    int64_t now = sf_app_now(task.app);
    sf_rows *rows =
        sf_db_query(task.db, SQL_LIST_SESSIONS, session.user.id, session.user.generation,
                    now - auth->session_lifetime_ms, session.digest);

    *sessions = sf_json_keep(task.arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *id = sf_rows_text(rows, i, "id");
        int64_t used_at = sf_auth_use_last(task.app, sf_rows_text(rows, i, "token_hash"),
                                           sf_rows_int(rows, i, "used_at"));
        if (now - used_at >= auth->session_idle_ms)
            continue;
        /* clang-format off */
        sf_json_push(task.arena, *sessions,
                     SF_JSON("id", id,
                             "current", is_current(&session, id),
                             "createdAt", sf_rows_int(rows, i, "created_at"),
                             "usedAt", sf_rows_int(rows, i, "used_at"),
                             "address", sf_rows_text(rows, i, "address"),
                             "agent", sf_rows_text(rows, i, "agent")));
        /* clang-format on */
    }
    return NULL;
}

sf_response *sf_auth_revoke_session(sf_request *req, const char *id)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_session_require(req, &session);
    if (refusal)
        return refusal;

    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    if (!sf_rows_changed(sf_db_query(db, SQL_REVOKE_SESSION, session.user.id, id))) {
        sf_db_rollback(db);
        return sf_reply_error(req, 404, NULL, SF_MSG("There is no such session."));
    }
    sf_auth_audit(req, "session-revoked", session.user.email, id);
    if (is_current(&session, id))
        sf_auth_session_forget(req);
    return sf_auth_commit(req);
}

sf_response *sf_auth_revoke_other_sessions(sf_request *req)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_session_require(req, &session);
    if (refusal)
        return refusal;

    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    if (sf_rows_changed(
            sf_db_query(db, SQL_REVOKE_OTHER_SESSIONS, session.user.id, session.digest)))
        sf_auth_audit(req, "session-revoked", session.user.email, "others");
    return sf_auth_commit(req);
}
