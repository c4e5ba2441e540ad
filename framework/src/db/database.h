/* The pool of connections behind every sf_db. */
#ifndef SF_DB_DATABASE_H
#define SF_DB_DATABASE_H

#include "base/scope.h"

#include <sf/arena.h>
#include <sf/db.h>
#include <sf/file.h>
#include <sf/settings.h>

typedef struct sf_database sf_database;

/* Reads SF_DATABASE_URL and connects to nothing. The arena owns the result; NULL on failure. */
sf_database *sf_database_configure(sf_arena *arena, sf_settings *settings, const char *data_dir,
                                   sf_error *error);

/* Whether the database is a server that other hosts may share. */
bool sf_database_is_remote(const sf_database *database);

/* The path of a SQLite database, or else NULL. */
const char *sf_database_file(const sf_database *database);

/* Lets tables with this prefix, if any, use the reserve. Call it before the database is open. */
void sf_database_share_reserve(sf_database *database, sf_arena *arena, const char *prefix);

/* Makes the first connection, so that a database that cannot be used stops start-up. */
sf_status sf_database_open(sf_database *database, sf_error *error);

/*
 * Call it every few seconds. It closes the spare connections that have not been needed since the
 * last call, or for a dozen calls if they are to a server. Returns whether there were any.
 */
bool sf_database_close_unused(sf_database *database);

/* Frees the pages that idle connections have cached. */
void sf_database_empty_caches(sf_database *database);

/*
 * Warns of an open database whose encoding cannot hold all text. It refuses one that is
 * still empty, since nothing is lost by making it again.
 */
sf_status sf_database_check_encoding(sf_database *database, const sf_logger *logger,
                                     sf_error *error);

/* Fails if the module's migrations are misnamed, or the database has one that `files` lacks. */
sf_status sf_database_check(sf_database *database, const char *module, const sf_file *files,
                            sf_error *error);

/* Checks likewise, then applies the migrations that the database lacks. `files` may be NULL. */
sf_status sf_database_migrate(sf_database *database, const char *module, const sf_file *files,
                              sf_error *error);

/*
 * For work that claims success: fails the handle if its open transaction has changed rows, or if
 * nobody has looked at a violated constraint.
 */
void sf_db_expect_committed(sf_db *db);

/* A statement that has to be stored together with a handle's next change. */
typedef struct sf_db_companion {
    const char *sql;
    const sf_value *values;
    size_t count;
    const char *if_unchanged; /* the cause of the failure, if it changes no row */
} sf_db_companion;

/*
 * Runs the companion, which it borrows, in the next transaction that commits a change; a write
 * outside one gets one. If it changes no row, nothing is stored and the handle fails with
 * SF_UNAVAILABLE. NULL takes it back.
 */
void sf_db_join_commit(sf_db *db, const sf_db_companion *companion);

/*
 * As sf_db_after_commit, but ahead of those calls, and on SQLite in the order in which this
 * process's transactions wrote. Another thread may make the call while all writers wait, so it must
 * neither block nor use the database.
 */
void sf_db_in_commit_order(sf_db *db, void (*call)(void *data), void *data);

/* How often the handle has committed a change. */
size_t sf_db_commit_count(const sf_db *db);

/* Whether any statement of the handle has changed a row. */
bool sf_db_has_written(const sf_db *db);

/* A handle that lives in the arena, never NULL. It takes a connection only while it needs one. */
sf_db *sf_database_handle(sf_database *database, sf_arena *arena);

#endif
