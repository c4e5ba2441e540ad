#include "support/database.h"

#include "base/settings.h"

const char *sqlite_url(void)
{
    return scratch_printf("sqlite:%s/app.db", scratch_folder());
}

sf_status database_try_open(test_database *out, const char *url, const char *setting,
                            sf_error *error)
{
    *out = (test_database){ .arena = sf_arena_new(), .url = url };
    sf_settings *settings =
        sf_settings_load(out->arena, SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", url), setting));
    out->database = sf_database_configure(out->arena, settings, "unused", error);
    sf_status status = out->database ? sf_database_open(out->database, error) : error->status;
    if (status != SF_OK)
        database_close(out);
    return status;
}

test_database database_open(const char *url, const char *setting)
{
    test_database test;
    sf_error error;
    if (database_try_open(&test, url, setting, &error) != SF_OK)
        fail_msg("%s", error.message);
    return test;
}

void database_close(test_database *test)
{
    sf_arena_free(test->arena);
    test->arena = NULL;
}

static void free_arena(void *arena)
{
    sf_arena_free(arena);
}

sf_db *database_handle(test_database *test)
{
    return sf_database_handle(test->database,
                              sf_arena_defer(test->arena, free_arena, sf_arena_new()));
}

int64_t database_number(test_database *test, const char *query)
{
    sf_error error;
    sf_db *db = database_handle(test);
    sf_rows *rows = sf_db_query(db, scratch_printf("SELECT (%s) AS number", query));
    if (sf_db_status(db, &error) != SF_OK)
        fail_msg("%s", error.message);
    return sf_rows_int(rows, 0, "number");
}

void assert_db_failed(const sf_db *db, sf_status status, const char *part)
{
    sf_error error = { 0 };
    sf_db_status(db, &error);
    assert_has(error.message, part);
    assert_int_equal(error.status, status);
}
