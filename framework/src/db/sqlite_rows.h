/* Copying a result out of SQLite. Running out of memory marks the rows' arena. */
#ifndef SF_DB_SQLITE_ROWS_H
#define SF_DB_SQLITE_ROWS_H

#include "db/rows.h"
#include "db/statements.h"

#include <sqlite3.h>

/* Call it after the first step, which may prepare the statement anew, with other columns. */
void sf_sqlite_read_columns(sf_db_statement *entry, sf_rows *rows);

/* Appends the row at which the statement stands. False if the arena has failed. */
bool sf_sqlite_read_row(const sf_db_statement *entry, sf_rows *rows);

/* Notes which constraint the connection's latest statement has violated. */
void sf_sqlite_read_violation(sqlite3 *db, sf_rows *rows);

#endif
