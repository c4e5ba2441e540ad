/*
 * Gathers the changes to one row of usage that wait together, so that they share its lock and a
 * commit. They wait in one list, in which the first of each row stores itself and those behind it.
 */
#include "state.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* PostgreSQL slows down past 64 writes in a transaction, since each has a savepoint. */
enum { LARGEST_BATCH = 48 };

/* Returns what points to the row's first waiter from `link` on, or to the list's end. */
static sf_waiter **find(sf_waiter **link, const char *row)
{
    while (*link && strcmp((*link)->change->row, row) != 0)
        link = &(*link)->next;
    return link;
}

/* Returns what points to the waiter, or to the list's end for NULL. */
static sf_waiter **link_to(sf_quotas *quotas, const sf_waiter *waiter)
{
    sf_waiter **link = &quotas->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

/* Under the lock. Returns whether it has become the first of its row. If not, it is off the list.
 */
static bool await_turn(sf_quotas *quotas, sf_waiter *self)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    int64_t ns = due.tv_nsec + quotas->patience_ms * 1000000;
    due.tv_sec += (time_t)(ns / 1000000000);
    due.tv_nsec = (long)(ns % 1000000000);

    *link_to(quotas, NULL) = self;
    for (bool late = false; self->state == SF_WAITER_QUEUED;) {
        if (*find(&quotas->waiters, self->change->row) == self)
            return true;
        if (late) {
            *link_to(quotas, self) = self->next;
            return false;
        }
        late = pthread_cond_timedwait(&self->called, &quotas->lock, &due) != 0;
    }
    while (self->state == SF_WAITER_TAKEN)
        pthread_cond_wait(&self->called, &quotas->lock);
    return false;
}

static int by_id(const void *a, const void *b)
{
    return strcmp((*(sf_change *const *)a)->id, (*(sf_change *const *)b)->id);
}

/* Under the lock, which it lets go of while it stores. */
static void lead(sf_quotas *quotas, const sf_task *task, sf_waiter *self, sf_batch_store *store)
{
    const char *row = self->change->row;
    sf_change *changes[LARGEST_BATCH + 1] = { 0 };
    size_t count = 0;
    for (sf_waiter *each = self; each && count < LARGEST_BATCH; each = *find(&each->next, row)) {
        each->state = SF_WAITER_TAKEN;
        changes[count++] = each->change;
    }
    pthread_mutex_unlock(&quotas->lock);

    /* A shared transaction gets its own handle, so that it owes nothing to one of the tasks. */
    bool over = true;
    qsort(changes, count, sizeof(sf_change *), by_id);
    if (count == 1)
        store(task, changes, NULL);
    else
        over = sf_app_run_task(quotas->app, SF_QUOTA_JOB, store, changes, NULL) == SF_OK;

    pthread_mutex_lock(&quotas->lock);
    sf_waiter **link = find(&quotas->waiters, row);
    for (; *link && (*link)->state == SF_WAITER_TAKEN; link = find(link, row)) {
        (*link)->state = over ? SF_WAITER_STORED : SF_WAITER_ALONE;
        pthread_cond_signal(&(*link)->called);
        *link = (*link)->next;
    }
    if (*link)
        pthread_cond_signal(&(*link)->called);
}

void sf_batch_join(sf_quotas *quotas, const sf_task *task, sf_change *change, sf_batch_store *store)
{
    sf_waiter self = { .change = change };
    if (change->row) {
        pthread_cond_init(&self.called, &quotas->monotonic);
        pthread_mutex_lock(&quotas->lock);
        if (await_turn(quotas, &self))
            lead(quotas, task, &self, store);
        pthread_mutex_unlock(&quotas->lock);
        pthread_cond_destroy(&self.called);
    }
    if (self.state != SF_WAITER_STORED)
        store(task, (sf_change *[]){ change, NULL }, NULL);
}
