#include "state.h"
#include "sweep.sql.h"

/* A small batch keeps the write lock short. */
enum { BATCH = 500 };

sf_status sf_auth_sweep(const sf_task *task, sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    const struct {
        const char *sql;
        int64_t age;
    } sweeps[] = {
        { SQL_SWEEP_IDLE_SESSIONS, auth->session_idle_ms },
        { SQL_SWEEP_OLD_SESSIONS, auth->session_lifetime_ms },
        { SQL_SWEEP_TOKENS, 0 },
        /* A link that is opened too late still knows where its user was heading. */
        { SQL_SWEEP_TOKENS_WITH_NEXT, SF_AUTH_MINUTE * 60 * 24 },
        { SQL_SWEEP_UNSAVED_CODES, 0 },
        { SQL_SWEEP_ADDRESSES, 0 },
        { SQL_SWEEP_EVENTS, auth->audit_retention_ms },
    };

    /* A session whose use is not stored yet would look idle. */
    sf_auth_store_uses(task, NULL);
    for (size_t i = 0; i < sizeof sweeps / sizeof *sweeps; i++) {
        int64_t cutoff = sf_app_now(task->app) - sweeps[i].age;
        if (sf_rows_changed(sf_db_query(task->db, sweeps[i].sql, cutoff, BATCH)) == BATCH)
            sf_app_wake(task->app, SF_AUTH_SWEEP_JOB);
    }
    return sf_db_status(task->db, error);
}
