/* Numbers in an app that has called setlocale for a language with a decimal comma. */
/* test: on-postgresql */
#include "support/postgresql.h"
#include "support/site.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The system may have no such locale, so this is C.UTF-8 with a comma for each point. */
static void use_decimal_comma(void)
{
    const char *folder = scratch_folder();
    assert_int_equal(mkdir(scratch_printf("%s/comma", folder), 0700), 0);
    FILE *from = fopen("/usr/lib/locale/C.utf8/LC_NUMERIC", "rb");
    if (!from)
        from = fopen("/usr/lib/locale/C.UTF-8/LC_NUMERIC", "rb");
    assert_non_null(from);
    FILE *to = fopen(scratch_printf("%s/comma/LC_NUMERIC", folder), "wb");
    assert_non_null(to);
    for (int c; (c = getc(from)) != EOF;)
        putc(c == '.' ? ',' : c, to);
    fclose(from);
    assert_int_equal(fclose(to), 0);

    setenv("LOCPATH", folder, 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
    assert_string_equal(scratch_printf("%.1f", 1.5), "1,5");
}

static sf_response *echo(sf_request *req)
{
    sf_rows *rows = sf_db_query(sf_request_db(req),
                                "SELECT CAST($1 AS DOUBLE PRECISION) AS r, 2.25 AS n, '3.5' AS t",
                                sf_request_number(req, "x"));
    return sf_reply_template(req, 200, "numbers.txt",
                             SF_JSON("rows", rows, "t", sf_rows_real(rows, 0, "t")));
}

static void numbers_keep_their_point(void **state)
{
    static const char page[] = "{{rows.0.r}} {{rows.0.n}} {{t}}";
    use_decimal_comma();
    site_start(
        (sf_module){
            ROUTES(
                ROUTE(SF_POST("/", echo),
                      .fields = SF_FIELDS({ .name = "x", .type = SF_NUMBER, .range = "0.5..2" }))),
            .files = (const sf_file[]){ { "templates/numbers.txt", page, sizeof page - 1, NULL },
                                        { 0 } } },
        with_test_database((const char *const[]){ NULL }));
    assert_string_equal(sf_test_post(visitor, "/", "x=1.5")->body, "1.5 2.25 3.5");
    assert_string_equal(sf_test_post(visitor, "/", "{\"x\":0.75}")->body, "0.75 2.25 3.5");
    sf_assert_status(sf_test_post(visitor, "/", "x=0.25"), 422);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(numbers_keep_their_point) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
