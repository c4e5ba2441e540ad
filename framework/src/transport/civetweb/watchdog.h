/* Total deadlines, which CivetWeb lacks, and the count of workers that have a connection. */
#ifndef SF_TRANSPORT_CIVETWEB_WATCHDOG_H
#define SF_TRANSPORT_CIVETWEB_WATCHDOG_H

#include <civetweb.h>
#include <sf/arena.h>
#include <sf/error.h>

typedef struct sf_watchdog sf_watchdog;

/* What the watchdog knows of one worker. */
typedef struct sf_watch sf_watch;

/* What a worker waits for. Each wait but the first has a deadline, counted from its start. */
typedef enum sf_wait {
    SF_WAIT_NONE,
    SF_WAIT_HEAD,
    SF_WAIT_BODY,
    SF_WAIT_LEFTOVERS, /* the rest of a body that has already been answered */
    SF_WAIT_WRITE
} sf_wait;

/* The arena owns the result, which is NULL on failure. `error` is not filled for lack of memory. */
sf_watchdog *sf_watchdog_new(sf_arena *arena, int workers, int64_t timeout_ms, sf_error *error);

/* Starts the thread that watches the connections to `port`. */
sf_status sf_watchdog_start(sf_watchdog *watchdog, int port, sf_error *error);

/* Refuses new connections, closes idle ones, waits for the rest to end, and ends the thread. */
void sf_watchdog_drain(sf_watchdog *watchdog);

/* Each worker calls this once. */
sf_watch *sf_watchdog_enlist(sf_watchdog *watchdog);

/* A worker calls these when it takes up a connection, and before it closes that. */
void sf_watch_open(sf_watch *watch, const struct mg_connection *connection);
void sf_watch_close(sf_watch *watch);

/* Starts a wait. If it is overdue, the read or write in which the worker is blocked fails. */
void sf_watch_wait(sf_watch *watch, sf_wait wait);

/* Whether a wait on this connection was cut short. */
bool sf_watch_expired(const sf_watch *watch);

/* The connection's descriptor, or -1 if its client has gone. The first call has to search. */
int sf_watch_socket(sf_watch *watch);

/* Whether the server is stopping. */
bool sf_watch_draining(const sf_watch *watch);

/* Whether it has been stopping for a whole timeout, which is all that a long transfer gets. */
bool sf_watch_out_of_time(const sf_watch *watch);

/* Whether the connection may stay open for another request. */
bool sf_watch_may_keep(const sf_watch *watch);

/*
 * Takes one of the places in which a worker may read an answered body for longer than the grace, or
 * returns false. They are an eighth of the workers, since the limits on a client end with its
 * answer.
 */
bool sf_watch_begin_lingering(sf_watch *watch);
void sf_watch_end_lingering(sf_watch *watch);

/* Whether the connection came after the drain had ended, so that no answer could be sent. */
bool sf_watch_too_late(const sf_watch *watch);

#endif
