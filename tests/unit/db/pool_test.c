/* What a pool gives back when it is not needed. */
#include "support/database.h"

#include "db/pool.h"

#include <sqlite3.h>

enum { LINKS = 3 };

static void take_and_give(sf_db_pool *pool, sf_db_link **links, int count)
{
    sf_error error;
    for (int i = 0; i < count; i++)
        assert_non_null(links[i] = sf_db_pool_take(pool, &error));
    for (int i = count; i-- > 0;)
        sf_db_pool_give(links[i]);
}

static int count_open(sf_db_link *const *links)
{
    int open = 0;
    for (int i = 0; i < LINKS; i++)
        open += links[i]->connection != NULL;
    return open;
}

static void spare_connections_close_and_open_again(void **state)
{
    test_database test = database_open(sqlite_url(), NULL);
    sf_db_pool *pool = test.database->readers;
    sf_db_link *links[LINKS], *busy[LINKS];
    take_and_give(pool, links, LINKS);
    assert_false(sf_database_close_unused(test.database));

    take_and_give(pool, busy, 2);
    assert_true(sf_database_close_unused(test.database));
    assert_int_equal(count_open(links), 2);
    assert_true(sf_database_close_unused(test.database));
    assert_false(sf_database_close_unused(test.database));
    assert_int_equal(count_open(links), 1);

    take_and_give(pool, links, LINKS);
    assert_int_equal(count_open(links), LINKS);
    assert_int_equal(database_number(&test, "SELECT 7 AS n"), 7);
    database_close(&test);
}

static int cached_bytes(sf_db_pool *pool)
{
    sf_db_link *link;
    int bytes;
    take_and_give(pool, &link, 1);
    sqlite3_db_status(link->connection, SQLITE_DBSTATUS_CACHE_USED, &bytes, &(int){ 0 }, 0);
    return bytes;
}

static void idle_connections_give_up_their_cached_pages(void **state)
{
    test_database test = database_open(sqlite_url(), NULL);
    sf_db *db = database_handle(&test);
    sf_db_query(db, "CREATE TABLE a (text TEXT)");
    sf_db_query(db, "INSERT INTO a VALUES ($1)", scratch_repeat("x", 500000));
    assert_int_equal(database_number(&test, "SELECT length(text) AS n FROM a"), 500000);
    sf_db_pool *const pools[] = { test.database->readers, test.database->writers };
    for (size_t i = 0; i < SF_COUNT(pools); i++)
        assert_true(cached_bytes(pools[i]) > 400000);

    sf_database_empty_caches(test.database);
    for (size_t i = 0; i < SF_COUNT(pools); i++)
        assert_true(cached_bytes(pools[i]) < 50000);
    assert_int_equal(database_number(&test, "SELECT length(text) AS n FROM a"), 500000);
    database_close(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spare_connections_close_and_open_again),
        cmocka_unit_test(idle_connections_give_up_their_cached_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
