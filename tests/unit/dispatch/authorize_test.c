/* `authorize`, the data that guards leave for a handler, and hooks after the response. */
#include "support/site.h"

#include "app/app.h"
#include "dispatch/describe.h"

#define AS_ADA SF_NAMES("Authorization: Bearer ada")
#define AS_ROOT SF_NAMES("Authorization: Bearer root")

typedef struct member {
    int64_t team;
    const char *role;
} member;

static const sf_slot member_slot = SF_SLOT(member), guest_slot = SF_SLOT(member);

/* Root is an editor of team 7, and nobody else is anything. */
static sf_response *team_role(sf_request *req, const char *role)
{
    member found = { sf_request_int(req, "team"), role };
    if (found.team != 7 || strcmp(sf_request_user(req)->id, "root") != 0)
        return sf_reply_error(req, 403, "not_in_team", "No.");
    sf_request_put(req, &member_slot, &found);
    return NULL;
}

static sf_response *show_member(sf_request *req)
{
    const member *found = sf_request_get(req, &member_slot);
    return sf_reply(req, 200,
                    SF_JSON("team", found->team, "role", found->role, "guest",
                            (bool)sf_request_get(req, &guest_slot)));
}

static sf_response *secret_form(sf_request *req)
{
    return sf_reply_bytes(req, 200, "text/plain", (sf_bytes){ "the secret form", 15 });
}

static const sf_route edit = {
    SF_POST("/teams/:team", show_member),
    .requireAuth = true,
    .authorize = { team_role, "editor" },
    .rateLimit = { .points = 3, .duration = 60, .by = SF_BY_USER },
    .fields = SF_FIELDS({ .name = "text", .required = true }),
    .maxBody = 20,
};

static void authorize_comes_after_sign_in_and_limits_and_before_the_body(void **state)
{
    const char *large = scratch_repeat("x", 21);
    site_start((sf_module){ ROUTES(&edit) }, NULL);
    sf_assert_status(ask("POST", "/teams/7", NULL, large), 401);
    for (int i = 0; i < 3; i++)
        sf_assert_json(ask("POST", "/teams/7", AS_ADA, large), "code", "not_in_team");
    sf_assert_status(ask("POST", "/teams/7", AS_ADA, large), 429);
    sf_assert_status(ask("POST", "/teams/7", AS_ROOT, large), 413);

    const sf_test_response *response = ask("POST", "/teams/7", AS_ROOT, "text=a");
    sf_assert_json(response, "team", "7");
    sf_assert_json(response, "role", "editor");
    sf_assert_json(response, "guest", "false");
}

static void a_form_is_drawn_only_for_someone_who_was_authorized(void **state)
{
    sf_route page = edit;
    page.page = true;
    page.form = secret_form;
    site_start(
        (sf_module){ ROUTES(&page), .needs = (const sf_module *const[]){ &sf_forms_module, NULL } },
        NULL);
    for (int i = 0; i < 4; i++) {
        const sf_test_response *response = ask("POST", "/teams/7", AS_ADA, "text=a");
        sf_assert_status(response, i < 3 ? 403 : 429);
        assert_null(strstr(response->body, "the secret form"));
    }
    sf_assert_contains(ask("POST", "/teams/7", AS_ROOT, "other=a"), "the secret form");
}

static sf_response *has_rows(sf_request *req, const char *sql)
{
    return sf_rows_count(sf_db_query(sf_request_db(req), sql)) ? sf_reply_empty(req, 403) : NULL;
}

static void authorize_needs_no_user_and_fails_closed(void **state)
{
    site_start((sf_module){ ROUTES(
                   ROUTE(SF_GET("/open", say_ok), .authorize = { has_rows, "SELECT 1 WHERE 0" }),
                   ROUTE(SF_GET("/broken", say_ok), .authorize = { has_rows, "SELECT nope" })) },
               NULL);
    sf_assert_status(sf_test_get(visitor, "/open"), 200);
    sf_assert_header(sf_test_get(visitor, "/open"), "Cache-Control", "no-store");
    sf_assert_status(sf_test_get(visitor, "/broken"), 500);
    assert_site_refused(
        (sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .authorize = { .argument = "editor" })) },
        NULL, "no function");
}

static void authorize_is_described(void **state)
{
    site_start(
        (sf_module){ ROUTES(ROUTE(SF_GET("/a", say_ok), .authorize = { team_role, "editor" })) },
        NULL);
    const sf_task *task = sf_test_task(site);
    json_t *document =
        sf_describe_openapi(task->arena, &task->app->site, &task->app->dispatcher.table);
    const char *description = NULL;
    json_t *forbidden;
    assert_int_equal(json_unpack(document, "{s:{s:{s:{s:s, s:{s:o}}}}}", "paths", "/a", "get",
                                 "description", &description, "responses", "403", &forbidden),
                     0);
    assert_has(description, "Access: authorize(editor).");
}

static sf_status record(sf_request *req, sf_outcome outcome, sf_error *error)
{
    const member *found = sf_request_get(req, &member_slot);
    sf_db_query(sf_request_db(req), "INSERT INTO calls VALUES ($1)",
                sf_arena_printf(sf_request_arena(req), "%d %s %s %zu", outcome.status,
                                outcome.cut ? "cut" : "whole", found->role,
                                sf_request_body(req).size));
    return SF_OK;
}

static sf_status give_up(sf_request *req, sf_outcome outcome, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "the ledger is shut");
}

static sf_status forget_to_commit(sf_request *req, sf_outcome outcome, sf_error *error)
{
    sf_db_begin(sf_request_db(req));
    sf_db_query(sf_request_db(req), "INSERT INTO calls VALUES ('lost')");
    return SF_OK;
}

static sf_response *watch(sf_request *req)
{
    sf_request_put(req, &member_slot, &(member){ .role = "first" });
    sf_request_put(req, &member_slot, &(member){ .role = "second" });
    sf_request_after(req, give_up);
    sf_request_after(req, forget_to_commit);
    sf_request_after(req, record);
    return NULL;
}

static sf_response *fail_in_the_database(sf_request *req)
{
    sf_db_query(sf_request_db(req), "SELECT nope FROM calls");
    return say_ok(req);
}

static void start_watched(void)
{
    static const sf_middleware watcher = { .name = "watch", .run = watch, .global = true };
    static const sf_middleware *const middleware[] = { &watcher, NULL };
    static const sf_route good = { SF_POST("/good", say_ok) },
                          bad = { SF_GET("/bad", fail_in_the_database) };
    static const sf_route *const routes[] = { &good, &bad, &edit, NULL };
    site_start((sf_module){ .routes = routes, .middleware = middleware }, NULL);
    sf_db_query(sf_test_task(site)->db, "CREATE TABLE calls (line TEXT)");
}

static void assert_recorded(const char *line)
{
    sf_rows *rows = sf_db_query(sf_test_task(site)->db, "DELETE FROM calls RETURNING line");
    assert_int_equal(sf_rows_count(rows), 1);
    assert_string_equal(sf_rows_text(rows, 0, "line"), line);
}

static void hooks_run_after_any_response_and_their_failures_are_logged(void **state)
{
    start_watched();
    const sf_test_response *response = ask("POST", "/good", NULL, "abc");
    sf_assert_status(response, 200);
    assert_has(response->log, "POST /good: a hook after the response failed: the ledger is shut");
    assert_has(response->log, "never committed");
    assert_recorded("200 whole second 3");

    sf_test_get(visitor, "/bad");
    assert_recorded("500 whole second 0");
    ask("POST", "/teams/7", NULL, "text=unread");
    assert_recorded("401 whole second 0");
}

static void a_hook_hears_that_the_response_was_cut(void **state)
{
    start_watched();
    sf_responder responder = sf_dispatcher_responder(&sf_test_task(site)->app->dispatcher);
    sf_exchange exchange = { .arena = sf_arena_new(), .in = { .method = "POST", .path = "/good" } };
    responder.admit(responder.context, &exchange);
    responder.run(&exchange);
    responder.finish(&exchange, SF_ENDED_CLIENT_GONE);
    sf_arena_free(exchange.arena);
    assert_recorded("200 cut second 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(authorize_comes_after_sign_in_and_limits_and_before_the_body),
        cmocka_unit_test(a_form_is_drawn_only_for_someone_who_was_authorized),
        cmocka_unit_test(authorize_needs_no_user_and_fails_closed),
        cmocka_unit_test(authorize_is_described),
        cmocka_unit_test(hooks_run_after_any_response_and_their_failures_are_logged),
        cmocka_unit_test(a_hook_hears_that_the_response_was_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
