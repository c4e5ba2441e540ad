#include "db/sql.h"
#include "support/scratch.h"

static void each_use_of_a_parameter_is_told(void **state)
{
    /* One letter for each parameter: Compared, part of a Value, or Stored. */
    static const struct {
        const char *uses, *sql;
    } cases[] = {
        { "SC", "update t set a = $1 where id=$2" },
        { "S", "UPDATE t SET a = $1 WHERE a <> $1" },
        { "VVS", "UPDATE t SET a = a + $1, b = coalesce($2, b), c = $3" },
        { "CVVS", "UPDATE t SET a = CASE WHEN b = $1 THEN $2 ELSE $3 END, c = $4;" },
        { "CS", "UPDATE t SET a = (SELECT b FROM u WHERE id = $1), c = $2 RETURNING a" },
        { "SVSV", "INSERT INTO t VALUES ($1, round($2)), ($3, $4::int)" },
        { "SSC", "INSERT INTO t VALUES ($1) ON CONFLICT (a) DO UPDATE SET b = $2 WHERE c < $3" },
        { "VCC", "INSERT INTO t SELECT $1 FROM u JOIN v ON v.id = $2 WHERE $3 IN (a, b)" },
        { "CC", "DELETE FROM t WHERE a = CASE WHEN b THEN 1 END OR c IN (SELECT $1) OR d = $2" },
        { "CCV", "SELECT a = $1 FROM t WHERE b IS DISTINCT FROM $2 LIMIT $3" },
        { "C", "WITH u AS (SELECT a FROM t) SELECT a = $1 FROM u" },
        { "CV", "WITH u AS (SELECT 1 FROM t WHERE a = $1) SELECT store($2)" },
        { "S", "UPDATE t SET \"where\" = 'it''s where', b = E'\\' where', c = $$ where $$, "
               "/* where */ -- where\n d = $1" },
        { "C", "UPDATE t SET a = $10, b = '$1' WHERE c = $1 AND d = 'unclosed" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (size_t n = 0; cases[i].uses[n]; n++)
            if ("CVS"[sf_sql_use_of(cases[i].sql, n + 1)] != cases[i].uses[n])
                fail_msg("$%zu is not %c in: %s", n + 1, cases[i].uses[n], cases[i].sql);
}

static void a_read_is_told_however_it_starts(void **state)
{
    assert_true(sf_sql_only_reads("\n select 1"));
    assert_true(sf_sql_only_reads("-- why\n/* update */ SELECT 1"));
    assert_true(sf_sql_only_reads("WITH a AS (SELECT updated_at FROM t) SELECT * FROM a"));
    assert_true(sf_sql_only_reads("with a AS (SELECT 'delete') SELECT replace(b, 'c', 'd')"));

    assert_false(sf_sql_only_reads(""));
    assert_false(sf_sql_only_reads("/* SELECT */ INSERT INTO t SELECT 1"));
    assert_false(sf_sql_only_reads("WITH a AS (SELECT 1) insert into t SELECT * FROM a"));
    assert_false(sf_sql_only_reads("WITH a AS (SELECT 1) REPLACE INTO t SELECT * FROM a"));
    assert_false(sf_sql_only_reads("WITH a AS (SELECT 1) UPDATE t SET b = 1"));
    assert_false(sf_sql_only_reads("WITH a AS (DELETE FROM t RETURNING b) SELECT * FROM a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_use_of_a_parameter_is_told),
        cmocka_unit_test(a_read_is_told_however_it_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
