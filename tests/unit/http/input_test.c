#include "support/site.h"

#define JSON "application/json"
#define FORM "application/x-www-form-urlencoded"
#define MULTIPART "Multipart/Form-Data; charset=utf-8; boundary=\"b;1\""
#define PART(disposition, content)                                                                 \
    "--b;1\r\nContent-Disposition: form-data; " disposition "\r\n\r\n" content "\r\n"
#define END "--b;1--\r\n"

static const sf_route form_route;

static sf_response *echo(sf_request *req)
{
    json_t *all = sf_json_keep(sf_request_arena(req), json_object());
    for (const sf_field *field = form_route.fields; field->name; field++)
        json_object_set(all, field->name, sf_request_json(req, field->name));
    const sf_upload *file = sf_request_upload(req, "file");
    json_t *found =
        json_pack("{s:O, s:s*, s:s%, s:[I, f, b]}", "all", all, "city",
                  sf_request_field(req, "address.city"), "content", file ? file->content.data : "",
                  file ? file->content.size : 0, "typed", (json_int_t)sf_request_int(req, "count"),
                  sf_request_number(req, "price"), sf_request_bool(req, "gift"));
    return sf_reply(req, 200, SF_DATA(sf_json_keep(sf_request_arena(req), found)));
}

static const sf_route form_route = {
    SF_POST("/form/:id", echo),
    .fields = SF_FIELDS(
        { .name = "id", .type = SF_INTEGER, .in = SF_PATH, .min = 1 },
        { .name = "sort", .in = SF_QUERY, .choices = SF_NAMES("new", "old"), .fallback = "new" },
        { .name = "text", .required = true, .min = 2, .max = 4 },
        { .name = "email", .type = SF_EMAIL }, { .name = "url", .type = SF_URL },
        { .name = "count", .type = SF_INTEGER, .min = -5, .max = 5 },
        { .name = "price", .type = SF_NUMBER, .max = 100 }, { .name = "gift", .type = SF_BOOLEAN },
        { .name = "tags", .many = true, .max = 3, .message = "Bad tag." },
        { .name = "file", .type = SF_UPLOAD, .min = 1, .max = 8 },
        { .name = "address",
          .type = SF_OBJECT,
          .fields = SF_FIELDS({ .name = "city", .required = true }) }),
};

static sf_response *deferred(sf_request *req)
{
    sf_reply_header(req, "X-Early", sf_request_field(req, "text") ? "present" : "absent");
    sf_response *refusal = sf_request_validate(req);
    return refusal ? refusal : sf_reply_bytes(req, 200, "text/plain", sf_request_body(req));
}

static const sf_module module = {
    ROUTES(&form_route, ROUTE(SF_POST("/deferred", deferred), .deferBody = true,
                              .fields = SF_FIELDS({ .name = "text", .required = true }))),
};

static int start(void **state)
{
    site_start(module, NULL);
    return 0;
}

static const sf_test_response *post(const char *type, const char *body)
{
    return sf_test_send(visitor,
                        &(sf_test_request){ "POST", "/form/7", .type = type, .body = body });
}

static void all_three_kinds_of_body_read_alike(void **state)
{
    const char *const bodies[][2] = {
        { "Application/JSON ; charset=UTF-8",
          "\xef\xbb\xbf{\"text\":\"é &\",\"email\":\" ADA@example.com\",\"count\":-5,\"price\":1.5,\"gift\":true,\"tags\":[\"a\",\"b\"],\"extra\":{}}\r\n" },
        { FORM,
          "text=%C3%A9+%26&email=ADA%40example.com+&count=+-5&price=1.5&gift=On&tags=a&tags=b&extra=1&extra=2&url=\r\n" },
        { MULTIPART, "preamble\r\n" PART("name=\"text\"", "é &")
                         PART("name=email", "ada@example.com") PART("name=count", "-5")
                             PART("name=price", "1.5") PART("name=gift", "1") PART("name=tags", "a")
                                 PART("name=tags", "b") PART("name=file; filename=\"\"", "") END },
    };
    for (size_t i = 0; i < COUNT(bodies); i++) {
        const sf_test_response *response = post(bodies[i][0], bodies[i][1]);
        sf_assert_json(
            response, "all",
            "{\"id\":7,\"sort\":\"new\",\"text\":\"é &\",\"email\":\"ada@example.com\",\"count\":-5,\"price\":1.5,\"gift\":true,\"tags\":[\"a\",\"b\"]}");
        sf_assert_json(response, "typed", "[-5,1.5,true]");
    }
}

static void objects_keep_declared_members_and_uploads_lose_their_folders(void **state)
{
    const sf_test_response *response =
        post(JSON, "{\"text\":\"ab\",\"address\":{\"city\":\"Łódź\",\"admin\":true}}");
    sf_assert_json(response, "all.address", "{\"city\":\"Łódź\"}");
    sf_assert_json(response, "city", "Łódź");

    response =
        post(MULTIPART, PART("name=text", "ab")
                            PART("filename=\"C:\\x/../a;b.txt\"; name=file\r\ncontent-type: text/x",
                                 "1\r\n--b") END);
    sf_assert_json(response, "all.file",
                   "{\"filename\":\"a;b.txt\",\"type\":\"text/x\",\"size\":6}");
    sf_assert_json(response, "content", "1\r\n--b");
}

static void each_faulty_field_gets_a_sentence(void **state)
{
    const char *const cases[][4] = {
        { JSON, "", "text", "required" },
        { JSON, "{\"text\":\" \"}", "text", "required" },
        { JSON, "{\"text\":12}", "text", "must be text" },
        { FORM, "text=é", "text", "at least 2 characters" },
        { FORM, "text=abcde", "text", "at most 4 characters" },
        { FORM, "email=ada", "email", "valid email" },
        { FORM, "url=javascript:alert(1)", "url", "http://" },
        { JSON, "{\"count\":\"1\"}", "count", "whole number" },
        { FORM, "count=99999999999999999999", "count", "whole number" },
        { FORM, "count=6", "count", "at most 5" },
        { FORM, "price=1,5", "price", "point before" },
        { FORM, "price=1e999", "price", "Enter a number" },
        { JSON, "{\"price\":-0.1}", "price", "at least 0" },
        { FORM, "gift=maybe", "gift", "true or false" },
        { JSON, "{\"tags\":\"a\"}", "tags", "Bad tag." },
        { JSON, "{\"tags\":[\"a\",\"long\"]}", "tags.1", "Bad tag." },
        { JSON, "{\"address\":{}}", "address.city", "required" },
        { FORM, "address=x", "address", "JSON object" },
        { JSON, "{\"file\":{\"filename\":\"a\",\"size\":1}}", "file", "Send a file" },
        { MULTIPART, PART("name=file; filename=a", "123456789") END, "file", "limit of 8 bytes" },
        { MULTIPART, PART("name=file; filename=a", "") END, "file", "minimum of 1 byte." },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const sf_test_response *response = post(cases[i][0], cases[i][1]);
        sf_assert_status(response, 422);
        const char *sentence = json_string_value(
            json_object_get(json_object_get(response->json, "fieldErrors"), cases[i][2]));
        assert_has(sentence ? sentence : response->body, cases[i][3]);
        assert_non_null(sentence);
    }
}

static void the_query_and_path_are_typed_and_never_stand_in_for_the_body(void **state)
{
    sf_assert_json(ask("POST", "/form/1?sort=OLD", NULL, "text=ab&sort=new&id=9"), "all",
                   "{\"id\":1,\"sort\":\"old\",\"text\":\"ab\"}");
    const sf_test_response *response =
        ask("POST", "/form/0?text=ab&sort=x", SF_NAMES("Accept-Language: de"), "");
    assert_int_equal(json_object_size(json_object_get(response->json, "fieldErrors")), 3);
    assert_has(sf_test_json(response, "fieldErrors.id"), "mindestens 1");
    assert_has(sf_test_json(response, "fieldErrors.sort"), "new, old");
}

static void a_body_that_cannot_be_read_names_the_cause(void **state)
{
    const char *const cases[][3] = {
        { JSON, "{\"text\":", "invalid_json" },
        { JSON, "[]", "invalid_json" },
        { JSON, "{\"count\":1e999}", "invalid_json" },
        { JSON, "{\"text\":\"a\",\"text\":\"b\"}", "repeated_field" },
        { JSON, "{\"text\":\"a\\u0000\"}", "invalid_text" },
        { JSON, "{\"text\":\"\xff\"}", "invalid_text" },
        { FORM, "text=ab&text=cd", "repeated_field" },
        { FORM, "text=ab%00", "invalid_text" },
        { FORM, "%ff=1", "invalid_text" },
        { "multipart/form-data", END, "invalid_multipart" },
        { MULTIPART, "text=ab", "invalid_multipart" },
        { MULTIPART, PART("name=text", "ab"), "invalid_multipart" },
        { MULTIPART, PART("nom=text", "ab") END, "invalid_multipart" },
        { MULTIPART, PART("name=file; filename=\xff", "ab") END, "invalid_text" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const sf_test_response *response = post(cases[i][0], cases[i][1]);
        sf_assert_status(response, 400);
        sf_assert_json(response, "code", cases[i][2]);
    }
    sf_assert_status(post("text/plain", "text=ab"), 415);
    sf_assert_status(ask("POST", "/form/1", SF_NAMES("Content-Encoding: gzip"), "text=ab"), 415);
}

static const char *nested(size_t depth)
{
    return scratch_printf("{\"text\":\"[[\\\"\",\"x\":%s%s}", scratch_repeat("[", depth - 1),
                          scratch_repeat("]", depth - 1));
}

static const char *numbers(size_t count)
{
    return scratch_printf("{\"text\":\"ab\",\"x\":[0%s]}", scratch_repeat(",0", count - 3));
}

static void each_cap_holds_exactly(void **state)
{
    sf_assert_status(post(JSON, nested(32)), 200);
    sf_assert_json(post(JSON, nested(33)), "code", "too_deep");
    sf_assert_status(post(JSON, numbers(10000)), 200);
    sf_assert_json(post(JSON, numbers(10001)), "code", "too_many_fields");
    sf_assert_status(post(FORM, scratch_printf("text=ab%s", scratch_repeat("&x=", 999))), 200);
    sf_assert_json(post(FORM, scratch_printf("text=ab%s", scratch_repeat("&x=", 1000))), "code",
                   "too_many_fields");
    sf_assert_status(
        post(FORM, scratch_printf("text=ab&x=%s", scratch_repeat("x", (1 << 20) - 10))), 200);
    sf_assert_contains(post(FORM, scratch_repeat("x", (1 << 20) + 1)), "limit of 1048576 bytes");
}

static void a_deferred_body_is_absent_if_it_is_bad(void **state)
{
    sf_assert_header(sf_test_post(visitor, "/deferred", "text=a"), "X-Early", "present");
    assert_string_equal(sf_test_post(visitor, "/deferred", "text=a+b")->body, "text=a+b");
    const sf_test_response *response = sf_test_post(visitor, "/deferred", "text=a&text=b");
    sf_assert_status(response, 400);
    sf_assert_header(response, "X-Early", "absent");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, NULL)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(all_three_kinds_of_body_read_alike),
        TEST(objects_keep_declared_members_and_uploads_lose_their_folders),
        TEST(each_faulty_field_gets_a_sentence),
        TEST(the_query_and_path_are_typed_and_never_stand_in_for_the_body),
        TEST(a_body_that_cannot_be_read_names_the_cause),
        TEST(each_cap_holds_exactly),
        TEST(a_deferred_body_is_absent_if_it_is_bad),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
