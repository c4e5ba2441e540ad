/*
 * Connections that wait, and for what. A connection is either parked here, holding no thread, or in
 * the hands of one worker. Only the worker that is polling touches libuv.
 */
#ifndef SF_TRANSPORT_LIBUV_LOOP_H
#define SF_TRANSPORT_LIBUV_LOOP_H

#include "transport/libuv/peers.h"
#include "transport/libuv/workers.h"
#include "transport/server.h"

#include <uv.h>

#define SF_NEVER INT64_MAX

/* What a connection waits for after its turn. */
typedef struct sf_need {
    bool over;     /* nothing: close it */
    int ready_for; /* UV_READABLE, UV_WRITABLE, UV_DISCONNECT or none */
    int64_t deadline;
    int64_t bytes;   /* that it holds meanwhile */
    int64_t charged; /* of those, what the budget has counted already */
} sf_need;

/* Why it gets a turn. With none of these, its deadline has come or the server is stopping. */
enum { SF_TURN_READY = 1, SF_TURN_WOKEN = 2, SF_TURN_DROPPED = 4 };

/* The loop's part of a connection. It is the start of a block from malloc, which the loop frees. */
typedef struct sf_loop_slot {
    struct sf_loop *loop;
    int socket;
    enum { SF_SLOT_PARKED, SF_SLOT_QUEUED, SF_SLOT_RUNNING } state;
    unsigned causes;
    bool again; /* something happened during its turn */
    sf_need need;
    int64_t leaving; /* its part of the loop's */
    int armed;       /* the events that libuv watches */
    int64_t alarm;   /* when its timer rings, which may be before the deadline */
    sf_ring member, turn, change;
    sf_peer_entry entry;
    uv_poll_t poll;
    uv_timer_t timer;
} sf_loop_slot;

typedef struct sf_loop {
    /* The owner sets these. */
    const sf_server_options *options;
    sf_need (*take_turn)(sf_loop_slot *slot, unsigned causes);
    void (*stop_accepting)(struct sf_loop *loop); /* called by the worker that is polling */

    uv_loop_t uv;
    uv_async_t interrupt;
    int watched;          /* an epoll set of the descriptors that slots watch beside their socket */
    uv_poll_t watch_poll; /* of that set */
    sf_workers workers;   /* its lock guards all below, and the slots */
    sf_peers peers;
    int64_t leaving; /* bytes of connections that have been dropped, and have not ended yet */
    sf_ring slots, changes;
    bool accepting;
    _Atomic int64_t stop_deadline; /* SF_NEVER until the server is stopping */
    sf_log_gate complaints;
} sf_loop;

/* Afterwards the owner may add handles of its own to `uv`, and must call sf_loop_close. */
sf_status sf_loop_open(sf_loop *self, sf_error *error);

sf_status sf_loop_start(sf_loop *self, sf_error *error);

/* Gives every connection a turn in which to see `stop_deadline`, and waits until none is left. */
void sf_loop_stop(sf_loop *self);

void sf_loop_close(sf_loop *self);

/*
 * For the worker that is polling. Parks a new connection until it is readable, and drops one if
 * there are too many. If it returns false, the slot and the socket are still the caller's.
 */
bool sf_loop_add(sf_loop *self, sf_loop_slot *slot, const char *peer, int64_t deadline);

/* During the slot's turn: counts it against another client. */
void sf_loop_set_peer(sf_loop_slot *slot, const char *peer);

/* For the worker that is polling: drops a waiting connection, for want of `what`. */
void sf_loop_make_room(sf_loop *self, const char *what);

/* Gives the slot a turn soon. Any thread may call it, until the slot's last turn ends. */
void sf_loop_wake(void *slot);

/*
 * For the worker that has the slot: wakes it once when `descriptor` is readable. Unwatch that
 * before it is closed or the slot ends. Both calls take -1. False if it cannot be watched.
 */
bool sf_loop_watch(sf_loop_slot *slot, int descriptor);
void sf_loop_unwatch(sf_loop_slot *slot, int descriptor);

#endif
