/* What a kind of database supplies. A link is one connection, used by one thread at a time. */
#ifndef SF_DB_DRIVER_H
#define SF_DB_DRIVER_H

#include "db/rows.h"
#include "db/sql.h"
#include "db/statements.h"

#include <string.h>

typedef struct sf_db_prefix {
    const char *text;
    const struct sf_db_prefix *next;
} sf_db_prefix;

typedef struct sf_db_target {
    const struct sf_db_driver *driver;
    const char *address; /* a path, or a URL that may hold a password */
    int timeout_ms;
    const sf_db_prefix *reserved_for; /* the tables that may take new rows on a full disk */
} sf_db_target;

typedef struct sf_db_link {
    const sf_db_target *target;
    void *connection; /* the driver's; NULL while it is closed */
    bool pooled;      /* a pooler stands between it and the server */
    bool owes_begin;  /* its transaction opens on the server with the next statement */
    sf_db_statement *statements;
    struct sf_db_pool *pool;
    struct sf_db_link *next_idle;
    int64_t roomy_until; /* in milliseconds: so long, its disk is taken to have plenty of room */
    int unused_rounds;   /* of sf_db_pool_close_unused */
} sf_db_link;

typedef struct sf_db_call {
    const char *sql;
    const sf_value *values;
    size_t count;
} sf_db_call;

typedef struct sf_db_driver {
    const char *name; /* as in 001-notes.NAME.sql */

    /* Connects, unless the link has a connection that still works. */
    sf_status (*connect)(sf_db_link *link, sf_error *error);
    void (*close)(sf_db_link *link);

    /*
     * Runs one statement. After SF_CONFLICT the rows name the constraint, and an open
     * transaction can go on.
     */
    sf_status (*run)(sf_db_link *link, const sf_db_call *call, sf_rows *rows, sf_error *error);

    /* Runs statements without parameters, for as long as they take. */
    sf_status (*script)(sf_db_link *link, const char *sql, sf_error *error);

    /* SQLite has neither of the first two, since group.h begins and commits for it. */
    sf_status (*begin)(sf_db_link *link, sf_error *error);
    sf_status (*commit)(sf_db_link *link, sf_error *error);
    void (*rollback)(sf_db_link *link); /* closes the link if nothing else will do */
    bool (*in_transaction)(const sf_db_link *link);

    /* The name of the database's encoding if that cannot hold all text, else NULL. May be NULL. */
    const char *(*narrow_encoding)(const sf_db_link *link);

    /* As sf_db_empty_log. May be NULL. */
    bool (*empty_log)(sf_db_link *link);

    /* Frees the data that an idle link has cached, without blocking. May be NULL. */
    void (*empty_cache)(sf_db_link *link);

    /* Scripts for migrating. The last two open and close a transaction that excludes others. */
    const char *make_ledger;
    const char *begin_migration;
    const char *commit_migration;
} sf_db_driver;

extern const sf_db_driver sf_sqlite_driver;
extern const sf_db_driver sf_postgresql_driver;

/* Fails if libpq would not read the URL as it was meant. The message quotes none of it. */
sf_status sf_postgresql_check_url(const char *url, sf_error *error);

#endif
