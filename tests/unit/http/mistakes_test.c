/* Slips in a handler, which fail its request. */
#include "support/site.h"

static const sf_field fields[] = {
    { .name = "note" },
    { .name = "count", .type = SF_INTEGER },
    { .name = "tags", .many = true },
    { .name = "photo", .type = SF_UPLOAD },
    { .name = "places", .type = SF_OBJECT, .many = true, .fields = SF_FIELDS({ .name = "city" }) },
    { 0 },
};

static void read_with(sf_request *req, char reader, const char *name)
{
    if (reader == 't')
        sf_request_field(req, name);
    else if (reader == 'i')
        sf_request_int(req, name);
    else if (reader == 'n')
        sf_request_number(req, name);
    else if (reader == 'b')
        sf_request_bool(req, name);
    else if (reader == 'u')
        sf_request_upload(req, name);
    else if (reader == 'j')
        sf_request_json(req, name);
    else
        sf_app_wake(sf_request_app(req), name);
}

/* The path names a reader by its first letter, and then what to read. */
static sf_response *read_then_write(sf_request *req)
{
    const char *slip = sf_request_field(req, "slip");
    read_with(req, *slip, slip + 2);
    sf_db_query(sf_request_db(req), "INSERT INTO writes VALUES (1)");
    return say_ok(req);
}

static sf_status idle(const sf_task *task, sf_error *error)
{
    return SF_OK;
}

static void start(void)
{
    static const sf_route route = { SF_POST("/:slip", read_then_write), .fields = fields };
    static const sf_route *const routes[] = { &route, NULL };
    static const sf_job jobs[] = { { "sweep", "1h", idle }, { 0 } };
    site_start((sf_module){ .routes = routes, .jobs = jobs }, NULL);
    sf_db_query(sf_test_task(site)->db, "CREATE TABLE writes (n INTEGER)");
}

static size_t writes(void)
{
    return sf_rows_count(sf_db_query(sf_test_task(site)->db, "SELECT n FROM writes"));
}

static const char *const slips[] = {
    "/t-ntoe",  "/j-ntoe",   "/t-count",       "/n-note",   "/b-count",      "/u-note", "/t-tags",
    "/i-photo", "/t-tags.x", "/t-places.city", "/t-note.0", "/t-places.0.x", "/w-swep", NULL,
};

static void a_slip_fails_the_request_and_runs_no_later_statement(void **state)
{
    start();
    for (const char *const *slip = slips; *slip; slip++) {
        const sf_test_response *response = ask("POST", *slip, NULL, NULL);
        sf_assert_status(response, 500);
        assert_has(response->log, "mistakes_test.c:");
        assert_has(response->log, *slip + 3);
    }
    assert_int_equal(writes(), 0);
}

static void what_is_declared_can_be_read_though_it_was_not_sent(void **state)
{
    start();
    for (const char *const *path = SF_NAMES(
             "/t-note", "/i-note", "/i-count", "/n-count", "/t-tags.12", "/j-tags",
             "/t-places.0.city", "/j-places.0", "/u-photo", "/i-photo.size", "/i-slip", "/w-sweep");
         *path; path++)
        sf_assert_status(ask("POST", *path, NULL, NULL), 200);
}

static const sf_user *read_everything(sf_request *req)
{
    sf_request_body(req);
    sf_request_field(req, "api-key");
    return sf_request_validate(req) ? NULL : sf_request_user(req);
}

static void an_authenticator_may_read_input_on_any_route_or_none(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .requireAuth = true)),
                            .signIn.authenticate = read_everything },
               NULL);
    sf_assert_status(ask("GET", "/nope", SF_NAMES("Accept: text/html"), NULL), 404);
    sf_assert_status(ask("GET", "/", NULL, NULL), 401);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slip_fails_the_request_and_runs_no_later_statement),
        cmocka_unit_test(what_is_declared_can_be_read_though_it_was_not_sent),
        cmocka_unit_test(an_authenticator_may_read_input_on_any_route_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
