#include "http/json.h"
#include "support/support.h"

static json_t *random_json(unsigned short *seed, int depth)
{
    char text[8] = { 0 };
    for (long i = nrand48(seed) % 8; i-- > 0;)
        text[i] = (char)(nrand48(seed) % 128);
    json_t *leaves[] = { json_stringn(text, 8),
                         json_string("é語\xf0\x9f\x94\x91"),
                         json_integer(jrand48(seed) * INT64_C(4294967296)),
                         json_real(erand48(seed)),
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_written_as_jansson_writes_it_and_a_circle_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
