#include "support/site.h"
#include "json/json.h"

#include <math.h>

static json_t *random_json(unsigned short *seed, int depth)
{
    char text[8] = { 0 };
    for (long i = nrand48(seed) % 8; i-- > 0;)
        text[i] = (char)(nrand48(seed) % 128);
    json_t *leaves[] = { json_stringn(text, 8),
                         json_string("é語\xf0\x9f\x94\x91"),
                         json_integer(jrand48(seed) * INT64_C(4294967296)),
                         json_real((double)jrand48(seed) / 4),
                         json_true(),
                         json_false(),
                         json_null() };
    json_t *value = depth == 0          ? json_incref(leaves[nrand48(seed) % 7])
                    : nrand48(seed) % 2 ? json_array()
                                        : json_object();
    for (size_t i = 0; i < COUNT(leaves); i++)
        json_decref(leaves[i]);
    for (long i = depth ? nrand48(seed) % 4 : 0; i > 0; i--) {
        json_t *member = random_json(seed, depth - 1);
        if (json_is_array(value))
            json_array_append_new(value, member);
        else
            json_object_set_new(value, text + i, member);
    }
    return value;
}

static void json_is_written_as_jansson_writes_it_and_a_circle_is_noticed(void **state)
{
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < 2000; i++) {
        json_t *value = random_json(seed, i % 5);
        sf_buffer out = { .arena = scratch_arena() };
        assert_true(sf_json_write(&out, value));
        assert_string_equal(out.data,
                            scratch_defer(free, json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)));
        json_decref(value);
    }
    json_t *outer = json_pack("[[]]");
    json_array_append(json_array_get(outer, 0), outer);
    assert_false(sf_json_write(&(sf_buffer){ .arena = scratch_arena() }, outer));
    json_array_clear(outer);
    json_decref(outer);
}

static const char *written(sf_data data)
{
    sf_buffer direct = { .arena = scratch_arena() }, from_tree = direct;
    sf_json_write_data(&direct, data);
    assert_true(sf_json_write(&from_tree, sf_json_make(scratch_arena(), data)));
    assert_string_equal(direct.data, from_tree.data);
    return direct.data;
}

static void a_double_is_as_short_as_it_was_typed_and_reads_back_exactly(void **state)
{
    assert_string_equal(written(SF_JSON("a", 19.99, "b", 0.1 + 0.2, "c", 5.0, "d", -1e300)),
                        "{\"a\":19.99,\"b\":0.30000000000000004,\"c\":5.0,\"d\":-1e+300}");
    unsigned short seed[3] = { 4, 5, 6 };
    for (int i = 0; i < 2000; i++) {
        double number = ldexp(erand48(seed), i - 1000);
        const char *text = written(SF_DATA(number));
        assert_true(json_real_value(sf_json_parse(scratch_arena(), text, strlen(text), NULL)) ==
                    number);
    }
}

static void each_c_type_becomes_its_own_kind_of_json(void **state)
{
    const char *absent = NULL;
    assert_string_equal(
        written(SF_JSON("big", INT64_MIN, "size", (size_t)1000000000, "yes", true, "no", false,
                        "text", "a\"é", "absent", absent, "null", NULL, "list", SF_NAMES("x", "y"),
                        "inner", SF_JSON("empty", SF_JSON()), "tree", json_true())),
        "{\"big\":-9223372036854775808,\"size\":1000000000,\"yes\":true,\"no\":false,"
        "\"text\":\"a\\\"é\",\"absent\":null,\"null\":null,\"list\":[\"x\",\"y\"],"
        "\"inner\":{\"empty\":{}},\"tree\":true}");
}

static sf_response *misfit(sf_request *req)
{
    const sf_data misfits[] = { SF_DATA("caf\xe9"), SF_DATA(NAN), SF_DATA(UINT64_MAX),
                                SF_DATA((void *)req), SF_JSON((char *)NULL, 1) };
    sf_data data = SF_JSON("value", misfits[sf_request_int(req, "n")]);
    return sf_request_header(req, "Page") ? sf_reply_template(req, 200, "footer.html", data)
                                          : sf_reply(req, 200, data);
}

static void what_json_cannot_hold_is_a_mistake(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/:n", misfit))) }, NULL);
    for (int i = 0; i < 10; i++) {
        const sf_test_response *response =
            ask("GET", scratch_printf("/%d", i / 2), i % 2 ? SF_NAMES("Page: 1") : NULL, NULL);
        sf_assert_status(response, 500);
        assert_has(response->log, "SF_JSON was given");
    }
}

static void text_that_is_not_json_is_the_callers_to_answer(void **state)
{
    sf_arena *arena = scratch_arena();
    for (const char *const *text =
             SF_NAMES("{", "", "{\"a\":1,\"a\":2}", "\"\xff\"", "1 2", scratch_repeat("[", 3000));
         *text; text++) {
        sf_error error;
        assert_null(sf_json_parse(arena, *text, strlen(*text), &error));
        assert_int_equal(error.status, SF_INVALID);
        assert_false(sf_arena_failed(arena));
    }
    json_t *list = sf_json_parse(arena, "\xef\xbb\xbf[1]\r\n", 8, NULL);
    sf_json_push(arena, list, SF_JSON("a", 2));
    assert_string_equal(written(SF_DATA(list)), "[1,{\"a\":2}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_written_as_jansson_writes_it_and_a_circle_is_noticed),
        cmocka_unit_test(a_double_is_as_short_as_it_was_typed_and_reads_back_exactly),
        cmocka_unit_test(each_c_type_becomes_its_own_kind_of_json),
        cmocka_unit_test(what_json_cannot_hold_is_a_mistake),
        cmocka_unit_test(text_that_is_not_json_is_the_callers_to_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
