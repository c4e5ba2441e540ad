/* The module's settings, and what its requests share. */
#ifndef SF_AUTH_STATE_H
#define SF_AUTH_STATE_H

#include "blocklist.h"
#include "hash_queue.h"
#include "uses.h"

#include <sf/auth.h>

#define SF_AUTH_MINUTE INT64_C(60000)
#define SF_AUTH_DAY (24 * 60 * SF_AUTH_MINUTE)

typedef struct sf_auth_state {
    sf_password_cost cost;
    int64_t password_min_length;
    int64_t session_idle_ms;
    int64_t session_lifetime_ms;
    int64_t audit_retention_ms;
    bool signup_open;
    bool limits_opt_in;
    sf_auth_blocklist blocklist;
    sf_auth_hash_queue queue;
    sf_auth_uses uses;
} sf_auth_state;

/* The module's `configure` hook. */
sf_status sf_auth_configure(sf_app *app, void *state, sf_error *error);

static inline sf_auth_state *sf_auth_state_of(const sf_app *app)
{
    return sf_app_state(app, &sf_auth_module);
}

/* A request as a task, for the code that commands and jobs run too. */
static inline sf_task sf_auth_task(sf_request *req)
{
    return (sf_task){
        .app = sf_request_app(req),
        .arena = sf_request_arena(req),
        .db = sf_request_db(req),
    };
}

/* The form in which a token, a code or an email is stored. "" once the arena has failed. */
const char *sf_auth_digest(sf_arena *arena, const char *text);

/* Splits text at its spaces, into a list that ends in NULL. NULL if there is no text. */
const char *const *sf_auth_words(sf_arena *arena, const char *text);

/* Commits the request's transaction. Returns the refusal, or NULL if all is stored. */
SF_MUST_USE sf_response *sf_auth_commit(sf_request *req);

#endif
