#include "app/commands.h"

#include <signal.h>
#include <stdio.h>

/* With port 0 the address, and so the default base URL, is only known now. */
static void announce(sf_app *app, const sf_server *server)
{
    const char *listen = app->server.listen;
    const char *url =
        sf_arena_printf(app->arena, "http://%.*s:%d", (int)(strrchr(listen, ':') - listen), listen,
                        sf_server_port(server));
    if (*url && strcmp(strrchr(app->site.base_url, ':'), ":0") == 0)
        app->site.base_url = url;
    printf("Listening on %s\n", url);
    fflush(stdout);
}

sf_status sf_command_serve(const sf_task *task, sf_error *error)
{
    /* Every thread inherits the mask. A signal that reached a worker would drop its connection. */
    sf_app *app = task->app;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);

    SF_TRY(sf_app_start(app, error));
    if (app->production && !app->site.https)
        sf_app_log(app, SF_LOG_WARN,
                   "SF_BASE_URL is not https, so cookies and links in mail are not protected");
    sf_server *server = sf_server_start(&app->server, error);
    if (!server)
        return error->status;

    announce(app, server);
    int received;
    sf_status status = sf_jobs_start(app->jobs, error);
    if (status == SF_OK && sigwait(&stop, &received) == 0)
        sf_app_log(app, SF_LOG_INFO, "finishing the requests in flight, then stopping");
    app->stopping = true;
    sf_server_stop(server);
    return status;
}
