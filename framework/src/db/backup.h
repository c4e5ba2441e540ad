/* Copying a SQLite file that may be in use. */
#ifndef SF_DB_BACKUP_H
#define SF_DB_BACKUP_H

#include <sf/error.h>

/* Whether the file starts as a SQLite database does. This process must not have it open. */
bool sf_sqlite_is_file(const char *path);

/* Whether such a file ends inside a page. SQLite would read the missing bytes as zeros. */
bool sf_sqlite_is_cut(const char *path);

typedef struct sf_sqlite_copy {
    const char *from;
    const char *to; /* must not exist */
    bool of_an_app; /* refuses a database that no app has migrated */

    /* Runs at the moment that the copy shows, while nobody can write. May be NULL. */
    sf_status (*while_locked)(void *data, sf_error *error);
    void *data;
} sf_sqlite_copy;

/* Makes a consistent, private and durable copy, or leaves nothing. SF_INVALID for a damaged file.
 */
sf_status sf_sqlite_copy_run(const sf_sqlite_copy *copy, sf_error *error);

#endif
