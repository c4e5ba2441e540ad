/* The database layer without an app, and the tests that it must pass on every database. */
#ifndef SUPPORT_DATABASE_H
#define SUPPORT_DATABASE_H

#include "db/database.h"
#include "support/process.h"

/* A table of migrations, from pairs made with MIGRATION. */
#define MIGRATIONS(...) ((const sf_file[]){ __VA_ARGS__, { 0 } })
#define MIGRATION(name, sql)                                                                       \
    {                                                                                              \
        .path = "migrations/" name, .data = (sql)                                                  \
    }

typedef struct test_database {
    sf_arena *arena;
    sf_database *database;
    const char *url;
} test_database;

/* Returns the URL of a new, empty database. */
typedef const char *database_maker(void);

const char *sqlite_url(void);

/* Configures and opens it, which may fail. `setting` is one more "NAME=value", or NULL. */
sf_status database_try_open(test_database *out, const char *url, const char *setting,
                            sf_error *error);

/* The same where it must succeed. */
test_database database_open(const char *url, const char *setting);

/* Closes it, after all the handles below. */
void database_close(test_database *test);

/* A new handle, in an arena of its own. */
sf_db *database_handle(test_database *test);

/* The one integer that the query gives, on a new handle. */
int64_t database_number(test_database *test, const char *query);

/* Fails the test unless the handle has this status and `part` in its message. */
void assert_db_failed(const sf_db *db, sf_status status, const char *part);

/* Each returns how many of its tests failed. */
int run_query_suite(database_maker *make);
int run_migration_suite(database_maker *make);
int run_walk_suite(database_maker *make);

#endif
