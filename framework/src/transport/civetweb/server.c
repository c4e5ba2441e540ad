/*
 * CivetWeb is only a transport: one callback answers everything, with no document root. Its
 * routing, form, cookie and header helpers go unused, since each misreads some input. transfer.c
 * adds the checks of headers that it lacks, and watchdog.c the deadlines.
 */
#include "transport/transport.h"

#include "base/crash.h"
#include "base/span.h"
#include "base/status.h"
#include "base/waiting.h"
#include "loaded/civetweb.h"
#include "transport/civetweb/standby.h"
#include "transport/civetweb/transfer.h"
#include "transport/civetweb/watchdog.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { WORKER_THREAD = 1, WARM_MS = 2000 };

typedef struct civetweb_server {
    sf_server base;
    sf_arena *arena;
    sf_watchdog *watchdog;
    sf_standby standby;
    struct mg_context *civetweb;
    atomic_int begun; /* how many of its threads have reached on_thread */
} civetweb_server;

/* CivetWeb tells only its log why it cannot start. The starting thread keeps the first line. */
static _Thread_local sf_error *start_failure;

static civetweb_server *server_of(const struct mg_connection *connection)
{
    return mg_get_user_data(mg_get_context(connection));
}

static void *on_thread(const struct mg_context *civetweb, int type)
{
    civetweb_server *server = mg_get_user_data(civetweb);
    server->begun++;
    if (type != WORKER_THREAD)
        return NULL;
    sf_standby_wait(&server->standby, true);
    sf_crash_report_add_thread();
    return sf_watchdog_enlist(server->watchdog);
}

static int on_open(const struct mg_connection *connection, void **data)
{
    (void)data;
    sf_standby_replace(&server_of(connection)->standby);
    sf_watch_open(mg_get_thread_pointer(connection), connection);
    return 0;
}

static void on_close(const struct mg_connection *connection)
{
    sf_watch_close(mg_get_thread_pointer(connection));
}

static void on_closed(const struct mg_connection *connection)
{
    sf_standby_wait(&server_of(connection)->standby, false);
}

static int on_request(struct mg_connection *connection)
{
    sf_transfer_serve(&server_of(connection)->base.options, connection);
    return 1;
}

static int on_bad_request(struct mg_connection *connection, int status, const char *message)
{
    (void)message;
    sf_transfer_refuse(&server_of(connection)->base.options, connection, status);
    return 0;
}

static int on_log(const struct mg_connection *connection, const char *message)
{
    if (!start_failure)
        sf_logger_printf(server_of(connection)->base.options.logger, SF_LOG_WARN, "CivetWeb: %s",
                         message);
    else if (!start_failure->status)
        sf_fail(start_failure, SF_FAILED, "%s", message);
    return 1;
}

static struct mg_context *start_civetweb(civetweb_server *server)
{
    static const struct mg_callbacks callbacks = {
        .init_thread = on_thread,
        .init_connection = on_open,
        .connection_close = on_close,
        .connection_closed = on_closed,
        .begin_request = on_request,
        .http_error = on_bad_request,
        .log_message = on_log,
    };
    /* The watchdog keeps the deadlines, so CivetWeb's own timeouts must come later. */
    int64_t later = server->base.options.timeout_ms + 5000;
    char threads[16], timeout[16], backlog[16], head[16];
    snprintf(threads, sizeof threads, "%d", server->base.options.threads);
    snprintf(timeout, sizeof timeout, "%d", later < INT_MAX / 2 ? (int)later : INT_MAX / 2);
    snprintf(backlog, sizeof backlog, "%d", SOMAXCONN);
    snprintf(head, sizeof head, "%d", SF_CIVETWEB_BUFFER);

    /* clang-format off */
    const char *settings[] = {
        "listening_ports", server->base.options.listen,
        "listen_backlog", backlog,
        "num_threads", threads,
        "max_request_size", head,
        "request_timeout_ms", timeout,
        "keep_alive_timeout_ms", timeout,
        "enable_keep_alive", "yes",
        "tcp_nodelay", "1",
        "decode_url", "no",
        "enable_auth_domain_check", "no",
        NULL,
    };
    /* clang-format on */
    return mg_start(&callbacks, server, settings);
}

static sf_status start_threads(civetweb_server *server, sf_error *error)
{
    sf_error failure = { .message = "CivetWeb did not start" };
    start_failure = &failure;
    server->civetweb = start_civetweb(server);
    start_failure = NULL;

    /* It also complains, and yet runs, when the system allows fewer threads than were asked for. */
    if (server->civetweb && failure.status)
        return sf_fail(error, SF_FAILED, "Cannot start %d workers (SF_THREADS): %s.",
                       server->base.options.threads, failure.message);
    if (!server->civetweb) {
        const char *bracket = strrchr(failure.message, '(');
        const char *cause = bracket ? bracket + 1 : failure.message;
        return sf_fail(error, SF_FAILED, "Cannot listen on %s (SF_LISTEN): %.*s.",
                       server->base.options.listen, (int)strcspn(cause, ")"), cause);
    }
    struct mg_server_port bound;
    mg_get_server_ports(server->civetweb, 1, &bound);
    server->base.endpoints.items->address.v4.sin_port = htons((uint16_t)bound.port);
    return sf_watchdog_start(server->watchdog, bound.port, error);
}

static void stop_threads(civetweb_server *server)
{
    sf_standby_dismiss(&server->standby);
    mg_stop(server->civetweb);
    server->civetweb = NULL;
}

/* A signal that is handled on a worker would drop its connection, so threads inherit a mask. */
static sf_status start_masked(civetweb_server *server, sf_error *error)
{
    sigset_t before;
    sf_block_signals(&before);
    struct sigaction on_pipe;
    sigaction(SIGPIPE, NULL, &on_pipe);
    sf_status status = start_threads(server, error);

    /*
     * Each of CivetWeb's threads, the workers and one that accepts, begins by having the whole
     * process ignore SIGPIPE. The mask makes that needless, so the program gets its own action
     * back.
     */
    if (status != SF_OK)
        stop_threads(server);
    while (status == SF_OK && on_pipe.sa_handler != SIG_IGN &&
           server->begun <= server->base.options.threads)
        nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
    sigaction(SIGPIPE, &on_pipe, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static void release(civetweb_server *server)
{
    stop_threads(server);
    mg_exit_library();
    sf_arena_free(server->arena);
}

static sf_status start(sf_server *base, sf_error *error)
{
    civetweb_server *server = (civetweb_server *)base;
    const sf_server_options *options = &base->options;
    sf_arena *arena = server->arena = sf_arena_new();
    if (arena)
        server->watchdog = sf_watchdog_new(arena, options->threads, options->timeout_ms, error);
    if (!server->watchdog) {
        sf_status status = !arena || sf_arena_failed(arena) ? sf_no_memory(error) : SF_FAILED;
        sf_arena_free(arena);
        return status;
    }

    server->standby = (sf_standby){ .warm_ms = WARM_MS, .lock = PTHREAD_MUTEX_INITIALIZER };
    mg_init_library(0);
    sf_status status = start_masked(server, error);
    if (status != SF_OK)
        release(server);
    return status;
}

static void stop(sf_server *base)
{
    civetweb_server *server = (civetweb_server *)base;
    sf_watchdog_drain(server->watchdog);
    release(server);
}

const sf_transport sf_civetweb_transport = { sizeof(civetweb_server), start, NULL, stop };
