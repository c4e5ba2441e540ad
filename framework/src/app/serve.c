#include "app/commands.h"

#include "app/data_dir.h"
#include "base/log_output.h"
#include "base/reclaim.h"
#include "base/waiting.h"

#include <limits.h>
#include <sf/start.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The spare ones are for the database, the stores, mail, and connections that wait for a worker. */
enum { WANTED_DESCRIPTORS = 65536, SPARE_DESCRIPTORS = 80 };

/* On CivetWeb each connection is a worker's. */
static int *connection_cap(sf_server_options *server)
{
    return server->transport == SF_TRANSPORT_EVENTS ? &server->max_connections : &server->threads;
}

/* Returns the process's limit on descriptors, which it raises if it may. */
static int descriptor_limit(int needed, bool may_raise)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return INT_MAX;
    rlim_t wanted = needed > WANTED_DESCRIPTORS ? (rlim_t)needed : WANTED_DESCRIPTORS;
    struct rlimit raised = files;
    raised.rlim_cur = files.rlim_max < wanted ? files.rlim_max : wanted;
    if (may_raise && raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    return files.rlim_cur < INT_MAX ? (int)files.rlim_cur : INT_MAX;
}

/*
 * A server that has no descriptor left for a connection would spin on accept. Connections get at
 * most three quarters of what is usable, and the files that they send and receive get the rest.
 */
static sf_status fit_descriptors(sf_app *app, bool may_raise, sf_error *error)
{
    bool on_civetweb = app->server.transport == SF_TRANSPORT_CIVETWEB;
    int *count = connection_cap(&app->server);
    int asked = *count, needed = SPARE_DESCRIPTORS + (asked * 4 + 2) / 3;
    int limit = descriptor_limit(needed, may_raise);

    /* Under a limit that leaves little or nothing beside the spare ones, clients get an eighth. */
    int usable = limit - SPARE_DESCRIPTORS > limit / 8 ? limit - SPARE_DESCRIPTORS : limit / 8;
    if (limit < needed && usable * 3 / 4 < asked)
        *count = usable * 3 / 4;
    app->server.budget->limit[SF_FILES] = usable - *count;
    app->server.budget->limit[SF_WORKERS] = on_civetweb ? (*count * 3 + 3) / 4 : 0;
    if (limit >= needed)
        return SF_OK;

    const char *shortage = sf_arena_printf(
        app->arena,
        "%s=%d needs %d file descriptors, but the limit is %d (ulimit -n, or LimitNOFILE in systemd)",
        on_civetweb ? "SF_THREADS" : "SF_MAX_CONNECTIONS", asked, needed, limit);
    if (*count <= 0)
        return sf_fail(error, SF_FAILED, "%s", shortage);
    sf_app_log(app, SF_LOG_WARN, "%s, so there are %d %s", shortage, *count,
               on_civetweb ? "workers" : "connections at most");
    return SF_OK;
}

static void announce(sf_app *app, const char *url)
{
    sf_log_output_flush();
    if (!sf_log_output_ready(STDOUT_FILENO)) {
        sf_app_log(app, SF_LOG_WARN, "listening on %s, but nothing reads standard output", url);
        return;
    }
    for (size_t i = 1; url; url = sf_server_place(app->listening, i++, app->arena))
        printf("Listening on %s\n", url);
    fflush(stdout);
}

/* All that `serve` and sf_start share. Call stop_serving after a failure too. */
static sf_status start_serving(sf_app *app, bool owns_process, sf_error *error)
{
    SF_TRY(fit_descriptors(app, owns_process, error));
    SF_TRY(sf_app_start(app, error));
    if (app->production && !app->site.https)
        sf_app_log(app, SF_LOG_WARN,
                   "SF_BASE_URL is not https, so cookies and links in mail are not protected");
    app->server.clients = app->site.client_rules;
    app->listening = sf_server_start(&app->server, error);
    if (!app->listening)
        return error->status;
    /* An app on a full disk still starts. */
    if (sf_data_dir_note_database(app, sf_data_dir_database_is_named(app), error) != SF_OK)
        sf_app_log(app, SF_LOG_WARN, "%s", error->message);

    /* With port 0 the address, and so the default base URL, is only known now. */
    const char *url = sf_server_place(app->listening, 0, app->arena);
    if (*url && strcmp(strrchr(app->site.base_url, ':'), ":0") == 0)
        app->site.base_url = url;
    if (owns_process)
        announce(app, url);
    return sf_jobs_start(app->jobs, error);
}

static void stop_serving(sf_app *app)
{
    app->stopping = true;
    if (app->listening)
        sf_server_stop(app->listening);
    app->listening = NULL;
}

sf_app *sf_start(const sf_app_options *options, sf_error *error)
{
    sf_error unread;
    error = error ? error : &unread;

    sigset_t before;
    sf_block_signals(&before);
    sf_app *app = sf_app_new(options, error);
    if (app && start_serving(app, false, error) != SF_OK) {
        sf_stop(app);
        app = NULL;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return app;
}

void sf_stop(sf_app *app)
{
    if (app)
        stop_serving(app);
    sf_app_free(app);
}

/* What SIGHUP does. */
static void reload(sf_app *app, sf_server *server)
{
    sf_error error;
    if (!app->server.tls_cert)
        sf_app_log(app, SF_LOG_INFO, "SIGHUP has nothing to reload; restart to change a setting");
    else if (sf_server_reload(server, &error) == SF_OK)
        sf_app_log(app, SF_LOG_INFO, "reloaded the certificate in %s", app->server.tls_cert);
    else
        sf_app_log(app, SF_LOG_ERROR, "%s The certificate before stays in use.", error.message);
}

static void serve_until_stopped(sf_app *app, sf_server *server, const sigset_t *signals)
{
    for (int received; sigwait(signals, &received) == 0 && received == SIGHUP;)
        reload(app, server);
    sf_app_log(app, SF_LOG_INFO, "finishing the requests in flight, then stopping");
}

sf_status sf_command_serve(const sf_task *task, sf_error *error)
{
    /* Every thread inherits the mask. A signal that reached a worker would drop its connection. */
    sf_app *app = task->app;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    sf_reclaim_eagerly();
    app->memory.owns_process = true;
    SF_TRY(sf_log_output_start(app->site.logger.json, error));
    sf_status status = start_serving(app, true, error);
    if (status == SF_OK)
        serve_until_stopped(app, app->listening, &signals);
    stop_serving(app);
    return status;
}
