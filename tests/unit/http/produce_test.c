/* Produced responses, and exports in JSON and CSV. */
#include "support/site.h"

typedef struct counting {
    int next;
    int fail_at;
    const char *how;
} counting;

static int calls;
static int pieces_alive, most_alive;

static void piece_freed(void *unused)
{
    pieces_alive--;
}

static sf_status do_nothing(sf_request *req, sf_outcome outcome, sf_error *error)
{
    return SF_OK;
}

static bool count_up(sf_request *req, sf_buffer *out, void *state)
{
    counting *self = state;
    calls++;
    sf_arena_defer(sf_request_arena(req), piece_freed, self);
    if (++pieces_alive > most_alive)
        most_alive = pieces_alive;

    sf_db *db = sf_request_db(req);
    const char *how = self->next == self->fail_at ? self->how : "";
    if (strcmp(how, "query") == 0)
        sf_db_query(db, "SELECT * FROM nowhere");
    if (strcmp(how, "header") == 0)
        sf_reply_header(req, "X-Late", "1");
    if (strcmp(how, "hook") == 0)
        sf_request_after(req, do_nothing);
    if (strcmp(how, "field") == 0)
        sf_request_field(req, "undeclared");
    if (strcmp(how, "uncommitted") == 0) {
        sf_db_begin(db);
        sf_db_query(db, "INSERT INTO things (id) VALUES (1)");
    }
    sf_buffer_printf(out, "%d ", self->next);
    return ++self->next < sf_request_int(req, "to");
}

static sf_response *numbers(sf_request *req)
{
    counting state = { .fail_at = (int)sf_request_int(req, "at"),
                       .how = sf_request_field(req, "how") };
    return sf_reply_produced(req, "text/plain", count_up, &state, sizeof state);
}

static sf_walk *things(sf_request *req)
{
    return sf_walk_query(sf_request_arena(req), "id", "SELECT id, name FROM things WHERE id > $1",
                         0);
}

static sf_response *as_json(sf_request *req)
{
    return sf_reply_walk_json(req, "things", things(req));
}

static sf_response *as_array(sf_request *req)
{
    return sf_reply_walk_json(req, NULL, things(req));
}

static sf_response *typed_csv(sf_request *req)
{
    return sf_reply_walk_csv(
        req, sf_walk_query(sf_request_arena(req), "id", "SELECT 1 AS id, 0 AS \"last.seen:time\""));
}

static sf_response *as_csv(sf_request *req)
{
    return sf_reply_walk_csv(req, things(req));
}

static sf_response *buffered(sf_request *req)
{
    sf_rows *rows = sf_db_query(sf_request_db(req), "SELECT id, name FROM things ORDER BY id");
    return sf_reply(req, 200, SF_JSON("things", rows));
}

static const sf_module module = {
    ROUTES(ROUTE(SF_GET("/numbers", numbers),
                 .fields = SF_FIELDS({ .name = "to", .type = SF_INTEGER, .in = SF_QUERY },
                                     { .name = "at", .type = SF_INTEGER, .in = SF_QUERY },
                                     { .name = "how", .in = SF_QUERY, .fallback = "well" })),
           ROUTE(SF_GET("/json", as_json)), ROUTE(SF_GET("/array", as_array)),
           ROUTE(SF_GET("/csv", as_csv)), ROUTE(SF_GET("/typed", typed_csv)),
           ROUTE(SF_GET("/buffered", buffered))),
};

static void run_sql(const char *sql)
{
    assert_int_equal(sf_rows_status(sf_db_query(sf_test_task(site)->db, sql)), SF_OK);
}

static int start(void **state)
{
    site_start(module, NULL);
    run_sql("CREATE TABLE things (id INTEGER PRIMARY KEY, name TEXT)");
    calls = most_alive = 0;
    return 0;
}

static void pieces_arrive_in_order_and_each_is_freed_before_the_next(void **state)
{
    const sf_test_response *response = sf_test_get(visitor, "/numbers?to=4");
    assert_string_equal(response->body, "0 1 2 3 ");
    sf_assert_header(response, "Transfer-Encoding", "chunked");
    assert_false(response->cut);

    sf_test_get(visitor, "/numbers?to=1000");
    assert_int_equal(most_alive, 2); /* the first, and the latest */
    assert_int_equal(pieces_alive, 0);
    sf_assert_header(sf_test_get(visitor, "/numbers?to=1"), "Content-Length", "2");
}

static void a_head_produces_nothing(void **state)
{
    const sf_test_response *response = ask("HEAD", "/numbers?to=4", NULL, NULL);
    sf_assert_header(response, "Content-Type", "text/plain");
    sf_assert_header(response, "Content-Length", NULL);
    assert_int_equal(calls, 0);
}

static void a_failure_in_the_first_piece_is_a_500(void **state)
{
    const sf_test_response *response = sf_test_get(visitor, "/numbers?to=4&at=0&how=query");
    sf_assert_status(response, 500);
    assert_false(response->cut);
    assert_int_equal(calls, 1);
}

static void a_later_failure_is_logged_and_cuts_the_response(void **state)
{
    static const char *const causes[][2] = { { "query", "no such table" },
                                             { "header", "after the head was sent" },
                                             { "hook", "after the head was sent" },
                                             { "field", "undeclared" },
                                             { "uncommitted", "never committed" } };
    for (size_t i = 0; i < COUNT(causes); i++) {
        const sf_test_response *response =
            sf_test_get(visitor, scratch_printf("/numbers?to=4&at=2&how=%s", causes[i][0]));
        assert_true(response->cut);
        assert_string_equal(response->body, "0 1 ");
        assert_has(response->log, causes[i][1]);
        assert_has(response->log, "response cut");
    }
}

static void a_walk_gives_the_json_of_a_buffered_reply(void **state)
{
    assert_string_equal(sf_test_get(visitor, "/json")->body, "{\"things\":[]}");
    assert_string_equal(sf_test_get(visitor, "/array")->body, "[]");
    run_sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) "
            "INSERT INTO things SELECT i, 'thing \"' || i FROM n");
    const sf_test_response *response = sf_test_get(visitor, "/json");
    sf_assert_header(response, "Transfer-Encoding", "chunked");
    assert_string_equal(response->body, sf_test_get(visitor, "/buffered")->body);
    assert_int_equal(count_of(sf_test_get(visitor, "/csv")->body, "\r\n"), 5001);
}

static void a_walk_gives_csv_under_a_line_of_names(void **state)
{
    assert_string_equal(sf_test_get(visitor, "/typed")->body,
                        "\xEF\xBB\xBFid,last.seen\r\n1,1970-01-01T00:00:00.000Z\r\n");
    assert_string_equal(sf_test_get(visitor, "/csv")->body, "\xEF\xBB\xBFid,name\r\n");
    run_sql("INSERT INTO things VALUES (1, '=A1'), (2, NULL), (3, 'Zoë')");
    assert_string_equal(sf_test_get(visitor, "/csv")->body,
                        "\xEF\xBB\xBFid,name\r\n1,\"'=A1\"\r\n2,\r\n3,Zoë\r\n");
}

static void csv_cells_stay_text(void **state)
{
    static const char *const cases[][2] = {
        { "plain", "plain" },        { "", "\"\"" },           { "a,b", "\"a,b\"" },
        { "a;=1", "\"a;=1\"" },      { "a\"b", "\"a\"\"b\"" }, { "a\nb", "\"a\nb\"" },
        { "=1+1", "\"'=1+1\"" },     { "+1", "\"'+1\"" },      { "@A", "\"'@A\"" },
        { " \t=1", "\"' \t=1\"" },   { "-1+1", "\"'-1+1\"" },  { "-", "\"'-\"" },
        { "-1.5+A", "\"'-1.5+A\"" }, { "-12.5", "-12.5" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sf_buffer out = { .arena = scratch_arena() };
        sf_csv_add_row(&out, cases[i], 1);
        assert_string_equal(out.data, scratch_printf("%s\r\n", cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(pieces_arrive_in_order_and_each_is_freed_before_the_next, start),
        cmocka_unit_test_setup(a_head_produces_nothing, start),
        cmocka_unit_test_setup(a_failure_in_the_first_piece_is_a_500, start),
        cmocka_unit_test_setup(a_later_failure_is_logged_and_cuts_the_response, start),
        cmocka_unit_test_setup(a_walk_gives_the_json_of_a_buffered_reply, start),
        cmocka_unit_test_setup(a_walk_gives_csv_under_a_line_of_names, start),
        cmocka_unit_test(csv_cells_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
