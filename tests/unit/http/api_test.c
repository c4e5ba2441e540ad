/* What an API with a fixed shape needs: its own errors, strict fields and callers on any site. */
#include "support/site.h"

#define ELSEWHERE "Origin: https://elsewhere.example"

static sf_response *shape(sf_request *req, const sf_problem *problem)
{
    const char *mode = sf_request_header(req, "X-Mode");
    if (mode && strcmp(mode, "slip") == 0)
        return sf_reply(req, 1000, SF_JSON());
    if (mode)
        return sf_reply_error(req, 400, "reworded", "No.");

    sf_buffer fields = { .arena = sf_request_arena(req) };
    for (size_t i = 0; i < problem->fieldCount; i++)
        sf_buffer_printf(&fields, "%s/%s/%s;", problem->fields[i].path, problem->fields[i].name,
                         problem->fields[i].code);
    sf_rows *rows = sf_db_query(sf_request_db(req), "SELECT 7 AS n");
    return sf_reply(req, problem->status,
                    SF_JSON("was", problem->status, "word", problem->code, "fields",
                            sf_buffer_text(&fields), "n", sf_rows_int(rows, 0, "n")));
}

static sf_response *fail_as_asked(sf_request *req)
{
    int64_t status = sf_request_int(req, "status");
    if (status == 500)
        sf_db_query(sf_request_db(req), "SELECT nonsense");
    return status == 503 ? sf_reply_unavailable(req) : sf_reply_invalid(req, "user.tags.2", "No.");
}

static sf_response *peek(sf_request *req)
{
    return sf_reply(req, 200,
                    SF_JSON("user", sf_request_json(req, "user"), "verdict",
                            sf_response_status(sf_request_validate(req))));
}

static sf_response *who(sf_request *req)
{
    sf_reply_cookie(req, &(sf_cookie){ .name = "new", .value = "1" });
    return sf_reply(req, 200,
                    SF_JSON("cookie", sf_request_cookie(req, "old"), "credential",
                            sf_request_header(req, "Authorization")));
}

static sf_response *user_id(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("id", sf_request_user_id(req)));
}

static const sf_field user_fields[] = {
    { .name = "user",
      .type = SF_OBJECT,
      .required = true,
      .fields = SF_FIELDS({ .name = "name", .notBlank = true, .max = 5 }, { .name = "bio" },
                          { .name = "email", .type = SF_EMAIL },
                          { .name = "site", .type = SF_URL, .nullable = true, .notBlank = true },
                          { .name = "age", .type = SF_INTEGER, .nullable = true },
                          { .name = "tags", .many = true, .notBlank = true, .maxItems = 2 }) },
    { 0 }
};

static const sf_module module = { ROUTES(
    ROUTE(SF_PUT("/user", say_ok), .fields = user_fields, .maxBody = 200),
    ROUTE(SF_PUT("/peek", peek), .fields = user_fields, .deferBody = true),
    ROUTE(SF_POST("/form", say_ok), .fields = SF_FIELDS({ .name = "a", .type = SF_EMAIL },
                                                        { .name = "b", .notBlank = true })),
    ROUTE(SF_GET("/fail/:status", fail_as_asked)),
    ROUTE(SF_GET("/page", say_ok), .page = true, .requireAuth = true),
    ROUTE(SF_GET("/private", say_ok), .requireAuth = true, .anyOrigin = true),
    ROUTE(SF_GET("/limited", say_ok), .rateLimit = { .points = 1, .duration = 60 }),
    ROUTE(SF_GET("/id", user_id)), ROUTE(SF_POST("/who", who), .anyOrigin = true),
    ROUTE(SF_GET("/who", who), .anyOrigin = true), ROUTE(SF_DELETE("/who", who))) };

static int start(void **state)
{
    sf_app_options options = *site_options(module);
    options.onError = shape;
    site = sf_test_new(&options, SF_NAMES("SF_TRUSTED_ORIGINS=https://friend.example"));
    visitor = sf_test_connect(site, NULL);
    return 0;
}

static int stop(void **state)
{
    sf_test_free(site);
    return 0;
}

static const sf_test_response *shaped(const sf_test_response *response, int status)
{
    sf_assert_status(response, status);
    sf_assert_json(response, "was", scratch_printf("%d", status));
    sf_assert_json(response, "n", "7");
    return response;
}

static void one_hook_shapes_every_error_and_the_headers_stay(void **state)
{
    sf_assert_header(shaped(sf_test_get(visitor, "/private"), 401), "WWW-Authenticate", "Bearer");
    shaped(sf_test_get(visitor, "/nowhere"), 404);
    sf_assert_header(shaped(sf_test_get(visitor, "/user"), 405), "Allow", "PUT");
    sf_assert_json(shaped(ask("PUT", "/user", NULL, "{"), 400), "word", "invalid_json");
    shaped(ask("PUT", "/user", NULL, scratch_repeat("a", 201)), 413);
    sf_assert_json(shaped(sf_test_get(visitor, "/fail/422"), 422), "fields",
                   "user.tags.2/tags/invalid;");
    sf_assert_json(sf_test_get(visitor, "/limited"), "ok", "true");
    sf_assert_header(shaped(sf_test_get(visitor, "/limited"), 429), "Retry-After", "60");
    assert_has(shaped(sf_test_get(visitor, "/fail/500"), 500)->log, "nonsense");
    sf_assert_header(shaped(sf_test_get(visitor, "/fail/503"), 503), "Retry-After", "1");
}

static void the_hook_may_change_the_status_and_its_own_slip_is_a_plain_500(void **state)
{
    const sf_test_response *reworded = ask("GET", "/fail/422", SF_NAMES("X-Mode: other"), NULL);
    sf_assert_status(reworded, 400);
    sf_assert_json(reworded, "code", "reworded");
    const sf_test_response *slip = ask("GET", "/nowhere", SF_NAMES("X-Mode: slip"), NULL);
    sf_assert_status(slip, 500);
    sf_assert_json(slip, "error", "Something went wrong on our side.");
    assert_has(slip->log, "1000 is not a status");
}

static void pages_and_their_scripts_keep_the_usual_errors(void **state)
{
    sf_assert_header(sf_test_get(visitor, "/page"), "Content-Type", "text/html; charset=utf-8");
    sf_assert_json(ask("GET", "/private", SF_NAMES("Accept: application/vnd.steadfast+json"), NULL),
                   "error", "You need to sign in.");
}

static void each_fault_of_a_field_has_its_word(void **state)
{
    static const char *const cases[][2] = {
        { "{}", NULL },
        { "{\"bio\":\"\",\"email\":null,\"site\":null,\"age\":\"\",\"tags\":[]}", NULL },
        { "null", "user/user/blank;" },
        { "{\"name\":\" \"}", "user.name/name/blank;" },
        { "{\"name\":null}", "user.name/name/blank;" },
        { "{\"name\":\"Augusta\",\"email\":\"x\"}",
          "user.name/name/too_long;user.email/email/invalid_email;" },
        { "{\"email\":\"\"}", "user.email/email/blank;" },
        { "{\"site\":\"\"}", "user.site/site/blank;" },
        { "{\"age\":true}", "user.age/age/wrong_type;" },
        { "{\"tags\":null}", "user.tags/tags/blank;" },
        { "{\"tags\":[\"a\",\"\"]}", "user.tags.1/tags/blank;" },
        { "{\"tags\":[\"a\",\"b\"]}", NULL },
        { "{\"tags\":[\"a\",\"b\",\"c\"]}", "user.tags/tags/too_many;" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        sf_assert_json(ask("PUT", "/user", NULL, scratch_printf("{\"user\":%s}", cases[i][0])),
                       cases[i][1] ? "fields" : "ok", cases[i][1] ? cases[i][1] : "true");
    sf_assert_json(ask("PUT", "/user", NULL, "{}"), "fields", "user/user/required;");
    sf_assert_json(sf_test_post(visitor, "/form", "a=&b="), "fields", "b/b/blank;");
}

static void a_bad_member_hides_no_sibling(void **state)
{
    const sf_test_response *seen = ask(
        "PUT", "/peek", NULL, "{\"user\":{\"email\":\"x\",\"name\":\"Ada\",\"tags\":[1,\"b\"]}}");
    sf_assert_json(seen, "user", "{\"name\":\"Ada\"}");
    sf_assert_json(seen, "verdict", "422");
    sf_assert_json(ask("PUT", "/peek", NULL, "{\"user\":{}}"), "verdict", "0");
}

static void any_origin_may_call_but_never_with_what_a_browser_adds(void **state)
{
    for (const char *const *method = SF_NAMES("GET", "POST"); *method; method++) {
        for (const char *const *from =
                 SF_NAMES(ELSEWHERE, "Origin: null", "Sec-Fetch-Site: same-site");
             *from; from++) {
            const sf_test_response *foreign =
                ask(*method, "/who", SF_NAMES(*from, "Cookie: old=1", "Authorization: basic YTpi"),
                    NULL);
            sf_assert_json(foreign, "cookie", "null");
            sf_assert_json(foreign, "credential", "null");
            sf_assert_header(foreign, "Access-Control-Allow-Origin", "*");
            assert_null(sf_test_header(foreign, "Access-Control-Allow-Credentials"));
            assert_null(sf_test_header(foreign, "Set-Cookie"));
        }
    }
    sf_assert_status(ask("GET", "/private", SF_NAMES(ELSEWHERE, "Authorization: Bearer ada"), NULL),
                     200);
    sf_assert_header(shaped(ask("GET", "/private", SF_NAMES(ELSEWHERE), NULL), 401),
                     "Access-Control-Allow-Origin", "*");
    sf_assert_status(ask("DELETE", "/who", SF_NAMES(ELSEWHERE), NULL), 403);

    for (const char *const *from =
             SF_NAMES("Sec-Fetch-Site: same-origin", "Origin: https://friend.example");
         *from; from++) {
        const sf_test_response *known = ask("POST", "/who", SF_NAMES(*from, "Cookie: old=1"), NULL);
        sf_assert_json(known, "cookie", "1");
        assert_non_null(sf_test_header(known, "Set-Cookie"));
    }
}

static void a_preflight_opens_only_the_method_that_is_public(void **state)
{
    const sf_test_response *open = ask("OPTIONS", "/who",
                                       SF_NAMES(ELSEWHERE, "Access-Control-Request-Method: POST",
                                                "Access-Control-Request-Headers: authorization"),
                                       NULL);
    sf_assert_status(open, 204);
    sf_assert_header(open, "Access-Control-Allow-Origin", "*");
    sf_assert_header(open, "Access-Control-Allow-Methods", "POST");
    sf_assert_header(open, "Access-Control-Allow-Headers", "authorization");
    const sf_test_response *closed =
        ask("OPTIONS", "/who", SF_NAMES(ELSEWHERE, "Access-Control-Request-Method: DELETE"), NULL);
    sf_assert_status(closed, 403);
    assert_null(sf_test_header(closed, "Access-Control-Allow-Origin"));
}

static void the_users_id_is_a_number_or_a_mistake(void **state)
{
    sf_assert_json(sf_test_get(visitor, "/id"), "id", "0");
    assert_has(ask("GET", "/id", SF_NAMES("Authorization: Bearer ada"), NULL)->log, "is no number");
    sf_test_sign_in(visitor, &(sf_user){ .id = "9007199254740993" });
    sf_assert_json(sf_test_get(visitor, "/id"), "id", "9007199254740993");
}

static void a_header_is_trimmed_and_its_repeats_are_joined(void **state)
{
    sf_assert_json(ask("GET", "/who", SF_NAMES("Authorization:a"), NULL), "credential", "a");
    sf_assert_json(ask("GET", "/who", SF_NAMES("Authorization: a \t"), NULL), "credential", "a");
    sf_assert_json(ask("GET", "/who", SF_NAMES("Authorization: "), NULL), "credential", "");
    sf_assert_json(ask("GET", "/who",
                       SF_NAMES("Authorization: a ", "authorization:", "AUTHORIZATION: c"), NULL),
                   "credential", "a, , c");
}

static void declarations_that_cannot_work_stop_start_up(void **state)
{
    assert_site_refused(
        (sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .page = true, .anyOrigin = true)) }, NULL,
        "cannot have .anyOrigin");
    assert_site_refused(
        (sf_module){ ROUTES(
            ROUTE(SF_POST("/", say_ok), .fields = SF_FIELDS({ .name = "a", .maxItems = 1 }))) },
        NULL, "only a list");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_hook_shapes_every_error_and_the_headers_stay),
        TEST(the_hook_may_change_the_status_and_its_own_slip_is_a_plain_500),
        TEST(pages_and_their_scripts_keep_the_usual_errors),
        TEST(each_fault_of_a_field_has_its_word),
        TEST(a_bad_member_hides_no_sibling),
        TEST(any_origin_may_call_but_never_with_what_a_browser_adds),
        TEST(a_preflight_opens_only_the_method_that_is_public),
        TEST(the_users_id_is_a_number_or_a_mistake),
        TEST(a_header_is_trimmed_and_its_repeats_are_joined),
        cmocka_unit_test(declarations_that_cannot_work_stop_start_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
