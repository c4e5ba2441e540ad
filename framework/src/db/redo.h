/*
 * The record of a SQLite transaction, from which it can be run again. It holds each statement with
 * its values, the times and random bytes that it drew, and a digest of its result. So a second run
 * gives the app's results again, or else is known not to.
 */
#ifndef SF_DB_REDO_H
#define SF_DB_REDO_H

#include "db/driver.h"

#include <sqlite3.h>

/* Start with an arena, and all else zeroed. */
typedef struct sf_redo {
    sf_arena *arena;
    struct sf_redo_step *first, *last;
    size_t size;
    int64_t last_rowid; /* what last_insert_rowid() gave at its start */
} sf_redo;

/* Whether a statement with these values would fit into the record. */
bool sf_redo_has_room(const sf_redo *redo, const sf_db_call *call);

/* Runs a statement, whose status is in `status`. True if it has succeeded and is on record. */
bool sf_redo_record(sf_redo *redo, sf_db_link *link, const sf_db_call *call, sf_rows *rows,
                    sf_status *status, sf_error *error);

/* Runs the statements again, in the link's open transaction. It fails if a result differs. */
sf_status sf_redo_run(const sf_redo *redo, sf_db_link *link, sf_error *error);

typedef enum sf_draw_kind { SF_DRAW_TIME, SF_DRAW_RANDOM } sf_draw_kind;

/* For bytes that differ from run to run. A first run keeps them, and a second gets those back. */
void sf_redo_draw(sf_draw_kind kind, void *bytes, size_t size);

/* Gives a connection a random() and a randomblob() that go through sf_redo_draw. */
int sf_redo_watch_random(sqlite3 *db);

#endif
