/* A page reads plain rows where they lie, and must show just what their tree would. */
/* test: on-postgresql */
#include "support/postgresql.h"
#include "support/site.h"

#include <string.h>

static const char page[] =
    "{{#rows}}({{a}}|{{{a}}}|{{b}}|{{#a}}A{{.}}{{/a}}{{^a}}no A{{/a}}|{{^b}}no B{{/b}}|{{a.b}}|"
    "{{outer}}|{{app}}|{{.}}|{{#.}}row{{/.}}|{{#part}}{{>*part}}{{/part}}){{/rows}}"
    "{{^rows}}none{{/rows}}{{rows}} {{rows.0.a}} {{rows.1.a}} {{rows.9.a}} {{rows.-1.a}} {{rows.a}}"
    "{{#empty}}not empty{{/empty}}";

static const char *query;

static sf_response *draw(sf_request *req)
{
    sf_rows *rows = sf_db_run(sf_request_db(req), query, NULL, 0);
    sf_data data = sf_request_has(req, "tree") ? SF_DATA(sf_rows_json(rows)) : SF_DATA(rows);
    return sf_reply_template(req, 200, "page.html",
                             SF_JSON("rows", data, "outer", "O", "b", "hidden", "app", "own",
                                     "empty", sf_json_keep(sf_request_arena(req), json_array())));
}

static const sf_module module = {
    ROUTES(ROUTE(SF_GET("/", draw), .page = true,
                 .fields = SF_FIELDS({ .name = "tree", .in = SF_QUERY }))),
    .files = (const sf_file[]){ { "templates/page.html", page, sizeof page - 1, NULL },
                                { "templates/part.html", "part {{a}}", 10, NULL },
                                { 0 } },
};

static void rows_and_their_tree_give_the_same_page(void **state)
{
    static const char *const cases[][2] = {
        { "SELECT '<i>\"ż\" & a text of more than ''one'' block</i>' AS a, 7 AS b",
          "(&lt;i&gt;&quot;ż&quot; &amp; a text of more than &#39;one&#39; block&lt;/i&gt;|<i>" },
        { "SELECT '' AS a, 0 AS b UNION ALL SELECT 'x', -5", "|no B||O|own||row|)(x|x|-5|Ax|" },
        { "SELECT 1 AS a, NULL AS b, 2 AS outermost", "(1|1||A1|no B||O|" },
        { "SELECT 1 = 1 AS a, 1 = 0 AS b", "|no B|" },
        { "SELECT 3 AS a, 'part.html' AS part", "|hidden|A3|||O|own||row|part 3)" },
        { "SELECT 1 AS a WHERE 1 = 0", "none" },
        { "SELECT 1.5 AS a", "(1.5|" },
        { "SELECT 1 AS \"a:bool\"", "(true|" },
        { "SELECT 4 AS \"a.b\"", "|4|O|" },
        { "SELECT 1 AS a, 2 AS a", "(2|" },
    };
    site_start(module, with_test_database((const char *const[]){ NULL }));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        query = cases[i][0];
        const sf_test_response *direct = ask("GET", "/", NULL, NULL);
        sf_assert_contains(direct, cases[i][1]);
        assert_string_equal(direct->body, ask("GET", "/?tree=1", NULL, NULL)->body);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_and_their_tree_give_the_same_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
