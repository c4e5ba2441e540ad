#include "state.h"
#include "sweep.sql.h"

/* A small batch keeps the write lock short. */
enum { BATCH = 500 };

/* With one row for this many bytes of the disk, each table takes about an eighth of it. */
enum { DISK_FOR_AN_EVENT = 1024, DISK_FOR_A_SESSION = 4096, DISK_FOR_A_CHANGE = 4096 };
enum { SESSIONS_SPARED = 10, FIRST_CHANGES_SPARED = 20, LAST_CHANGES_SPARED = 10 };

static void thin_journal(sf_db *db, int64_t most)
{
    int64_t count = sf_rows_int(sf_db_query(db, SQL_COUNT_CHANGES), 0, "count");
    if (count <= most)
        return;
    sf_db_query(db, SQL_SWEEP_EXCESS_CHANGES, FIRST_CHANGES_SPARED, LAST_CHANGES_SPARED,
                count - most + most / 16);
    sf_db_query(db, SQL_SWEEP_UNREACHABLE_CREDENTIALS);
}

/* Otherwise signing in often enough would fill any disk. Returns whether there is more to do. */
static bool fit_to_disk(sf_db *db)
{
    int64_t disk = sf_db_disk_size(db), most = disk / DISK_FOR_A_SESSION;
    if (!disk)
        return false;
    bool more = sf_rows_changed(sf_db_query(db, SQL_SWEEP_EXCESS_EVENTS, disk / DISK_FOR_AN_EVENT,
                                            BATCH)) == BATCH;
    int64_t count = sf_rows_int(sf_db_query(db, SQL_COUNT_SESSIONS), 0, "count");
    if (count > most)
        sf_db_query(db, SQL_SWEEP_EXCESS_SESSIONS, SESSIONS_SPARED, count - most + most / 16);
    thin_journal(db, disk / DISK_FOR_A_CHANGE);
    return more;
}

/* What was stamped during a jump of the clock that has since been undone would never end. */
static void sweep_future(sf_db *db, int64_t now)
{
    int64_t future = now + SF_AUTH_DAY;
    sf_db_query(db, SQL_SWEEP_FUTURE_SESSIONS, future, BATCH);
    sf_db_query(db, SQL_REDATE_CHANGES, future, now);
    sf_db_query(db, SQL_REDATE_CREDENTIALS, future, now);
    sf_db_query(db, SQL_REDATE_DELETIONS, future + SF_AUTH_WEEK, now + SF_AUTH_WEEK);
}

sf_status sf_auth_sweep(const sf_task *task, sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    const struct {
        const char *sql;
        int64_t age;
        bool retained; /* it has not expired, so setting the clock must not erase it */
    } sweeps[] = {
        { SQL_SWEEP_IDLE_SESSIONS, auth->session_idle_ms, false },
        { SQL_SWEEP_OLD_SESSIONS, auth->session_lifetime_ms, false },
        { SQL_SWEEP_TOKENS, 0, false },
        /* A link that is opened too late still knows its email, and where its user was heading. */
        { SQL_SWEEP_ALL_TOKENS, SF_AUTH_DAY, false },
        { SQL_SWEEP_UNSAVED_CODES, 0, false },
        { SQL_SWEEP_ADDRESSES, 0, false },
        { SQL_SWEEP_CHANGES, SF_AUTH_WEEK, true },
        { SQL_SWEEP_CREDENTIALS, SF_AUTH_WEEK, true },
        { SQL_SWEEP_EVENTS, auth->audit_retention_ms, true },
    };

    /* A session whose use is not stored yet would look idle. */
    sf_auth_store_uses(task, NULL);
    for (size_t i = 0; i < sizeof sweeps / sizeof *sweeps; i++) {
        int64_t cutoff = sweeps[i].retained ? sf_app_cutoff(task->app, sweeps[i].age)
                                            : sf_app_now(task->app) - sweeps[i].age;
        if (sf_rows_changed(sf_db_query(task->db, sweeps[i].sql, cutoff, BATCH)) == BATCH)
            sf_app_wake(task->app, SF_AUTH_SWEEP_JOB);
    }
    if (sf_app_clock_believable(task->app))
        sweep_future(task->db, sf_app_now(task->app));
    if (fit_to_disk(task->db))
        sf_app_wake(task->app, SF_AUTH_SWEEP_JOB);
    return sf_db_status(task->db, error);
}
