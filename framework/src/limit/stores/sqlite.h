/* The sqlite store: one file that the processes of a host share. */
#ifndef SF_LIMIT_STORES_SQLITE_H
#define SF_LIMIT_STORES_SQLITE_H

#include <sf/arena.h>
#include <sf/store.h>

/* Opens nothing until its `check`. It lives in the arena, as `path` must. NULL on failure. */
const sf_store *sf_sqlite_store(sf_arena *arena, const char *path, sf_error *error);

/* Frees the cached pages, unless they are in use. It ignores NULL and any other kind of store. */
void sf_sqlite_store_empty_cache(const sf_store *store);

#endif
