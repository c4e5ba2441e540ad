/* A real PostgreSQL on loopback, which ends with the test program. Without one, that is skipped. */
#ifndef SUPPORT_POSTGRESQL_H
#define SUPPORT_POSTGRESQL_H

#include "support/process.h"

/* What every URL below holds, percent-encoded. */
#define POSTGRESQL_PASSWORD "hunter2@/hunter2"

/* The URL of a new, empty database. The first call starts the server. */
const char *postgresql_url(void);

/* The same behind PgBouncer in transaction mode, which takes its connections in turn. */
enum { PGBOUNCER_POOL = 3 };
const char *pgbouncer_url(void);

/* A copy of `settings` for an app, on a new PostgreSQL database if TEST_DATABASE is set. */
const char *const *with_test_database(const char *const *settings);

/* Runs SQL through psql, which must succeed, and returns the rows with "|" between cells. */
const char *postgresql_ask(const char *url, const char *sql);

/* Cuts off all clients and stops the server, and starts it again with its data and port. */
void postgresql_stop(void);
void postgresql_start(void);

#endif
