#include "app/commands.h"

#include "base/arena.h"
#include "base/log_output.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The spare ones are for the database, the stores, mail, and connections that wait for a worker. */
enum { WANTED_DESCRIPTORS = 65536, SPARE_DESCRIPTORS = 80 };

/* A server that has no descriptor left for a connection would spin on accept. */
static sf_status fit_descriptors(sf_app *app, sf_error *error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return SF_OK;
    struct rlimit raised = files;
    raised.rlim_cur = files.rlim_max < WANTED_DESCRIPTORS ? files.rlim_max : WANTED_DESCRIPTORS;
    if (raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;

    int needed = app->server.threads + SPARE_DESCRIPTORS;
    if (files.rlim_cur >= (rlim_t)needed)
        return SF_OK;
    const char *shortage = sf_arena_printf(
        app->arena,
        "SF_THREADS=%d needs %d file descriptors, but the limit is %d (ulimit -n, or LimitNOFILE in systemd)",
        app->server.threads, needed, (int)files.rlim_cur);
    if (files.rlim_cur <= SPARE_DESCRIPTORS)
        return sf_fail(error, SF_FAILED, "%s", shortage);
    app->server.threads = (int)files.rlim_cur - SPARE_DESCRIPTORS;
    sf_app_log(app, SF_LOG_WARN, "%s, so there are %d workers", shortage, app->server.threads);
    return SF_OK;
}

/* With port 0 the address, and so the default base URL, is only known now. */
static void announce(sf_app *app, const sf_server *server)
{
    const char *listen = app->server.listen;
    const char *url =
        sf_arena_printf(app->arena, "http://%.*s:%d", (int)(strrchr(listen, ':') - listen), listen,
                        sf_server_port(server));
    if (*url && strcmp(strrchr(app->site.base_url, ':'), ":0") == 0)
        app->site.base_url = url;

    sf_log_output_flush();
    if (sf_log_output_ready(STDOUT_FILENO)) {
        printf("Listening on %s\n", url);
        fflush(stdout);
    } else {
        sf_app_log(app, SF_LOG_WARN, "listening on %s, but nothing reads standard output", url);
    }
}

/* What SIGHUP does. */
static void reload(sf_app *app)
{
    sf_app_log(app, SF_LOG_INFO, "SIGHUP has nothing to reload; restart to change a setting");
}

static void serve_until_stopped(sf_app *app, const sigset_t *signals)
{
    for (int received; sigwait(signals, &received) == 0 && received == SIGHUP;)
        reload(app);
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

    sf_memory_keep_little();
    SF_TRY(sf_log_output_start(app->site.logger.json, error));
    SF_TRY(fit_descriptors(app, error));
    SF_TRY(sf_app_start(app, error));
    if (app->production && !app->site.https)
        sf_app_log(app, SF_LOG_WARN,
                   "SF_BASE_URL is not https, so cookies and links in mail are not protected");
    sf_server *server = sf_server_start(&app->server, error);
    if (!server)
        return error->status;

    announce(app, server);
    sf_status status = sf_jobs_start(app->jobs, error);
    if (status == SF_OK)
        serve_until_stopped(app, &signals);
    app->stopping = true;
    sf_server_stop(server);
    return status;
}
