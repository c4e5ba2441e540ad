/*
 * The dispatcher takes jobs, gives each a thread for as long as it runs, and renews their leases.
 * It is a periodic job that stays until its threads have ended, so an idle app has no workers, and
 * none is left when the modules' `stop` hooks run.
 */
#include "queue.sql.h"
#include "state.h"

#include <string.h>
#include <time.h>

static void await_change(sf_queue *queue)
{
    const struct timespec due = { .tv_sec = (time_t)(queue->next_tick / 1000),
                                  .tv_nsec = (long)(queue->next_tick % 1000) * 1000000 };
    pthread_mutex_lock(&queue->lock);
    for (int late = 0; !late && !queue->woken;)
        late = pthread_cond_timedwait(&queue->changed, &queue->lock, &due);
    queue->woken = false;
    pthread_mutex_unlock(&queue->lock);
}

static void *work(void *data)
{
    sf_queue_claim *claim = data;
    sf_queue_perform(claim);
    claim->done = true;
    sf_queue_signal(claim->queue);
    return NULL;
}

static void release(sf_queue_claim *claim)
{
    if (claim->pause_others)
        claim->kind->paused_until = sf_time_monotonic() + claim->kind->first_retry_ms;
    sf_arena_free(claim->arena);
}

static void join_finished(sf_queue *queue)
{
    for (sf_queue_claim **at = &queue->claims, *claim; (claim = *at);) {
        if (!claim->done) {
            at = &claim->next;
            continue;
        }
        pthread_join(claim->thread, NULL);
        *at = claim->next;
        claim->kind->pool->running--;
        release(claim);
    }
}

static void renew_leases(const sf_task *task, const sf_queue *queue)
{
    for (sf_queue_claim *claim = queue->claims; claim; claim = claim->next) {
        int64_t now = sf_app_now(task->app);
        if (now >= claim->renewed_at && now - claim->renewed_at < queue->lease_ms / 3)
            continue;
        const sf_rows *row = sf_db_query(task->db, SQL_RENEW, claim->attempt.id, claim->number,
                                         now + queue->lease_ms);
        if (sf_rows_status(row) == SF_OK) {
            claim->renewed_at = now;
            claim->lost = !sf_rows_changed(row);
        }
    }
}

typedef struct turn {
    sf_queue *queue;
    sf_queue_claim *taken;
    bool again;
} turn;

/* Each turn is a task of its own, so neither memory nor a failure of the database stays behind. */
static sf_status take_turn(const sf_task *task, void *data, sf_error *error)
{
    turn *this = data;
    renew_leases(task, this->queue);
    if (!sf_app_stopping(task->app)) {
        sf_queue_add_daily(task, this->queue);
        this->taken = sf_queue_take(task, this->queue, &this->again);
    }
    return sf_db_status(task->db, error);
}

static sf_status start_worker(sf_queue_claim *claim, sf_error *error)
{
    int failure = pthread_create(&claim->thread, NULL, work, claim);
    if (failure) {
        sf_fail(error, SF_UNAVAILABLE, "cannot start a thread for job %s: %s",
                claim->kind->job->name, strerror(failure));
        release(claim);
        return SF_UNAVAILABLE;
    }
    claim->next = claim->queue->claims;
    claim->queue->claims = claim;
    claim->kind->pool->running++;
    return SF_OK;
}

static sf_status run_on_workers(sf_queue *queue, sf_error *error)
{
    for (sf_status before = SF_OK, status;; before = status) {
        if (sf_time_monotonic() >= queue->next_tick) {
            queue->next_tick = sf_time_monotonic() + queue->tick_ms;
            queue->ticked_at = sf_app_now(queue->app);
        }
        join_finished(queue);
        turn this = { .queue = queue };
        status = sf_app_run_task(queue->app, SF_QUEUE_DISPATCHER, take_turn, &this, error);
        if (this.taken && (status = start_worker(this.taken, error)) == SF_OK)
            continue;
        if (this.again && status == SF_OK)
            continue;
        if (!queue->claims)
            return status;
        if (status != SF_OK && before == SF_OK)
            sf_app_log(queue->app, SF_LOG_ERROR, "the queue cannot take jobs or renew leases: %s",
                       error->message);
        await_change(queue);
    }
}

/* For the test kit: one job after another, with no real time in the result. */
static sf_status run_in_place(sf_queue *queue, sf_error *error)
{
    for (sf_queue_kind *kind = queue->kinds; kind; kind = kind->next)
        kind->paused_until = 0;
    for (;;) {
        queue->ticked_at = sf_app_now(queue->app);
        turn this = { .queue = queue };
        sf_status status =
            sf_app_run_task(queue->app, SF_QUEUE_DISPATCHER, take_turn, &this, error);
        if (!this.taken && this.again && status == SF_OK)
            continue;
        if (!this.taken)
            return status;
        sf_queue_perform(this.taken);
        release(this.taken);
    }
}

sf_status sf_queue_dispatch(const sf_task *task, sf_error *error)
{
    sf_queue *queue = sf_app_state(task->app, &sf_queue_module);
    return sf_app_serving(task->app) ? run_on_workers(queue, error) : run_in_place(queue, error);
}
