/* A form with `once` is stored once, wherever its server is killed. This program is that server. */
/* test: on-events */
#include "support/postgresql.h"
#include "support/site.h"

#include <stdlib.h>

static const char page[] = "<form method=post></form>";
static const char schema[] = "CREATE TABLE posts (name TEXT NOT NULL)";

/* The first server stops each post for good, at the step that is its name. */
static void reach(sf_request *req, const char *step)
{
    if (!getenv("TEST_STALLS") || strcmp(sf_request_field(req, "name"), step) != 0)
        return;
    fprintf(stderr, "stalled %s\n", step);
    for (;;)
        pause();
}

static sf_response *form(sf_request *req)
{
    return sf_reply_template(req, 200, "post.html", SF_JSON());
}

static sf_response *store(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    const char *name = sf_request_field(req, "name");
    bool lone = strcmp(name, "written") == 0;
    reach(req, "before");
    if (!lone)
        sf_db_begin(db);
    sf_db_query(db, "INSERT INTO posts VALUES ($1)", name);
    reach(req, "written");
    reach(req, "uncommitted");
    if (!lone)
        sf_db_commit(db);
    reach(req, "committed");
    return sf_reply_redirect(req, "/");
}

static sf_response *list(sf_request *req)
{
    return sf_reply(
        req, 200, SF_DATA(sf_db_query(sf_request_db(req), "SELECT name FROM posts ORDER BY name")));
}

static const sf_module module = {
    .name = "posts",
    ROUTES(ROUTE(SF_GET("/", form), .page = true), ROUTE(SF_GET("/posts", list)),
           ROUTE(SF_POST("/", store), .page = true, .form = form, .once = true,
                 .fields = SF_FIELDS({ .name = "name", .required = true }))),
    .files = (const sf_file[]){ { "templates/post.html", page, sizeof page - 1, NULL },
                                { "migrations/001-posts.sql", schema, sizeof schema - 1, NULL },
                                { 0 } },
};

static const char *program;

static test_server *serve(const char *data_dir, const char *const *settings)
{
    test_server *server = server_launch(data_dir, settings, SF_NAMES(program, "serve"));
    server_await(server);
    return server;
}

static void kill_and_post_again(const char *database)
{
    /* The last holds SQLite's writer. That the others get by the first shows that it holds none. */
    static const char *const names[] = { "before", "answered", "written", "committed",
                                         "uncommitted" };
    static const int repeat_gets[] = { 303, 303, 409, 409, 303 };
    const char *const *settings = SF_NAMES("SF_SECRET=a secret for both of the servers", database);
    test_server *server = serve(NULL, scratch_join(settings, SF_NAMES("TEST_STALLS=1")));
    const sf_test_response *drawn = http_get(server->port, "/", NULL);
    const char *token = strstr(drawn->body, "value=\"") + strlen("value=\"");
    const char *cookie = sf_test_header(drawn, "Set-Cookie");
    const char *const *headers =
        SF_NAMES(scratch_printf("Cookie: %.*s", (int)strcspn(cookie, ";"), cookie));

    http_call posts[COUNT(names)];
    int sockets[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *body =
            scratch_printf("sf_form=%.*s&name=%s", (int)strcspn(token, "\""), token, names[i]);
        posts[i].request =
            (sf_test_request){ .method = "POST", .path = "/", .headers = headers, .body = body };
        assert_true(http_write_request(sockets[i] = http_connect(server->port), &posts[i].request));
        if (strcmp(names[i], "answered") == 0)
            sf_assert_status(http_read(sockets[i]), 303);
        else
            process_await(server->process, scratch_printf("stalled %s\n", names[i]));
    }
    assert_int_equal(process_stop(server->process, SIGKILL), 128 + SIGKILL);

    server = serve(server->data_dir, settings);
    for (size_t i = 0; i < COUNT(names); i++) {
        close(sockets[i]);
        posts[i].port = server->port;
    }
    for (int round = 0; round < 2; round++) {
        http_at_once(posts, COUNT(posts));
        for (size_t i = 0; i < COUNT(names); i++)
            sf_assert_status(posts[i].response, repeat_gets[i]);
    }
    assert_string_equal(http_get(server->port, "/posts", NULL)->body,
                        "[{\"name\":\"answered\"},{\"name\":\"before\"},{\"name\":\"committed\"},"
                        "{\"name\":\"uncommitted\"},{\"name\":\"written\"}]");
    server_stop(server);
}

static void on_sqlite(void **state)
{
    kill_and_post_again(NULL);
}

static void on_postgresql(void **state)
{
    if (!SF_BUILT_POSTGRESQL)
        skip();
    kill_and_post_again(scratch_printf("SF_DATABASE_URL=%s", postgresql_url()));
}

int main(int argc, char **argv)
{
    const sf_module *modules[] = { &module, NULL };
    if (argc > 1)
        return sf_main(argc, argv, &(sf_app_options){ .modules = modules });
    program = argv[0];
    const struct CMUnitTest tests[] = { cmocka_unit_test(on_sqlite),
                                        cmocka_unit_test(on_postgresql) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
