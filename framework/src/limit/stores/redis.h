/* The redis store: one count for all hosts, by Redis's clock. */
#ifndef SF_LIMIT_STORES_REDIS_H
#define SF_LIMIT_STORES_REDIS_H

#include <sf/arena.h>
#include <sf/store.h>

/* Reads the URL, and connects to nothing until its `check`. It lives in the arena. NULL on failure.
 */
const sf_store *sf_redis_store(sf_arena *arena, const char *url, int64_t timeout_ms,
                               sf_error *error);

/* An sf_link's `advise` and `shard_of`, for the store's `data`. */
void sf_redis_store_advise(void *data, sf_log_sink log);
size_t sf_redis_store_shard(void *data, const char *key);

#endif
