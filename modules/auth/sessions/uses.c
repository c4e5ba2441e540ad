#include "sessions/uses.h"

#include "state.h"

#include <sf/events.h>
#include <stdio.h>
#include <string.h>

static sf_auth_uses *lock_uses(sf_app *app)
{
    sf_auth_uses *uses = &sf_auth_state_of(app)->uses;
    pthread_mutex_lock(&uses->lock);
    return uses;
}

static sf_auth_use *find(sf_auth_uses *uses, const char *digest)
{
    for (size_t i = 0; i < uses->count; i++)
        if (strcmp(uses->waiting[i].digest, digest) == 0)
            return &uses->waiting[i];
    return NULL;
}

int64_t sf_auth_last_use(sf_app *app, const char *digest, int64_t stored)
{
    sf_auth_uses *uses = lock_uses(app);
    const sf_auth_use *use = find(uses, digest);
    int64_t last = use && use->at > stored ? use->at : stored;
    pthread_mutex_unlock(&uses->lock);
    return last;
}

/* If too many uses wait, this one is left to the token's next request. */
void sf_auth_note_use(sf_request *req, const char *digest, int64_t stored, const char *statement)
{
    sf_app *app = sf_request_app(req);
    int64_t now = sf_app_now(app);
    if (now - stored < SF_AUTH_MINUTE || sf_request_is_recheck(req) ||
        now - sf_auth_last_use(app, digest, stored) < SF_AUTH_MINUTE)
        return;

    sf_auth_uses *uses = lock_uses(app);
    sf_auth_use *use = find(uses, digest);
    if (!use && uses->count < SF_AUTH_MOST_USES)
        use = &uses->waiting[uses->count++];
    if (use) {
        snprintf(use->digest, sizeof use->digest, "%s", digest);
        use->at = now;
        use->statement = statement;
    }
    pthread_mutex_unlock(&uses->lock);
    if (use)
        sf_app_wake(app, SF_AUTH_USES_JOB);
}

/* Forgets `use` unless a later one has replaced it, and puts another there. False if none waits. */
static bool take_next(sf_app *app, sf_auth_use *use)
{
    sf_auth_uses *uses = lock_uses(app);
    sf_auth_use *stored = find(uses, use->digest);
    if (stored && stored->at == use->at)
        *stored = uses->waiting[--uses->count];
    bool any = uses->count > 0;
    if (any)
        *use = uses->waiting[0];
    pthread_mutex_unlock(&uses->lock);
    return any;
}

sf_status sf_auth_store_uses(const sf_task *task, sf_error *error)
{
    /* One row at a time, since a transaction over many could deadlock with a sign-out. */
    sf_auth_use use = { 0 };
    for (int i = 0; i < SF_AUTH_MOST_USES && take_next(task->app, &use); i++)
        if (sf_rows_status(sf_db_query(task->db, use.statement, use.digest, use.at)) != SF_OK)
            break;
    return sf_db_status(task->db, error);
}
