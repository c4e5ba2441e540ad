/* What SQLite's driver offers beyond driver.h. */
#ifndef SF_DB_SQLITE_DRIVER_H
#define SF_DB_SQLITE_DRIVER_H

#include "db/driver.h"

/* Runs one statement without parameters or rows, and keeps it prepared. */
sf_status sf_sqlite_do(sf_db_link *link, const char *sql, sf_error *error);

#endif
