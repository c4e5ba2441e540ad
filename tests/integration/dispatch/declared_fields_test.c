/* Ranges, nulls, free-form JSON and lists, in requests and in the OpenAPI document. */
#include "support/site.h"

#include "app/app.h"
#include "dispatch/describe.h"

static sf_response *change(sf_request *req)
{
    return sf_reply_row(
        req, 200,
        sf_db_query(sf_request_db(req),
                    "SELECT CASE WHEN $1 THEN $2 ELSE 7 END AS cold, $3 AS ratio, $4 AS extra, "
                    "$5 AS any, $6 AS kept",
                    sf_request_has(req, "cold"), sf_request_value(req, "cold"),
                    sf_request_value(req, "ratio"), sf_request_value(req, "extra"),
                    sf_request_value(req, "any"), sf_request_has(req, "ratio")));
}

static const sf_route change_route = {
    SF_PATCH("/things/:id", change),
    .fields = SF_FIELDS({ .name = "cold", .type = SF_INTEGER, .range = "-10..0", .nullable = true },
                        { .name = "ratio", .type = SF_NUMBER, .range = "0.1 .. 2.5" },
                        { .name = "any", .type = SF_INTEGER, .range = ".." },
                        { .name = "size", .choices = SF_NAMES("s", "l"), .nullable = true },
                        { .name = "extra", .type = SF_ANY_JSON },
                        { .name = "items", .type = SF_INTEGER, .many = true }),
    .replyFields = SF_FIELDS({ .name = "cold", .type = SF_INTEGER }),
};

static const sf_test_response *patch(const char *body)
{
    return ask("PATCH", "/things/1", NULL, body);
}

static void a_bound_is_never_cut_to_a_whole_number(void **state)
{
    const sf_field *const wrong[] = {
        SF_FIELDS({ .name = "a", .type = SF_NUMBER, .min = 0.5, .max = 2 }),
        SF_FIELDS({ .name = "a", .type = SF_NUMBER, .max = 0.9 }),
        SF_FIELDS({ .name = "a", .type = SF_NUMBER, .max = 1e30 }),
    };
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_site_refused((sf_module){ ROUTES(ROUTE(SF_POST("/", say_ok), .fields = wrong[i])) },
                            NULL, "give a .range");
}

static void values_reach_sql_as_they_were_sent(void **state)
{
    const char *const cases[][3] = {
        { "{}", "cold", "7" },
        { "{\"cold\":null}", "cold", "null" },
        { "cold=", "cold", "null" },
        { "{\"cold\":0}", "cold", "0" },
        { "cold=-10", "cold", "-10" },
        { "{\"cold\":1}", "fieldErrors.cold", "This must be at most 0." },
        { "{\"cold\":-11}", "fieldErrors.cold", "This must be at least -10." },
        { "ratio=0.1", "kept", "1" },
        { "{\"ratio\":2.5}", "ratio", "2.5" },
        { "{\"ratio\":null}", "kept", "0" },
        { "ratio=0.09", "fieldErrors.ratio", "This must be at least 0.1." },
        { "{\"ratio\":2.51}", "fieldErrors.ratio", "This must be at most 2.5." },
        { "any=-9223372036854775807", "any", "-9223372036854775807" },
        { "{\"extra\":{\"a\":[1,null]}}", "extra", "{\"a\":[1,null]}" },
        { "{\"extra\":\"\"}", "extra", "\"\"" },
        { "extra=[false]", "extra", "[false]" },
        { "extra=", "extra", "null" },
        { "extra=[", "fieldErrors.extra", "This must be valid JSON." },
    };
    site_start((sf_module){ ROUTES(&change_route) }, NULL);
    for (size_t i = 0; i < COUNT(cases); i++)
        sf_assert_json(patch(cases[i][0]), cases[i][1], cases[i][2]);
}

static void all_bad_items_of_a_list_are_reported_up_to_a_cap(void **state)
{
    site_start((sf_module){ ROUTES(&change_route) }, NULL);
    sf_assert_json(
        patch("{\"items\":[\"a\",1,-1]}"), "fieldErrors",
        "{\"items.0\":\"Enter a whole number.\",\"items.2\":\"This must be at least 0.\"}");
    const sf_test_response *many = patch(scratch_repeat("items=x&", 500));
    assert_int_equal(json_object_size(json_object_get(many->json, "fieldErrors")), 100);
}

static void bounds_that_do_not_mean_what_they_say_stop_start_up(void **state)
{
    const sf_field fields[] = {
        { .name = "a", .type = SF_INTEGER, .range = "0.5..2" },
        { .name = "a", .type = SF_NUMBER, .range = "2..1" },
        { .name = "a", .type = SF_NUMBER, .range = "1-2" },
        { .name = "a", .type = SF_NUMBER, .range = "0...5" },
        { .name = "a", .type = SF_NUMBER, .range = "0,5.." },
        { .name = "a", .type = SF_NUMBER, .range = "1..", .max = 5 },
        { .name = "a", .range = "1..2" },
        { .name = "a", .type = SF_INTEGER, .max = -1 },
        { .name = "a", .type = SF_INTEGER, .min = -5, .max = 0 },
    };
    for (size_t i = 0; i < COUNT(fields); i++)
        assert_site_refused(
            (sf_module){ ROUTES(ROUTE(SF_PUT("/", say_ok), .fields = SF_FIELDS(fields[i]))) }, NULL,
            ".range");
    assert_site_refused(
        (sf_module){ ROUTES(ROUTE(SF_PUT("/", say_ok), .fields = SF_FIELDS(fields[8]))) }, NULL,
        "write .range = \"-5..0\" or \"-5..\"");
}

static sf_test_response describe_site(void)
{
    const sf_task *task = sf_test_task(site);
    return (sf_test_response){
        .head = "",
        .body = "",
        .json = sf_describe_openapi(task->arena, &task->app->site, &task->app->dispatcher.table),
        .arena = scratch_arena(),
    };
}

static void the_document_follows_and_merges_two_spellings_of_a_path(void **state)
{
    site_start(
        (sf_module){ ROUTES(&change_route, ROUTE(SF_GET("/things/:name", say_ok), .summary = "one"),
                            ROUTE(SF_GET("/things/*rest", say_ok), .summary = "rest"),
                            ROUTE(SF_POST("/hook", say_ok), .authHeader = "X-Signature")) },
        NULL);
    const sf_task *task = sf_test_task(site);
    const sf_test_response document = describe_site();
    const char *const properties[][2] = {
        { "cold",
          "{\"type\":[\"integer\",\"null\"],\"format\":\"int64\",\"minimum\":-10,\"maximum\":0}" },
        { "ratio.maximum", "2.5" },
        { "any", "{\"type\":\"integer\",\"format\":\"int64\"}" },
        { "size.enum", "[\"s\",\"l\",null]" },
        { "extra", "{}" },
    };
    for (size_t i = 0; i < COUNT(properties); i++)
        sf_assert_json(
            &document,
            scratch_printf(
                "paths./things/{id}.patch.requestBody.content.application/json.schema.properties.%s",
                properties[i][0]),
            properties[i][1]);
    sf_assert_json(
        &document,
        "paths./things/{id}.patch.responses.2XX.content.application/json.schema.properties.cold",
        "{\"type\":\"integer\",\"format\":\"int64\"}");
    sf_assert_json(&document, "paths./things/{name}", NULL);
    sf_assert_json(&document, "paths./things/{id}.get.parameters.0.name", "id");
    sf_assert_json(&document, "paths./things/{id}.get.summary", "one");
    sf_assert_json(&document, "paths./hook.post.security", "[{\"X-Signature\":[]}]");
    assert_exit(
        node_run("validate_openapi.mjs", NULL,
                 sf_test_json(&(sf_test_response){ .json = sf_json_make(
                                                       task->arena, SF_JSON("all", document.json)),
                                                   .arena = task->arena },
                              "all")),
        0);
}

static void the_document_shows_blanks_caps_and_any_origin(void **state)
{
    const sf_field *fields =
        SF_FIELDS({ .name = "a", .many = true, .notBlank = true, .maxItems = 3 });
    site_start(
        (sf_module){ ROUTES(ROUTE(SF_PUT("/a", say_ok), .fields = fields, .anyOrigin = true)) },
        NULL);
    const sf_test_response document = describe_site();
    sf_assert_json(
        &document, "paths./a.put.requestBody.content.application/json.schema.properties.a",
        "{\"type\":\"array\",\"items\":{\"type\":\"string\",\"minLength\":1,\"pattern\":\"\\\\S\"},\"maxItems\":3}");
    assert_has(sf_test_json(&document, "paths./a.put.description"), "any origin");
    sf_assert_json(&document, "paths./a.put.responses.403", NULL);
}

static void a_default_in_the_document_is_the_value_that_the_handler_gets(void **state)
{
    const sf_field *fields = SF_FIELDS({ .name = "a", .type = SF_BOOLEAN, .fallback = "1" },
                                       { .name = "b", .type = SF_BOOLEAN, .fallback = "off" },
                                       { .name = "c", .choices = SF_NAMES("up"), .fallback = "UP" },
                                       { .name = "d", .type = SF_NUMBER, .fallback = ".5" });
    site_start((sf_module){ ROUTES(ROUTE(SF_PUT("/a", say_ok), .fields = fields)) }, NULL);
    const sf_test_response document = describe_site();
    const char *const defaults[] = { "true", "false", "up", "0.5" };
    for (size_t i = 0; i < COUNT(defaults); i++)
        sf_assert_json(
            &document,
            scratch_printf(
                "paths./a.put.requestBody.content.application/json.schema.properties.%s.default",
                fields[i].name),
            defaults[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_reach_sql_as_they_were_sent),
        cmocka_unit_test(a_bound_is_never_cut_to_a_whole_number),
        cmocka_unit_test(all_bad_items_of_a_list_are_reported_up_to_a_cap),
        cmocka_unit_test(bounds_that_do_not_mean_what_they_say_stop_start_up),
        cmocka_unit_test(the_document_follows_and_merges_two_spellings_of_a_path),
        cmocka_unit_test(a_default_in_the_document_is_the_value_that_the_handler_gets),
        cmocka_unit_test(the_document_shows_blanks_caps_and_any_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
