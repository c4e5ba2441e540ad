/*
 * Lets SQLite's writers share a sync. They take turns on one connection. One that ends while others
 * wait for their turn leaves its work uncommitted, and the next goes on in a savepoint of the same
 * transaction. The last commits for the whole group, and only then does any of them return. Readers
 * and other processes see nothing before that commit has been synced.
 *
 * A member that cannot go on among neighbours is split off: its work is undone, the others are
 * committed, and it is run again from its record (redo.h) in a transaction of its own. That befalls
 * one that meets any error, one that is large, one that does more than read and change rows, and
 * one that keeps the others waiting. If SQLite has rolled everything back or the commit fails, the
 * others are run again as well. The file stays locked meanwhile, so that they find what they found
 * before.
 */
#ifndef SF_DB_GROUP_H
#define SF_DB_GROUP_H

#include "db/database.h"
#include "db/pool.h"

typedef struct sf_db_member sf_db_member;

typedef struct sf_db_hook {
    struct sf_db_hook *next;
    void (*call)(void *data);
    void *data;
} sf_db_hook;

/* Calls each of a list, which may be empty. */
void sf_db_hooks_call(const sf_db_hook *hooks);

/* `writer` is a pool of one link. The arena owns the result; NULL on failure. */
sf_db_group *sf_db_group_make(sf_arena *arena, sf_db_pool *writer);

/*
 * Waits for the writer, and opens a transaction. Its record is charged to the same client as
 * `owner` is. NULL on failure.
 */
sf_db_member *sf_db_group_begin(sf_db_group *group, sf_arena *owner, sf_error *error);

/* As the driver's `run`. `open` says whether the transaction has outlived the statement. */
sf_status sf_db_group_run(sf_db_member *member, const sf_db_call *call, sf_rows *rows, bool *open,
                          sf_error *error);

/* Whether the member's work so far violates a deferred foreign key. */
bool sf_db_group_breaks_a_key(sf_db_member *member);

/*
 * Commits or rolls back, and frees the member. SF_OK means that what it committed is on the disk,
 * and so is all that it has read. The thread that stores the group then has called `in_order`.
 */
sf_status sf_db_group_end(sf_db_member *member, bool commit, const sf_db_hook *in_order,
                          sf_error *error);

/* sf_db_pool_take for the writers' pool, whose link it returns with no transaction open. */
sf_db_link *sf_database_take_writer(sf_database *database, sf_error *error);

#endif
