/*
 * Jobs that wait in the app's database, and run at least once in any process that knows them. A job
 * whose name no running process declares is left waiting, so old and new releases can run side by
 * side. The payload is stored as plain JSON, so pass a secret through sf_app_seal first.
 *
 * A job starts at once in the process that added it if one of its SF_QUEUE_WORKERS is free, and
 * each process also polls twice a second. A worker is a thread that lasts for one job, so an idle
 * queue has none. The highest priority goes first. Within a priority owners take turns, one job
 * each, and an owner's jobs go in the order in which they fell due. Each process also shares out
 * its workers:
 *
 * - An owner gets another worker only while they hold fewer than are free. Of four workers, an
 *   owner whose jobs hang holds two and a second such owner one, which leaves one for the rest.
 * - A destination that holds a worker never gets the last free one, however many owners call it.
 * - A job with no owner and no user takes its turns as its destination. Those without that too are
 *   the app's own, which take one turn together and may use every worker.
 *
 * A running job has a lease of SF_QUEUE_LEASE, which its process renews, so hosts' clocks must
 * differ by much less than that. If the process dies, the job runs again when the lease ends. The
 * first lost run in a row is no attempt, and the fifth marks the job as failed whatever `attempts`
 * says. Such suspects run one at a time in each process, so a job that always crashes costs another
 * at most one extra run. Shutdown waits for running jobs, and a failure during it is no attempt.
 * The queue holds nothing between transactions, so it works behind PgBouncer.
 */
#ifndef SF_QUEUE_H
#define SF_QUEUE_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/* The workers, and the commands and metrics that `queue --help` explains. SF_QUEUE loads it. */
extern const sf_module sf_queue_module;

/* One try at a job. It lasts until the job's function returns. */
typedef struct sf_attempt {
    int64_t id;      /* the same in every attempt, and never used for another job */
    int64_t number;  /* 1 for the first */
    int64_t addedAt; /* by sf_app_now */
    json_t *payload;
} sf_attempt;

/* A kind of job. Start-up checks it. */
typedef struct sf_queue_job {
    const char *name; /* stored with each job; a letter, then letters, digits, "-", "_" or "." */

    /*
     * Does the work. SF_OK ends the job. SF_INVALID, or a mistake such as bad SQL, marks it as
     * failed, and keeps it for an operator for 30 days without another try. Any other failure is
     * retried, and not before the error's `retryAfter`, up to a day.
     */
    sf_status (*run)(const sf_task *task, const sf_attempt *attempt, sf_error *error);

    /*
     * A time, such as "03:30", at which one process adds the job each day, with a payload such as
     * {"date":"2027-01-16"}. It is in UTC, so that hosts agree and daylight saving skips or repeats
     * no run. Days that the app was down for give one job at the next start, with the latest date.
     * A new job first runs when its time next comes.
     */
    const char *daily;

    int attempts;             /* 0 for 20, over about 9 hours; -1 to retry without end */
    const char *firstRetry;   /* a duration, which doubles with each failure; NULL for "2s" */
    const char *longestRetry; /* where the doubling ends; NULL for "1h" */
    int workers;              /* in each process, for this job alone; 0 to use the shared ones */

    /*
     * Calls `run` inside the transaction that removes the job, so that its changes to the database
     * are stored exactly once. Keep such a job short, since SQLite allows no other write meanwhile.
     * The commit may still fail, so leave what cannot be undone to sf_db_after_commit.
     */
    bool transaction;

    /*
     * Makes a new job wait for the queue's next poll, which comes twice a second, and not start at
     * once. Its work then does not follow right after the request that added it.
     */
    bool polled;
} sf_queue_job;

/* A module's jobs, for its `.queue`: `SF_QUEUE(&thumbnail_job, &clean_up_job)`. */
/* clang-format off */
#define SF_QUEUE(...) { &sf_queue_module, (const sf_queue_job *const[]){ __VA_ARGS__, NULL } }
/* clang-format on */

/* When a job is to run, and whose turn it takes. */
typedef struct sf_queue_options {
    const char *after; /* a duration to wait */
    int64_t at;        /* or a time by sf_app_now */
    int priority;      /* from -10 to 10; of the jobs that are due, the highest goes first */

    /*
     * Whose job it is, such as a user's id, in up to 255 bytes. Owners take turns at the workers,
     * and sf_queue_drop_owned finds their jobs. A job without one uses the turns of the user whose
     * request added it, but is not dropped with that user's.
     */
    const char *owner;

    /*
     * What it calls, such as a host. One destination never holds all the workers, and the wait that
     * it asks for holds back all that this owner has for it. Only a hash is stored.
     */
    const char *destination;
} sf_queue_options;

/*
 * Adds a job through `db`, so that inside a transaction it exists only if that commits. A failure
 * also fails `db`, as a failed statement does. It is a mistake to add a job that no module lists,
 * or a payload that sf_json_parse would refuse.
 */
sf_status sf_queue_add(sf_app *app, sf_db *db, const sf_queue_job *job, sf_data payload);

/* The same with options. One that is out of range is a mistake. */
sf_status sf_queue_add_with(sf_app *app, sf_db *db, const sf_queue_job *job, sf_data payload,
                            sf_queue_options options);

/*
 * Deletes all jobs of this `.owner`, failed ones too, through `db`. One that is running is
 * cancelled. Sign-in calls this with an account's id when its deletion is final, so give that id as
 * the owner of a job that should not outlive its person, and not of one such as a refund.
 */
sf_status sf_queue_drop_owned(sf_db *db, const char *owner);

/*
 * Whether the app is stopping, or the job was dropped or has passed to another process. A long job
 * should check this between its steps and, if it is true, return a failure. That does not count as
 * an attempt.
 */
bool sf_attempt_cancelled(const sf_attempt *attempt);

/*
 * Keeps this process from starting other jobs of this kind for the time of `firstRetry`, once this
 * attempt is over. It is for a failure that all of them would meet, such as a server that is down.
 */
void sf_attempt_pause_others(const sf_attempt *attempt);

SF_END_DECLS

#endif
