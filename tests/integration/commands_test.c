#include "support/support.h"

#include <sys/stat.h>

static const char *output_of(const char *const *arguments, const char *const *settings)
{
    test_process *command = app_command(arguments, settings, NULL);
    assert_exit(command, 0);
    return process_output(command);
}

static void assert_one_line(test_process *command, const char *part)
{
    assert_exit(command, 1);
    const char *errors = process_errors(command);
    assert_has(errors, part);
    assert_int_equal(count_of(errors, "\n"), 1);
}

static void help_version_and_wrong_usage(void **state)
{
    assert_has(output_of(SF_NAMES("--help"), SF_NAMES("SF_THREADS=bad")),
               "user add EMAIL [--feature NAME]...");
    assert_has(output_of(SF_NAMES("--version"), NULL), SF_VERSION);
    assert_exit(app_command(SF_NAMES("user", "fly"), NULL, NULL), 2);
    assert_exit(app_command(SF_NAMES("backup"), NULL, NULL), 2);
}

static void help_after_a_command_tells_of_that_command(void **state)
{
    const char *limits = output_of(SF_NAMES("limits", "block", "--help"), NULL);
    assert_has(limits, "limits unblock PREFIX KEY");
    assert_has(limits, scratch_read(SOURCE_DIR "/framework/help/limits.txt"));
    assert_int_equal(count_of(limits, "backup"), 0);
    assert_has(output_of(SF_NAMES("backup", "-h"), NULL), "pg_dump");
    assert_has(output_of(SF_NAMES("routes", "--help"), NULL), "List each route");
    assert_has(output_of(SF_NAMES("fly", "--help"), NULL), "backup FILE");
}

static void routes_and_check_show_the_settings_as_they_are(void **state)
{
    const char *routes = output_of(
        SF_NAMES("routes"), SF_NAMES("RATE_LIMIT_PING_POINTS=7", "RATE_LIMIT_REPORTS_LOG_ONLY=1"));
    for (const char *const *part =
             SF_NAMES("app/routes/api/ping.c:", "ping: 7 per 1m\n",
                      "reports: 10 per 1m smooth (log only)", "signed in + admin",
                      "login-ip: 20 per 1m, block 1m; login: 5", "middleware api-quota");
         *part; part++)
        assert_has(routes, *part);
    assert_has(output_of(SF_NAMES("check"), NULL), "are valid");
    assert_one_line(app_command(SF_NAMES("check"), SF_NAMES("RATE_LIMIT_LOGIN_POINTS=five"), NULL),
                    "RATE_LIMIT_LOGIN_POINTS is \"five\"");
}

static void what_stops_start_up_is_one_clear_line(void **state)
{
    test_server *server = server_start(NULL, NULL);
    struct stat facts;
    assert_int_equal(stat(server->data_dir, &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0700);
    assert_one_line(
        app_command(NULL, SF_NAMES(scratch_printf("SF_LISTEN=127.0.0.1:%d", server->port)), NULL),
        "Address already in use");
    assert_one_line(app_command(NULL, SF_NAMES("SF_DATA_DIR=/proc/steadfast"), NULL),
                    "cannot write to the data folder /proc/steadfast");
    assert_one_line(app_command(NULL,
                                SF_NAMES(scratch_printf("SF_DATA_DIR=%s", server->data_dir),
                                         "SF_SECRET=not the one of this data"),
                                NULL),
                    "does not match this database");
    process_stop(server->process, SIGINT);
    assert_exit(server->process, 0);
}

static void a_library_that_was_left_out_is_named(void **state)
{
    const struct {
        const char *const *settings;
        const char *package;
    } choices[] = {
        { SF_NAMES("RATE_LIMIT_STRATEGY=redis", "REDIS_URL=redis://127.0.0.1:1"),
          SF_BUILT_REDIS ? NULL : "libhiredis-dev" },
        { SF_NAMES("SF_DATABASE_URL=postgresql://127.0.0.1:1/a"),
          SF_BUILT_POSTGRESQL ? "SF_SECRET must be set" : "libpq-dev" },
        { SF_NAMES("SF_MAIL_URL=smtp://127.0.0.1:1"),
          SF_BUILT_SMTP ? NULL : "libcurl4-openssl-dev" },
    };
    for (size_t i = 0; i < COUNT(choices); i++) {
        test_process *check = app_command(SF_NAMES("check"), choices[i].settings, NULL);
        if (choices[i].package)
            assert_one_line(check, choices[i].package);
        else
            assert_exit(check, 0);
    }
}

static void user_add_reads_a_line_as_an_editor_saves_it(void **state)
{
    test_server *server = server_start(NULL, NULL);
    assert_exit(
        server_command(server,
                       SF_NAMES("user", "add", "--feature=a", "Ada@Example.com", "--feature", "b"),
                       "\xef\xbb\xbf" PASSWORD " \r\n"),
        0);
    sf_assert_json(
        http_get(server->port, "/api/me", SF_NAMES(server_sign_in(server, ADA, PASSWORD " "))),
        "features", "[\"a\",\"b\"]");
    assert_one_line(server_command(server, SF_NAMES("user", "add", ADA), PASSWORD),
                    "already has an account");
    assert_one_line(server_command(server, SF_NAMES("user", "add", "bob"), PASSWORD),
                    "not an email");
    assert_one_line(server_command(server, SF_NAMES("user", "add", "bob@example.com"), "short"),
                    "at least 15");
    assert_one_line(server_command(server, SF_NAMES("user", "add", "bob@example.com"), NULL),
                    "on standard input");
    assert_one_line(
        server_command(server, SF_NAMES("user", "add", "bob@example.com", PASSWORD), NULL),
        "does not fit");
    assert_one_line(server_command(server, SF_NAMES("limits", "get", "login", "key"), NULL),
                    "the memory store");
    server_stop(server);
}

static void metrics_need_their_token_and_pass_promtool(void **state)
{
    test_server *server = server_start(NULL, NULL);
    sf_assert_status(http_get(server->port, "/metrics", NULL), 404);
    sf_assert_status(http_get(server->port, "/readyz", NULL), 200);
    server_stop(server);

    server = server_start(NULL, SF_NAMES("SF_METRICS_TOKEN=metrics", "RATE_LIMIT_PING_POINTS=1"));
    for (int i = 0; i < 3; i++)
        http_get(server->port, "/api/ping", NULL);
    sf_assert_status(http_get(server->port, "/metrics", SF_NAMES("Authorization: Bearer guess")),
                     401);
    assert_int_equal(
        server_metric(server,
                      "sf_requests_total{method=\"GET\",route=\"/api/ping\",status=\"429\"}"),
        2);
    assert_int_equal(
        server_metric(server,
                      "sf_request_duration_seconds_count{method=\"GET\",route=\"/api/ping\"}"),
        3);
    assert_int_equal(
        server_metric(server, "sf_limit_decisions_total{limit=\"ping\",result=\"allowed\"}"), 1);
    assert_int_equal(server_metric(server, "sf_limit_store_up"), 1);
    const char *page =
        http_get(server->port, "/metrics", SF_NAMES("Authorization: Bearer metrics"))->body;
    server_stop(server);
    assert_exit(process_run(SF_NAMES(require_program("promtool"), "check", "metrics"), NULL, page),
                0);
}

static void the_openapi_document_passes_a_validator(void **state)
{
    const char *text = output_of(SF_NAMES("openapi"),
                                 SF_NAMES("SF_METRICS_TOKEN=0123456789abcdef0123456789abcdef"));
    const sf_test_response document = {
        .head = "", .body = text, .json = json_loads(text, 0, NULL), .arena = scratch_arena()
    };
    sf_assert_json(&document, "openapi", "3.1.0");
    sf_assert_json(&document, "paths./api/me.get.security",
                   "[{\"bearer\":[]},{\"sf_session\":[]}]");
    sf_assert_json(
        &document,
        "paths./api/notes.post.requestBody.content.application/json.schema.properties.title.maxLength",
        "200");
    sf_assert_json(&document, "paths./api/notes/{id}.get.parameters.0.schema.type", "integer");
    sf_assert_json(&document, "paths./api/ping.get.description",
                   "Access: public. Limits: ping: 600 per 1m.");
    for (const char *const *status = SF_NAMES("401", "403", "422", "429"); *status; status++)
        assert_non_null(
            sf_test_json(&document, scratch_printf("paths./api/notes.post.responses.%s", *status)));
    sf_assert_json(&document, "paths./healthz.get.responses.429", NULL);
    sf_assert_json(&document, "paths./metrics.get.security", "[{\"token\":[]}]");
    sf_assert_json(&document, "components.securitySchemes.token.scheme", "bearer");
    sf_assert_json(
        &document,
        "paths./api/notes.get.responses.2XX.content.application/json.schema.properties.notes.items.required",
        "[\"id\",\"title\",\"body\"]");
    sf_assert_json(&document, "components.schemas.Error.properties.work.required",
                   "[\"challenge\",\"bits\"]");
    json_decref(document.json);
    assert_exit(node_run("validate_openapi.mjs", NULL, text), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_version_and_wrong_usage),
        cmocka_unit_test(help_after_a_command_tells_of_that_command),
        cmocka_unit_test(routes_and_check_show_the_settings_as_they_are),
        cmocka_unit_test(what_stops_start_up_is_one_clear_line),
        cmocka_unit_test(a_library_that_was_left_out_is_named),
        cmocka_unit_test(user_add_reads_a_line_as_an_editor_saves_it),
        cmocka_unit_test(metrics_need_their_token_and_pass_promtool),
        cmocka_unit_test(the_openapi_document_passes_a_validator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
