/* The parts of the PostgreSQL driver. */
#ifndef SF_DB_POSTGRESQL_H
#define SF_DB_POSTGRESQL_H

#include "db/driver.h"

#include <libpq-fe.h>

/* postgresql_wire.c: connecting, waiting for answers, and naming failures. */

/* Opens a connection that never blocks on sending. */
sf_status sf_postgresql_connect(sf_db_link *link, sf_error *error);

/* Whether an idle connection is still good. A server that went away has left something to read. */
bool sf_postgresql_alive(const sf_db_link *link);

void sf_postgresql_close(sf_db_link *link);

typedef enum sf_postgresql_wait {
    SF_WAIT_BOUNDED, /* by the link's timeout */
    SF_WAIT_PATIENT, /* for as long as it takes */
    SF_WAIT_TRIAL    /* bounded, and SF_FAILED leaves the link open */
} sf_postgresql_wait;

/*
 * Takes the answer to what a PQsend function returned `sent` for, and ends a pipeline if one is
 * open. After SF_OK or SF_CONFLICT `result`, which may be NULL, gets the last result, for PQclear.
 * Any other failure closes the link.
 */
sf_status sf_postgresql_await(sf_db_link *link, int sent, sf_postgresql_wait wait,
                              PGresult **result, sf_error *error);

/*
 * The same for a query, whose rows go to `rows` as they arrive, so that libpq never holds them all.
 * It was sent behind `earlier` other statements.
 */
sf_status sf_postgresql_await_rows(sf_db_link *link, int sent, int earlier, sf_rows *rows,
                                   sf_error *error);

/* postgresql_values.c: values to parameters, and results to rows. */

typedef struct sf_postgresql_parameters {
    const char **values;
    int *lengths;
    int *formats;
} sf_postgresql_parameters;

/* The ways to choose the types that a statement is prepared with. */
typedef enum sf_postgresql_typing {
    SF_TYPING_WIDE,   /* every integer is a bigint, so that arithmetic has room */
    SF_TYPING_NARROW, /* one that fits is an integer, which is all that functions like substr take
                       */
    SF_TYPING_COLUMNS /* wide, but a fraction that is stored takes the type of its column */
} sf_postgresql_typing;

/* A letter for the value. Values with the same letter get the same type in every typing. */
char sf_postgresql_class(const sf_value *value);

/* Fills `types`, where 0 has the server infer one. Returns whether they differ from the wide. */
bool sf_postgresql_choose_types(const sf_db_call *call, sf_postgresql_typing typing, Oid *types);

/* Fails if a fraction would go into an integer column. `types` come from SF_TYPING_COLUMNS. */
sf_status sf_postgresql_check_fractions(const sf_db_call *call, const Oid *types, sf_error *error);

/* `types` are those that the server settled on. */
sf_status sf_postgresql_bind(sf_arena *arena, const sf_db_call *call, const Oid *types,
                             sf_postgresql_parameters *out, sf_error *error);

/* Reads rows, or the constraint that was violated. A failure marks the rows' arena. */
void sf_postgresql_read(PGresult *result, sf_rows *rows);

#endif
