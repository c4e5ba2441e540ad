#include "transport/libuv/loop.h"

#include "base/clock.h"
#include "base/span.h"
#include "loaded/uv.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

static void lock(sf_loop *self)
{
    pthread_mutex_lock(&self->workers.lock);
}

static void unlock(sf_loop *self)
{
    pthread_mutex_unlock(&self->workers.lock);
}

static void interrupt_poll(sf_loop *self)
{
    if (self->workers.polling)
        uv_async_send(&self->interrupt);
}

static void give_turn(sf_loop_slot *slot, unsigned causes)
{
    slot->causes |= causes;
    slot->again |= slot->state == SF_SLOT_RUNNING;
    if (slot->state != SF_SLOT_PARKED || slot->need.over)
        return;
    slot->state = SF_SLOT_QUEUED;
    sf_peers_stop_waiting(&slot->entry);
    sf_workers_queue(&slot->loop->workers, &slot->turn);
}

void sf_loop_wake(void *slot)
{
    sf_loop *self = ((sf_loop_slot *)slot)->loop;
    lock(self);
    give_turn(slot, SF_TURN_WOKEN);
    interrupt_poll(self);
    unlock(self);
}

/* Unlike libuv, an epoll set may be changed by any thread. */
bool sf_loop_watch(sf_loop_slot *slot, int descriptor)
{
    struct epoll_event event = { .events = EPOLLIN | EPOLLONESHOT, .data.ptr = slot };
    return descriptor < 0 || epoll_ctl(slot->loop->watched, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

void sf_loop_unwatch(sf_loop_slot *slot, int descriptor)
{
    if (descriptor >= 0)
        epoll_ctl(slot->loop->watched, EPOLL_CTL_DEL, descriptor, NULL);
}

/* A slot that has just been unwatched is still there, since only the polling worker frees one. */
static void on_watched(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    sf_loop *self = SF_OWNER(poll, sf_loop, watch_poll);
    struct epoll_event ready[64];
    int count = epoll_wait(self->watched, ready, SF_COUNT(ready), 0);
    lock(self);
    for (int i = 0; i < count; i++)
        give_turn(ready[i].data.ptr, SF_TURN_WOKEN);
    unlock(self);
}

static void publish_totals(sf_loop *self)
{
    sf_server_tally *tally = self->options->tally;
    const int64_t *total = self->peers.total;
    atomic_store_explicit(&tally->open, total[SF_CONNECTIONS], memory_order_relaxed);
    atomic_store_explicit(&tally->buffered, total[SF_BYTES], memory_order_relaxed);
    atomic_store_explicit(&tally->workers, self->workers.started, memory_order_relaxed);
}

static bool drop_one(sf_loop *self, sf_peer_count counted, const char *what)
{
    sf_peer_entry *entry = sf_peers_choose(&self->peers, counted);
    if (!entry)
        return false;
    sf_loop_slot *slot = SF_OWNER(entry, sf_loop_slot, entry);
    self->leaving += slot->leaving = entry->bytes;
    give_turn(slot, SF_TURN_DROPPED);
    sf_peers_remove(&self->peers, entry);
    interrupt_poll(self);
    self->options->tally->dropped++;

    /* The gate passes a few lines for each of its seconds, which here last a minute. */
    if (sf_log_gate_pass(&self->complaints, sf_clock_monotonic(NULL) / 60, &(int64_t){ 0 }))
        sf_logger_printf(self->options->logger, SF_LOG_WARN,
                         "out of %s, so the client that holds the most lost a connection", what);
    return true;
}

void sf_loop_make_room(sf_loop *self, const char *what)
{
    lock(self);
    drop_one(self, SF_CONNECTIONS, what);
    unlock(self);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)events;
    sf_loop_slot *slot = SF_OWNER(poll, sf_loop_slot, poll);
    lock(slot->loop);
    /* The socket would be reported over and over until its worker is done. */
    if (status < 0 || slot->state == SF_SLOT_RUNNING) {
        uv_poll_stop(poll);
        slot->armed = 0;
    }
    if (slot->state != SF_SLOT_RUNNING)
        give_turn(slot, SF_TURN_READY);
    unlock(slot->loop);
}

static void on_alarm(uv_timer_t *timer);

/* A deadline that moves later leaves the timer alone, so that most turns change nothing here. */
static void arm(sf_loop_slot *slot)
{
    const sf_need *need = &slot->need;
    if (slot->armed != need->ready_for)
        uv_poll_start(&slot->poll, slot->armed = need->ready_for, on_ready);
    if (need->deadline < slot->alarm) {
        int64_t left = need->deadline - sf_clock_monotonic(NULL);
        slot->alarm = need->deadline;
        uv_timer_start(&slot->timer, on_alarm, left > 0 ? (uint64_t)left : 0, 0);
    }
}

static void on_alarm(uv_timer_t *timer)
{
    sf_loop_slot *slot = SF_OWNER(timer, sf_loop_slot, timer);
    lock(slot->loop);
    slot->alarm = SF_NEVER;
    if (slot->state == SF_SLOT_PARKED && !slot->need.over) {
        if (sf_clock_monotonic(NULL) >= slot->need.deadline)
            give_turn(slot, 0);
        else
            arm(slot);
        uv_stop(timer->loop); /* libuv may be about to block */
    }
    unlock(slot->loop);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(SF_OWNER(timer, sf_loop_slot, timer));
}

static void on_poll_closed(uv_handle_t *poll)
{
    uv_close((uv_handle_t *)&SF_OWNER(poll, sf_loop_slot, poll)->timer, on_timer_closed);
}

static void discard(sf_loop_slot *slot)
{
    sf_ring_remove(&slot->member);
    uv_timer_stop(&slot->timer);
    uv_close((uv_handle_t *)&slot->poll, on_poll_closed);
    close(slot->socket);
}

static void begin_to_stop(sf_loop *self)
{
    self->accepting = false;
    unlock(self);
    self->stop_accepting(self);
    lock(self);
    for (sf_ring *each = self->slots.next; each != &self->slots; each = each->next)
        give_turn(SF_OWNER(each, sf_loop_slot, member), 0);
}

static void poll_once(sf_workers *workers, bool may_block)
{
    sf_loop *self = SF_OWNER(workers, sf_loop, workers);
    if (self->accepting && self->stop_deadline != SF_NEVER)
        begin_to_stop(self);
    while (!sf_ring_is_empty(&self->changes)) {
        sf_loop_slot *slot = SF_OWNER(sf_ring_remove(self->changes.next), sf_loop_slot, change);
        if (slot->need.over)
            discard(slot);
        else if (slot->state == SF_SLOT_PARKED)
            arm(slot);
    }
    publish_totals(self);
    if (!self->accepting && sf_ring_is_empty(&self->slots)) {
        sf_workers_dismiss(workers);
        return;
    }
    uv_run_mode mode = may_block && !workers->queued ? UV_RUN_ONCE : UV_RUN_NOWAIT;
    unlock(self);
    uv_run(&self->uv, mode);
    lock(self);
}

static void park(sf_loop *self, sf_loop_slot *slot, sf_need need)
{
    sf_budget *budget = self->options->budget;
    sf_budget_add(budget, need.bytes - need.charged - (slot->need.bytes - slot->need.charged));
    self->leaving -= slot->leaving;
    slot->leaving = 0;
    slot->state = SF_SLOT_PARKED;
    slot->need = need;
    if (need.over)
        sf_peers_remove(&self->peers, &slot->entry);
    else
        sf_peers_start_waiting(&self->peers, &slot->entry, need.bytes);

    if (slot->again && !need.over) {
        give_turn(slot, 0);
    } else if (need.over || need.ready_for != slot->armed || need.deadline < slot->alarm) {
        sf_ring_append(&self->changes, sf_ring_remove(&slot->change));
        interrupt_poll(self);
    }
    while (need.bytes && sf_budget_wants_room(budget, self->peers.total[SF_BYTES], self->leaving) &&
           drop_one(self, SF_BYTES, "buffer space (SF_MAX_BUFFERED_MB)"))
        continue;
}

static void run_slot(sf_workers *workers, sf_ring *turn)
{
    sf_loop *self = SF_OWNER(workers, sf_loop, workers);
    sf_loop_slot *slot = SF_OWNER(turn, sf_loop_slot, turn);
    unsigned causes = slot->causes;
    slot->state = SF_SLOT_RUNNING;
    slot->causes = 0;
    slot->again = false;
    unlock(self);
    sf_need need = self->take_turn(slot, causes);
    lock(self);
    park(self, slot, need);
}

bool sf_loop_add(sf_loop *self, sf_loop_slot *slot, const char *peer, int64_t deadline)
{
    lock(self);
    bool added = sf_peers_add(&self->peers, &slot->entry, peer) &&
                 uv_poll_init(&self->uv, &slot->poll, slot->socket) == 0;
    if (added) {
        slot->loop = self;
        slot->need = (sf_need){ .ready_for = UV_READABLE, .deadline = deadline };
        slot->alarm = SF_NEVER;
        sf_ring_init(&slot->change);
        sf_ring_append(&self->slots, &slot->member);
        sf_peers_start_waiting(&self->peers, &slot->entry, 0);
        uv_timer_init(&self->uv, &slot->timer);
        arm(slot);
        self->options->tally->accepted++;
        if (self->peers.total[SF_CONNECTIONS] > self->options->max_connections)
            drop_one(self, SF_CONNECTIONS, "connections (SF_MAX_CONNECTIONS)");
    } else {
        sf_peers_remove(&self->peers, &slot->entry);
    }
    unlock(self);
    return added;
}

void sf_loop_set_peer(sf_loop_slot *slot, const char *peer)
{
    lock(slot->loop);
    sf_peers_move(&slot->loop->peers, &slot->entry, peer);
    unlock(slot->loop);
}

/* Returns 0, or libuv's code for the failure, after which it has closed what it opened. */
static int open_handles(sf_loop *self)
{
    int failure = uv_async_init(&self->uv, &self->interrupt, NULL);
    if (failure)
        return failure;
    self->watched = epoll_create1(EPOLL_CLOEXEC);
    failure = self->watched < 0 ? uv_translate_sys_error(errno)
                                : uv_poll_init(&self->uv, &self->watch_poll, self->watched);
    if (!failure) {
        uv_poll_start(&self->watch_poll, UV_READABLE, on_watched);
        return 0;
    }
    if (self->watched >= 0)
        close(self->watched);
    uv_close((uv_handle_t *)&self->interrupt, NULL);
    uv_run(&self->uv, UV_RUN_DEFAULT);
    return failure;
}

sf_status sf_loop_open(sf_loop *self, sf_error *error)
{
    self->stop_deadline = SF_NEVER;
    self->accepting = true;
    sf_ring_init(&self->slots);
    sf_ring_init(&self->changes);
    sf_ring_init(&self->peers.all);
    self->peers.ipv6_bits = sf_client_rules_ipv6_bits(self->options->clients);
    int failure = uv_loop_init(&self->uv);
    if (!failure && (failure = open_handles(self)))
        uv_loop_close(&self->uv);
    return failure
               ? sf_fail(error, SF_FAILED, "Cannot make an event loop: %s.", uv_strerror(failure))
               : SF_OK;
}

sf_status sf_loop_start(sf_loop *self, sf_error *error)
{
    self->workers.poll = poll_once;
    self->workers.run = run_slot;
    self->workers.most = self->options->threads;
    self->workers.logger = self->options->logger;
    return sf_workers_start(&self->workers, error);
}

void sf_loop_stop(sf_loop *self)
{
    lock(self);
    self->stop_deadline = sf_clock_monotonic(NULL) + self->options->timeout_ms;
    interrupt_poll(self);
    unlock(self);
    sf_workers_join(&self->workers);
}

void sf_loop_close(sf_loop *self)
{
    if (self->accepting)
        self->stop_accepting(self);
    uv_close((uv_handle_t *)&self->interrupt, NULL);
    uv_close((uv_handle_t *)&self->watch_poll, NULL);
    uv_run(&self->uv, UV_RUN_DEFAULT);
    uv_loop_close(&self->uv);
    close(self->watched);
}
