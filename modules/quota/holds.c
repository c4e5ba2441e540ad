/* This process's reservations. It renews each while its work runs, and owes its bill afterwards. */
#include "quota.sql.h"
#include "state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RENEWALS_AT_ONCE = 100, TIDY_EVERY_MS = 60000 };

/* For how long a reservation that has expired can still be settled. */
#define ABANDONED_KEPT_MS (INT64_C(90) * SF_DAY_SECONDS * 1000)

struct sf_hold {
    sf_hold *next;
    sf_hold **link; /* what points to it */
    char id[SF_RESERVATION_ID_SIZE];
    int64_t renewed_at;
    int64_t served;
    bool served_more; /* since that was last stored */
    bool owed;        /* its work is over, so the job alone may free it */
    int64_t cost;
};

sf_hold *sf_hold_new(sf_quotas *quotas, const char *id)
{
    sf_hold *hold = malloc(sizeof *hold);
    if (!hold)
        return NULL;
    *hold = (sf_hold){ .link = &quotas->holds, .renewed_at = sf_app_now(quotas->app) };
    memcpy(hold->id, id, sizeof hold->id);

    pthread_mutex_lock(&quotas->lock);
    hold->next = quotas->holds;
    if (hold->next)
        hold->next->link = &hold->next;
    quotas->holds = hold;
    pthread_mutex_unlock(&quotas->lock);
    return hold;
}

void sf_hold_free(sf_quotas *quotas, sf_hold *hold)
{
    pthread_mutex_lock(&quotas->lock);
    *hold->link = hold->next;
    if (hold->next)
        hold->next->link = hold->link;
    pthread_mutex_unlock(&quotas->lock);
    free(hold);
}

void sf_hold_note_served(sf_quotas *quotas, sf_hold *hold, int64_t served)
{
    pthread_mutex_lock(&quotas->lock);
    hold->served_more |= served != hold->served;
    hold->served = served;
    pthread_mutex_unlock(&quotas->lock);
}

void sf_hold_settle_later(sf_quotas *quotas, sf_hold *hold, int64_t cost)
{
    pthread_mutex_lock(&quotas->lock);
    hold->owed = true;
    hold->cost = cost;
    pthread_mutex_unlock(&quotas->lock);
    sf_app_wake(quotas->app, SF_QUOTA_JOB);
}

typedef struct bill {
    const char *row;
    const char *id;
    int64_t cost;
} bill;

static sf_status store_bill(const sf_task *task, void *data, sf_error *error)
{
    const bill *owed = data;
    sf_ledger_settle(task, owed->row, owed->id, owed->cost);
    return sf_db_status(task->db, error);
}

static sf_status try_to_settle(const sf_quotas *quotas, const sf_hold *hold, const char *row,
                               int64_t cost, sf_error *error)
{
    return sf_app_run_task(quotas->app, SF_QUOTA_JOB, store_bill, &(bill){ row, hold->id, cost },
                           error);
}

/* The log is what is left of the bill if the process dies before the database is back. */
static void log_unbilled(const sf_quotas *quotas, const sf_hold *hold, int64_t cost,
                         const char *outlook, const sf_error *cause)
{
    if (cost)
        sf_app_log(quotas->app, SF_LOG_ERROR,
                   "a quota's bill could not be stored %s; \"quota settle %s %" PRId64
                   "\" stores it, and never twice: %s",
                   outlook, hold->id, cost, cause->message);
}

void sf_hold_settle(sf_quotas *quotas, sf_hold *hold, const char *row, int64_t cost)
{
    sf_error error;
    if (try_to_settle(quotas, hold, row, cost, &error) == SF_OK) {
        sf_hold_free(quotas, hold);
        return;
    }
    log_unbilled(quotas, hold, cost, "yet, and is tried again each second", &error);
    sf_hold_settle_later(quotas, hold, cost);
}

int64_t sf_holds_owed(sf_quotas *quotas)
{
    int64_t count = 0;
    pthread_mutex_lock(&quotas->lock);
    for (const sf_hold *hold = quotas->holds; hold; hold = hold->next)
        count += hold->owed && hold->cost;
    pthread_mutex_unlock(&quotas->lock);
    return count;
}

/* One bill that the database refuses must not hold up the others, but an outage ends the round. */
static sf_status settle_owed(const sf_task *task, sf_quotas *quotas, sf_error *error)
{
    sf_buffer list = { .arena = task->arena };
    pthread_mutex_lock(&quotas->lock);
    for (sf_hold *hold = quotas->holds; hold; hold = hold->next)
        if (hold->owed)
            sf_buffer_add(&list, &hold, sizeof(sf_hold *));
    pthread_mutex_unlock(&quotas->lock);

    sf_hold **owed = (void *)list.data;
    sf_status status = SF_OK;
    for (size_t i = 0; i < list.size / sizeof(sf_hold *) && status != SF_UNAVAILABLE; i++) {
        sf_error cause;
        if (try_to_settle(quotas, owed[i], NULL, owed[i]->cost, &cause) == SF_OK)
            sf_hold_free(quotas, owed[i]);
        else
            status = sf_fail(error, cause.status, "%s", cause.message);
    }
    return status;
}

/* Also true once the clock has been set back. */
static bool has_passed(int64_t ms, int64_t since, int64_t now)
{
    return now - since >= ms || now < since;
}

static int by_id(const void *a, const void *b)
{
    return strcmp(((const sf_hold *)a)->id, ((const sf_hold *)b)->id);
}

/* Most work ends within a third of the lease, and so costs no write here unless it is a stream. */
static void renew(const sf_task *task, sf_quotas *quotas)
{
    int64_t now = sf_app_now(task->app);
    sf_buffer copies = { .arena = task->arena };
    pthread_mutex_lock(&quotas->lock);
    for (sf_hold *hold = quotas->holds; hold; hold = hold->next) {
        if (hold->served_more || has_passed(quotas->lease_ms / 3, hold->renewed_at, now))
            sf_buffer_add(&copies, hold, sizeof *hold);
        hold->served_more = false;
    }
    pthread_mutex_unlock(&quotas->lock);

    sf_hold *due = (void *)copies.data;
    size_t count = copies.size / sizeof *due;
    if (count) /* in the order of a batch, or the two could deadlock */
        qsort(due, count, sizeof *due, by_id);
    for (size_t i = 0; i < count; i++) {
        if (i % RENEWALS_AT_ONCE == 0)
            sf_db_begin(task->db);
        sf_db_query(task->db, SQL_RENEW, due[i].id, sf_app_now(task->app) + quotas->lease_ms,
                    due[i].served);
        if ((i + 1) % RENEWALS_AT_ONCE == 0 || i + 1 == count)
            sf_db_commit(task->db);
    }
    if (!count || sf_db_status(task->db, NULL) != SF_OK)
        return;

    /* A hold that came in the meantime is younger than `now`, and is renewed in its own time. */
    pthread_mutex_lock(&quotas->lock);
    for (sf_hold *hold = quotas->holds; hold; hold = hold->next)
        if (has_passed(quotas->lease_ms / 3, hold->renewed_at, now))
            hold->renewed_at = now;
    pthread_mutex_unlock(&quotas->lock);
}

/* Takes up what any process has left undone. */
static void tidy(const sf_task *task, sf_quotas *quotas)
{
    int64_t now = sf_app_now(task->app);
    if (!has_passed(TIDY_EVERY_MS, quotas->tidied_at, now))
        return;
    quotas->tidied_at = now;
    sf_db_query(task->db, SQL_FORGET_ABANDONED, sf_app_cutoff(task->app, ABANDONED_KEPT_MS));
    if (sf_db_status(task->db, NULL) == SF_OK)
        sf_ledger_call_hooks(quotas);
}

sf_status sf_holds_keep(const sf_task *task, sf_error *error)
{
    sf_quotas *quotas = sf_quotas_of(task->app);
    renew(task, quotas);
    sf_status status = settle_owed(task, quotas, error);
    sf_ledger_bill_expired(task);
    tidy(task, quotas);
    return status;
}

static sf_status renew_for_command(const sf_task *task, void *quotas, sf_error *error)
{
    renew(task, quotas);
    return settle_owed(task, quotas, error);
}

static void *keep_until_stopped(void *data)
{
    sf_quotas *quotas = data;
    sf_error error, last = { 0 };
    pthread_mutex_lock(&quotas->lock);
    while (!quotas->stopped) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec++;
        if (pthread_cond_timedwait(&quotas->stopped_changed, &quotas->lock, &due) == 0)
            continue;
        pthread_mutex_unlock(&quotas->lock);
        if (sf_app_run_task(quotas->app, SF_QUOTA_JOB, renew_for_command, quotas, &error) == SF_OK)
            *error.message = '\0';
        else if (strcmp(error.message, last.message) != 0)
            sf_app_log(quotas->app, SF_LOG_WARN, "cannot renew a quota's reservations: %s",
                       error.message);
        last = error;
        pthread_mutex_lock(&quotas->lock);
    }
    pthread_mutex_unlock(&quotas->lock);
    return NULL;
}

bool sf_holds_start_keeper(sf_quotas *quotas)
{
    pthread_mutex_lock(&quotas->lock);
    if (!quotas->has_keeper)
        quotas->has_keeper = pthread_create(&quotas->keeper, NULL, keep_until_stopped, quotas) == 0;
    bool started = quotas->has_keeper;
    pthread_mutex_unlock(&quotas->lock);
    return started;
}

void sf_holds_stop(sf_quotas *quotas)
{
    pthread_mutex_lock(&quotas->lock);
    quotas->stopped = true;
    pthread_cond_signal(&quotas->stopped_changed);
    pthread_mutex_unlock(&quotas->lock);
    if (quotas->has_keeper)
        pthread_join(quotas->keeper, NULL);

    sf_error error = { 0 };
    for (sf_hold *hold = quotas->holds, *next; hold; hold = next) {
        next = hold->next;
        if (error.status == SF_UNAVAILABLE ||
            try_to_settle(quotas, hold, NULL, hold->cost, &error) != SF_OK)
            log_unbilled(quotas, hold, hold->cost, "before the app stopped", &error);
        sf_hold_free(quotas, hold);
    }
}
