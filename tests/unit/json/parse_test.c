#include "support/site.h"

static int host_blocks, secrets_freed;

/* A host program's allocator, whose blocks free() would not take. */
static void *host_allocate(size_t size)
{
    size_t *block = calloc(1, 2 * sizeof *block + size);
    *block = size;
    host_blocks++;
    return block + 2;
}

static void host_release(void *memory)
{
    size_t *block = (size_t *)memory - 2;
    secrets_freed += memmem(memory, *block, "hunter2", 7) != NULL;
    host_blocks--;
    free(block);
}

static sf_response *use_password(sf_request *req)
{
    const char *password = sf_request_field(req, "password");
    assert_non_null(sf_json_make(sf_request_arena(req), SF_JSON("copy", password)));
    return sf_reply_empty(req, strstr(password, "hunter2") ? 204 : 400);
}

/* It comes first, since a host sets its allocator before anything else uses Jansson. */
static void a_hosts_allocator_stays_and_is_given_back_no_password(void **state)
{
    json_set_alloc_funcs(host_allocate, host_release);
    json_t *hosts_own = json_string("made before the app");
    const sf_route *route = ROUTE(SF_POST("/", use_password),
                                  .fields = SF_FIELDS({ .name = "password", .required = true }));
    sf_test *test = sf_test_new(site_options((sf_module){ ROUTES(route) }), NULL);
    sf_test_client *client = sf_test_connect(test, NULL);
    sf_assert_status(sf_test_post(client, "/", "{\"password\":\"my\\thunter2 is rather long\"}"),
                     204);
    sf_assert_status(sf_test_post(client, "/", "password=hunter2&also=hunter2&hunter2"), 204);
    sf_assert_status(sf_test_post(client, "/", "{\"a\":[{\"password\":\"hunter2\"}],"), 400);
    sf_test_free(test);
    json_decref(hosts_own);
    json_set_alloc_funcs(malloc, free);
    assert_int_equal(host_blocks, 0);
    assert_int_equal(secrets_freed, 0);
}

static void any_text_is_read_as_jansson_reads_it(void **state)
{
    static const char *const pieces[] = {
        "{",
        "}",
        "[",
        "]",
        ",",
        ":",
        " ",
        "\n",
        "\f",
        "\v",
        "\"",
        "\"a\"",
        "\"\\u0061\":",
        "\"a\":",
        "\"b\\n\":\"c\\t\"",
        "\\",
        "\\ud83d",
        "\\ude00",
        "\"\\uD83D\\uDE00\"",
        "\\u0000",
        "\\u00e9",
        "\xc3\xa9",
        "\xc0\x80",
        "\xed\xa0\x80",
        "\x7f",
        "\x01",
        "0",
        "1",
        "-",
        "+",
        ".",
        "e",
        "1e999",
        "9223372036854775807",
        "-9223372036854775808",
        "2.5E-3",
        "true",
        "false",
        "null",
        "tru",
        "/",
    };
    static const char *const frames[][2] = { { "", "" },     { "[", "]" },       { "{", "}" },
                                             { "\"", "\"" }, { "{\"a\":", "}" }, { "[] ", "" } };
    unsigned seed = 7;
    int accepted = 0;
    for (int round = 0; round < 60000; round++) {
        sf_arena *arena = sf_arena_new();
        sf_buffer inner = { .arena = arena };
        for (int left = 1 + rand_r(&seed) % 4; left; left--)
            sf_buffer_printf(&inner, "%s", pieces[(size_t)rand_r(&seed) % COUNT(pieces)]);
        const char *const *frame = frames[(size_t)round % COUNT(frames)];
        const char *text =
            sf_arena_printf(arena, "%s%s%s", frame[0], sf_buffer_text(&inner), frame[1]);
        json_t *expected = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
        json_t *parsed = sf_json_parse(arena, text, strlen(text), NULL);
        if (expected ? !json_equal(expected, parsed) : parsed != NULL)
            fail_msg("They differ on: %s", text);
        accepted += expected != NULL;
        json_decref(expected);
        sf_arena_free(arena);
    }
    assert_in_range(accepted, 3000, 30000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hosts_allocator_stays_and_is_given_back_no_password),
        cmocka_unit_test(any_text_is_read_as_jansson_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
