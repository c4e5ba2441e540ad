/* The real sf-app binary. Talk to it through support/http.h, on its `port`. */
#ifndef SUPPORT_SERVER_H
#define SUPPORT_SERVER_H

#include "support/http.h"
#include "support/process.h"

#define SAMPLE_APP BUILD_DIR "/sf-app"

/* Whether servers use the event transport, as TEST_TRANSPORT=events asks, or else CivetWeb. */
bool on_events(void);

typedef struct test_server {
    int port;
    const char *url; /* "http://127.0.0.1:PORT" */
    const char *data_dir;
    const char *const *settings;
    test_process *process; /* for signals: kill(server->process->pid, SIGSTOP) */
} test_server;

/*
 * Starts the app on a free port and waits until it listens. `data_dir` is NULL for a fresh one, or
 * another server's. `settings` are SF_NAMES of "NAME=value", or NULL, and are copied.
 */
test_server *server_start(const char *data_dir, const char *const *settings);

/* The same in two steps, so that several can start at once. `argv` is NULL for the plain app. */
test_server *server_launch(const char *data_dir, const char *const *settings,
                           const char *const *argv);
void server_await(test_server *server);

/* Sends SIGTERM. Fails the test unless the app exits with 0, so a sanitizer's report does too. */
void server_stop(test_server *server);

/* Its log so far. To wait for a line, use process_await. */
const char *server_log(const test_server *server);

/* Runs sf-app with `arguments` (SF_NAMES) and the server's settings and folder, to its end. */
test_process *server_command(const test_server *server, const char *const *arguments,
                             const char *input);

/* The same with no server: in a fresh data folder, unless `settings` name one. */
test_process *app_command(const char *const *arguments, const char *const *settings,
                          const char *input);

/* Runs `user add`, which must succeed. */
void server_add_user(const test_server *server, const char *email, const char *password);

/* Signs in, which must succeed, and returns the header "Authorization: Bearer ...". */
const char *server_sign_in(const test_server *server, const char *email, const char *password);

/* Starts it on the database under test, with the account ADA. */
test_server *server_start_with_ada(const char *const *settings);

/* The value of an unlabelled metric. The server needs SF_METRICS_TOKEN=metrics. */
long server_metric(const test_server *server, const char *name);

/* The token of the link in a mail. */
const char *token_in(const char *mail);

/* Waits for a dropped mail, then takes the oldest out of the folder and returns its text. */
const char *server_take_mail(const test_server *server);

#endif
