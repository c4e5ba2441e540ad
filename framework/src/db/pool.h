/* A fixed number of links, each connected when it is first needed. */
#ifndef SF_DB_POOL_H
#define SF_DB_POOL_H

#include "db/driver.h"

typedef struct sf_db_pool sf_db_pool;
typedef struct sf_db_group sf_db_group;

struct sf_database {
    sf_db_target target;
    sf_db_pool *readers;
    sf_db_pool *writers; /* the same pool, unless the database takes one writer at a time */
    sf_db_group *group;  /* if it does: through this they write, and share their syncs */
};

/* The arena owns the pool and closes its links. NULL on failure. */
sf_db_pool *sf_db_pool_make(sf_arena *arena, const sf_db_target *target, size_t size);

/*
 * Waits up to the target's timeout for a link, and returns it connected. While the server refuses
 * new connections, callers share those that are open. NULL on failure.
 */
sf_db_link *sf_db_pool_take(sf_db_pool *pool, sf_error *error);

/* Rolls back whatever the link left open and returns it to its pool. */
void sf_db_pool_give(sf_db_link *link);

/* Returns it with its transaction open, for the next who takes it. */
void sf_db_pool_pass(sf_db_link *link);

/*
 * Closes the links that have been idle since the call `rounds` calls ago, but for the one that was
 * used last. Returns whether there were any.
 */
bool sf_db_pool_close_unused(sf_db_pool *pool, int rounds);

/* Has each idle link free the data that it has cached. */
void sf_db_pool_empty_caches(sf_db_pool *pool);

#endif
