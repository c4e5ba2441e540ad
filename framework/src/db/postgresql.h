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

/*
 * Takes the answer to what a PQsend function returned `sent` for. The link's timeout applies
 * unless the wait is `patient`. On success `result`, which may be NULL, gets the last result, for
 * PQclear. Any failure but SF_CONFLICT closes the link.
 */
sf_status sf_postgresql_await(sf_db_link *link, int sent, bool patient, PGresult **result,
                              sf_error *error);

/* postgresql_values.c: values to parameters, and results to rows. */

typedef struct sf_postgresql_parameters {
    const char **values;
    int *lengths;
    int *formats;
} sf_postgresql_parameters;

/* The type to prepare a value's parameter with; 0 has the server infer it. */
Oid sf_postgresql_type(const sf_value *value);

/* `types` are those that the server settled on. False when memory has run out. */
bool sf_postgresql_bind(sf_arena *arena, const sf_db_call *call, const Oid *types,
                        sf_postgresql_parameters *out);

/* A failure marks the rows' arena. */
void sf_postgresql_read(PGresult *result, sf_rows *rows);

#endif
