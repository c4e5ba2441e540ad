/*
 * A worker that is blocked on a client is freed by shutting its socket down. CivetWeb does not give
 * the socket out, so it is found among the process's descriptors by its peer. That rests on what
 * CivetWeb does not document: mg_get_request_info has the peer before any request has arrived, and
 * the socket stays open until the connection_close callback has returned. The deadline tests pin
 * both.
 */
#include "transport/civetweb/watchdog.h"

#include "base/clock.h"
#include "loaded/civetweb.h"
#include "transport/endpoint.h"
#include "transport/leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TICK_MS = 50,
    CROWDED_HEAD_MS = 1000, /* while every worker is taken */
    DRAINING_HEAD_MS = 100,
    WAITS = SF_WAIT_WRITE + 1,
    CACHE_LINE = 64
};

struct sf_watch {
    sf_watchdog *watchdog;
    const struct mg_connection *connection; /* under the lock; NULL between connections */
    _Atomic int64_t wait;                   /* its start in ms times WAITS, plus its kind */
    atomic_bool expired;
    bool too_late;
    int socket;             /* -1 until it has been found */
    char apart[CACHE_LINE]; /* so that no two workers write to one cache line */
};

typedef struct overdue {
    const struct mg_request_info *peer;
    int direction; /* for shutdown */
} overdue;

struct sf_watchdog {
    int workers;
    atomic_int port; /* 0 for the moment between listening and sf_watchdog_start */
    int64_t timeout_ms;
    sf_watch *watches;
    overdue *overdue; /* room for every worker */
    DIR *descriptors;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t needed; /* the thread sleeps while there is no connection */
    atomic_int enlisted;
    atomic_int open; /* changes under the lock */
    atomic_int lingering;
    atomic_bool draining;
    int64_t drain_deadline; /* set before `draining` */
    bool drained;           /* under the lock */
};

/* `get` is getsockname or getpeername. 0 unless the descriptor is a socket with that end. */
static int port_at(int descriptor, int (*get)(int, struct sockaddr *, socklen_t *),
                   sf_endpoint *end)
{
    *end = (sf_endpoint){ .size = sizeof end->address };
    return get(descriptor, &end->address.any, &end->size) == 0 ? sf_endpoint_port(end) : 0;
}

/* Steps through the sockets on the server's port. -1 ends the list, and the next call restarts. */
static int next_socket(sf_watchdog *watchdog)
{
    for (struct dirent *entry; (entry = readdir(watchdog->descriptors));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        int port =
            *entry->d_name != '.' ? port_at(descriptor, getsockname, &(sf_endpoint){ 0 }) : 0;
        if (port && (port == watchdog->port || !watchdog->port))
            return descriptor;
    }
    rewinddir(watchdog->descriptors);
    return -1;
}

static bool is_peer(const struct mg_request_info *peer, const sf_endpoint *end)
{
    char host[SF_ENDPOINT_TEXT_SIZE];
    return peer->remote_port == sf_endpoint_port(end) &&
           strcmp(peer->remote_addr, sf_endpoint_host(end, host)) == 0;
}

static void cut_off(sf_watchdog *watchdog, int count)
{
    for (int socket; (socket = next_socket(watchdog)) >= 0;) {
        sf_endpoint peer;
        if (!port_at(socket, getpeername, &peer))
            continue;
        for (const overdue *each = watchdog->overdue; each < watchdog->overdue + count; each++)
            if (is_peer(each->peer, &peer))
                shutdown(socket, each->direction);
    }
}

/* This also wakes CivetWeb's accepting thread, for which mg_stop would wait up to 2 s. */
static void stop_listening(sf_watchdog *watchdog)
{
    for (int socket; (socket = next_socket(watchdog)) >= 0;) {
        int listens = 0;
        getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){ sizeof listens });
        if (listens)
            shutdown(socket, SHUT_RD);
    }
}

static bool is_overdue(const sf_watchdog *watchdog, sf_wait wait, int64_t waited_ms)
{
    if (wait == SF_WAIT_NONE)
        return false;
    if (wait == SF_WAIT_LEFTOVERS && waited_ms >= SF_LEFTOVERS_GRACE_MS)
        return true;
    if (wait == SF_WAIT_HEAD && watchdog->open == watchdog->workers && waited_ms >= CROWDED_HEAD_MS)
        return true;
    if (wait == SF_WAIT_HEAD && watchdog->draining && waited_ms >= DRAINING_HEAD_MS)
        return true;
    return waited_ms >= watchdog->timeout_ms;
}

static void sweep(sf_watchdog *watchdog)
{
    int64_t now = sf_clock_monotonic(NULL);
    int count = 0;

    for (int i = 0; watchdog->open && i < watchdog->workers; i++) {
        sf_watch *watch = &watchdog->watches[i];
        int64_t packed = watch->wait;
        sf_wait wait = (sf_wait)(packed % WAITS);
        if (!watch->connection || !is_overdue(watchdog, wait, now - packed / WAITS))
            continue;
        const struct mg_request_info *peer = mg_get_request_info(watch->connection);
        if (!peer)
            continue;
        watch->expired = true;
        /* Ending only the reading lets a request that has just arrived, or a 408, go through. */
        watchdog->overdue[count++] = (overdue){ peer, wait == SF_WAIT_WRITE ? SHUT_RDWR : SHUT_RD };
    }
    if (count)
        cut_off(watchdog, count);
}

static void *patrol(void *argument)
{
    sf_watchdog *watchdog = argument;
    while (!watchdog->drained) {
        nanosleep(&(struct timespec){ .tv_nsec = TICK_MS * 1000000L }, NULL);
        pthread_mutex_lock(&watchdog->lock);
        sweep(watchdog);
        watchdog->drained = watchdog->draining && !watchdog->open;
        if (!watchdog->open && !watchdog->draining)
            pthread_cond_wait(&watchdog->needed, &watchdog->lock);
        pthread_mutex_unlock(&watchdog->lock);
    }
    return NULL;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

sf_watchdog *sf_watchdog_new(sf_arena *arena, int workers, int64_t timeout_ms, sf_error *error)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) {
        sf_fail(error, SF_FAILED, "Cannot read /proc/self/fd, which deadlines need: %s.",
                strerror(errno));
        return NULL;
    }
    sf_arena_defer(arena, close_folder, descriptors);
    sf_watchdog *watchdog = sf_arena_alloc(arena, sizeof *watchdog);
    if (!watchdog)
        return NULL;
    *watchdog = (sf_watchdog){
        .descriptors = descriptors,
        .workers = workers,
        .timeout_ms = timeout_ms,
        .watches = sf_arena_alloc(arena, (size_t)workers * sizeof(sf_watch)),
        .overdue = sf_arena_alloc(arena, (size_t)workers * sizeof(overdue)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .needed = PTHREAD_COND_INITIALIZER,
    };
    return sf_arena_failed(arena) ? NULL : watchdog;
}

sf_status sf_watchdog_start(sf_watchdog *watchdog, int port, sf_error *error)
{
    watchdog->port = port;
    int failure = pthread_create(&watchdog->thread, NULL, patrol, watchdog);
    return failure ? sf_fail(error, SF_FAILED, "Cannot start a thread: %s.", strerror(failure))
                   : SF_OK;
}

void sf_watchdog_drain(sf_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->drain_deadline = sf_clock_monotonic(NULL) + watchdog->timeout_ms;
    watchdog->draining = true;
    stop_listening(watchdog);
    pthread_cond_signal(&watchdog->needed);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
}

sf_watch *sf_watchdog_enlist(sf_watchdog *watchdog)
{
    sf_watch *watch = &watchdog->watches[watchdog->enlisted++];
    watch->watchdog = watchdog;
    return watch;
}

void sf_watch_open(sf_watch *watch, const struct mg_connection *connection)
{
    sf_watchdog *watchdog = watch->watchdog;
    sf_watch_wait(watch, SF_WAIT_HEAD);
    pthread_mutex_lock(&watchdog->lock);
    watch->connection = connection;
    watch->expired = false;
    watch->socket = -1;
    watch->too_late = watchdog->drained;
    watchdog->open++;
    pthread_cond_signal(&watchdog->needed);
    pthread_mutex_unlock(&watchdog->lock);
}

void sf_watch_close(sf_watch *watch)
{
    pthread_mutex_lock(&watch->watchdog->lock);
    watch->connection = NULL;
    watch->watchdog->open--;
    pthread_mutex_unlock(&watch->watchdog->lock);
}

void sf_watch_wait(sf_watch *watch, sf_wait wait)
{
    int64_t start = wait == SF_WAIT_NONE ? 0 : sf_clock_monotonic(NULL);
    atomic_store_explicit(&watch->wait, start * WAITS + wait, memory_order_relaxed);
}

bool sf_watch_expired(const sf_watch *watch)
{
    return watch->expired;
}

int sf_watch_socket(sf_watch *watch)
{
    sf_watchdog *watchdog = watch->watchdog;
    if (watch->socket >= 0)
        return watch->socket;

    pthread_mutex_lock(&watchdog->lock);
    for (int socket; (socket = next_socket(watchdog)) >= 0;) {
        sf_endpoint peer;
        if (port_at(socket, getpeername, &peer) &&
            is_peer(mg_get_request_info(watch->connection), &peer))
            watch->socket = socket;
    }
    pthread_mutex_unlock(&watchdog->lock);
    return watch->socket;
}

bool sf_watch_draining(const sf_watch *watch)
{
    return watch->watchdog->draining;
}

bool sf_watch_out_of_time(const sf_watch *watch)
{
    return watch->watchdog->draining && sf_clock_monotonic(NULL) >= watch->watchdog->drain_deadline;
}

/* Kept connections hold at most three quarters of the workers. Past that, all take turns. */
bool sf_watch_may_keep(const sf_watch *watch)
{
    const sf_watchdog *watchdog = watch->watchdog;
    return !watch->expired && !watchdog->draining && watchdog->open <= watchdog->workers * 3 / 4;
}

bool sf_watch_begin_lingering(sf_watch *watch)
{
    sf_watchdog *watchdog = watch->watchdog;
    if (watchdog->lingering++ < (watchdog->workers + 7) / 8)
        return true;
    sf_watch_end_lingering(watch);
    return false;
}

void sf_watch_end_lingering(sf_watch *watch)
{
    watch->watchdog->lingering--;
}

bool sf_watch_too_late(const sf_watch *watch)
{
    return watch->too_late;
}
