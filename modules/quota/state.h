/* What the quota module's files share. */
#ifndef SF_QUOTA_STATE_H
#define SF_QUOTA_STATE_H

#include "calendar.h"

#include <pthread.h>

#define SF_QUOTA_JOB "steadfast-quota"

enum { SF_RESERVATION_ID_SIZE = 33 };

/* A declared quota, checked and with its zone. */
typedef struct sf_quota_kind {
    struct sf_quota_kind *next;
    const sf_quota *quota;
    sf_calendar calendar;
} sf_quota_kind;

/* A reservation that this process answers for. */
typedef struct sf_hold sf_hold;

/* A thread whose change waits to be stored. */
typedef struct sf_waiter {
    struct sf_waiter *next;
    struct sf_change *change;
    pthread_cond_t called;
    enum { SF_WAITER_QUEUED, SF_WAITER_TAKEN, SF_WAITER_STORED, SF_WAITER_ALONE } state;
} sf_waiter;

typedef struct sf_quotas {
    sf_app *app;
    sf_quota_kind *kinds;
    int64_t lease_ms;
    int64_t patience_ms; /* a longer wait for a batch is left to the database, which can give up */
    bool refuses_nobody; /* under SF_INTEGRATION_TEST */
    bool batches;        /* not on SQLite, whose writers share their commits anyway */
    pthread_condattr_t monotonic;

    pthread_mutex_t lock; /* guards the rest */
    sf_hold *holds;
    sf_waiter *waiters;
    int64_t tidied_at;

    /* A command runs no jobs, so its first reservation starts a thread in their place. */
    pthread_t keeper;
    pthread_cond_t stopped_changed;
    bool has_keeper;
    bool stopped;
} sf_quotas;

extern const sf_command sf_quota_commands[];
extern const sf_meter sf_quota_meter;

/* ledger.c: the tables. A failure is the task's handle's. */

sf_quotas *sf_quotas_of(const sf_app *app);

/* NULL if no module lists a quota of that name. */
const sf_quota_kind *sf_quota_named(const sf_quotas *quotas, const char *name);

/* NULL if no module lists the quota. */
const sf_quota_kind *sf_quota_kind_of(const sf_app *app, const sf_quota *quota);

/* The same for a call from the app, with a key. NULL, after a mistake, if either is wrong. */
const sf_quota_kind *sf_quota_expect(const sf_task *task, const sf_quota *quota, const char *key);

bool sf_quota_key_is_valid(sf_arena *arena, const char *key);

/* Whether the cost is in range. If not, that is a mistake. */
bool sf_quota_expect_cost(sf_arena *arena, int64_t cost);

/* Whether work of this estimate fits into what is `left`. Even work for 0 needs something left. */
bool sf_quota_fits(int64_t estimate, int64_t left);

typedef struct sf_quota_ask {
    const sf_quota_kind *kind;
    const char *key;
    int64_t estimate;
    bool enforced;

    /* For a route. A handler's own changes stay on its handle, whose commits `once` relies on. */
    bool shares_commit;
} sf_quota_ask;

/*
 * Stores a reservation under `id` if it fits, and says whether it did. `usage` is from before. If
 * it shares a commit, `row` gets a name for its row of usage.
 */
bool sf_ledger_reserve(const sf_task *task, const sf_quota_ask *ask, const char *id,
                       sf_quota_usage *usage, const char **row);

/*
 * Ends the reservation and bills `cost`. Returns false if there is none such, or on failure.
 * Without its `row`, which may be NULL, it shares no commit.
 */
bool sf_ledger_settle(const sf_task *task, const char *row, const char *id, int64_t cost);

/* Bills what the streams of expired reservations had served. A late settle bills the rest. */
void sf_ledger_bill_expired(const sf_task *task);

/* Calls the hooks of thresholds that have been reached. A failure is logged and tried later. */
void sf_ledger_call_hooks(const sf_quotas *quotas);

/* batch.c: lets the changes to one row of usage share a transaction. */

/* A reservation to store, or without `ask` one to settle. */
typedef struct sf_change {
    const char *row; /* NULL to store it alone, as inside a transaction */
    const char *id;
    const sf_quota_ask *ask;
    sf_quota_usage *usage;
    int64_t cost;
    bool made;
} sf_change;

/* Stores `changes`, an array of pointers that is in the order of their ids and ends in NULL. */
typedef sf_status sf_batch_store(const sf_task *task, void *changes, sf_error *error);

/*
 * Returns once the change has been through `store`, perhaps with others and on another thread. If
 * that fails, it goes through alone on the task's handle.
 */
void sf_batch_join(sf_quotas *quotas, const sf_task *task, sf_change *change,
                   sf_batch_store *store);

/* holds.c: keeps reservations alive, and stores what could not be stored at once. */

/* Starts to renew the reservation `id`. NULL if there is no memory. */
sf_hold *sf_hold_new(sf_quotas *quotas, const char *id);

/* Frees the hold of a reservation that has ended, or was never stored. */
void sf_hold_free(sf_quotas *quotas, sf_hold *hold);

/* Has the job's next turn store what a stream has served so far. */
void sf_hold_note_served(sf_quotas *quotas, sf_hold *hold, int64_t served);

/* Hands the hold over to the job, which settles it at `cost`. */
void sf_hold_settle_later(sf_quotas *quotas, sf_hold *hold, int64_t cost);

/* Settles through a handle of its own, or else later. The caller gives up the hold. */
void sf_hold_settle(sf_quotas *quotas, sf_hold *hold, const char *row, int64_t cost);

/* The periodic job. */
sf_status sf_holds_keep(const sf_task *task, sf_error *error);

/* Runs that job on a thread of its own until sf_holds_stop. */
bool sf_holds_start_keeper(sf_quotas *quotas);

/* Makes a last try at what is owed, and logs how to bill whatever is left. */
void sf_holds_stop(sf_quotas *quotas);

/* How many settles are waiting for the database. */
int64_t sf_holds_owed(sf_quotas *quotas);

/* reserve.c: a reservation that lasts as long as an arena. */

/* As sf_quota_reserve. */
sf_reservation *sf_reservation_make(const sf_task *task, const sf_quota_ask *ask,
                                    sf_quota_usage *usage);

/* Notes what is to be billed if this process dies. */
void sf_reservation_note_served(sf_reservation *reservation, int64_t served);

/* Bills it through a handle of its own, now or when the database is back. */
void sf_reservation_close(sf_reservation *reservation, int64_t cost);

#endif
