#include "support/server.h"

#include "support/postgresql.h"
#include "support/support.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool on_events(void)
{
    const char *transport = getenv("TEST_TRANSPORT");
    return !SF_BUILT_CIVETWEB || (transport && strcmp(transport, "events") == 0);
}

static const char *fresh_data_dir(void)
{
    return scratch_printf("%s/data", scratch_folder());
}

static const char *const *with_defaults(const char *const *settings, const char *data_dir)
{
    return scratch_join(settings, SF_NAMES(scratch_printf("SF_DATA_DIR=%s", data_dir),
                                           "SF_LISTEN=127.0.0.1:0",
                                           on_events() ? "SF_TRANSPORT=events" : "SF_TRANSPORT="));
}

test_server *server_launch(const char *data_dir, const char *const *settings,
                           const char *const *argv)
{
    test_server *server = scratch_defer(free, calloc(1, sizeof *server));
    server->data_dir = data_dir ? data_dir : fresh_data_dir();
    server->settings = with_defaults(settings, server->data_dir);
    server->process = process_start(argv ? argv : SF_NAMES(SAMPLE_APP), server->settings, NULL);
    return server;
}

void server_await(test_server *server)
{
    const char *url = strstr(process_await(server->process, "Listening on http"), "://");
    server->port = (int)strtol(strchr(url + 1, ':') + 1, NULL, 10);
    server->url =
        scratch_printf("%s://127.0.0.1:%d", url[-1] == 's' ? "https" : "http", server->port);
}

test_server *server_start(const char *data_dir, const char *const *settings)
{
    test_server *server = server_launch(data_dir, settings, NULL);
    server_await(server);
    return server;
}

void server_stop(test_server *server)
{
    process_stop(server->process, SIGTERM);
    assert_exit(server->process, 0);
}

const char *server_log(const test_server *server)
{
    return process_errors(server->process);
}

test_process *server_command(const test_server *server, const char *const *arguments,
                             const char *input)
{
    return process_run(scratch_join(SF_NAMES(SAMPLE_APP), arguments), server->settings, input);
}

test_process *app_command(const char *const *arguments, const char *const *settings,
                          const char *input)
{
    const test_server none = { .settings = with_defaults(settings, fresh_data_dir()) };
    return server_command(&none, arguments, input);
}

void server_add_user(const test_server *server, const char *email, const char *password)
{
    const char *line = scratch_printf("%s\n", password);
    assert_exit(server_command(server, SF_NAMES("user", "add", email), line), 0);
}

const char *server_sign_in(const test_server *server, const char *email, const char *password)
{
    json_t *fields = json_pack("{s:s, s:s}", "email", email, "password", password);
    const char *body = scratch_defer(free, json_dumps(fields, 0));
    json_decref(fields);

    const sf_test_response *response = http_post(server->port, "/api/login", NULL, "%s", body);
    sf_assert_status(response, 200);
    assert_non_null(sf_test_json(response, "token"));
    return scratch_printf("Authorization: Bearer %s", sf_test_json(response, "token"));
}

const char *server_take_mail(const test_server *server)
{
    const char *pattern = scratch_printf("%s/mail/*.eml", server->data_dir);
    glob_t found;
    for (int waited = 0; glob(pattern, 0, NULL, &found) != 0; globfree(&found))
        if (!keep_waiting(&waited))
            fail_msg("No mail came. The log:\n%s", server_log(server));

    const char *mail = scratch_read(found.gl_pathv[0]);
    unlink(found.gl_pathv[0]);
    globfree(&found);
    return mail;
}

test_server *server_start_with_ada(const char *const *settings)
{
    test_server *server = server_start(NULL, with_test_database(settings));
    server_add_user(server, ADA, PASSWORD);
    return server;
}

long server_metric(const test_server *server, const char *name)
{
    const sf_test_response *page =
        http_get(server->port, "/metrics", SF_NAMES("Authorization: Bearer metrics"));
    const char *start = scratch_printf("\n%s ", name);
    sf_assert_contains(page, start);
    return strtol(strstr(page->body, start) + strlen(start), NULL, 10);
}

const char *token_in(const char *mail)
{
    assert_has(mail ? mail : "no mail", "?token=");
    return scratch_printf("%.43s", mail ? strstr(mail, "?token=") + strlen("?token=") : "");
}
