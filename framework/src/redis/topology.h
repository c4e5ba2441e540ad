/*
 * Which server takes which command: the one in the URL, the primary that its sentinels name, or the
 * node of a cluster that holds the key. Any thread may call these functions.
 */
#ifndef SF_REDIS_TOPOLOGY_H
#define SF_REDIS_TOPOLOGY_H

#include "redis/pool.h"

#include <stdatomic.h>

typedef struct sf_redis_topology sf_redis_topology;

typedef struct sf_redis_node {
    sf_redis_address address;
    sf_redis_pool pool;
    atomic_int users;

    /* The topology's lock guards the rest. */
    struct sf_redis_node *next;
    bool in_url;
    bool listed;    /* by the last survey */
    int first_slot; /* -1 if it has none */
} sf_redis_node;

/* Connects to nothing yet. The arena owns the result, which is NULL on failure. */
sf_redis_topology *sf_redis_topology_new(sf_arena *arena, const sf_redis_url *url,
                                         int64_t timeout_ms, sf_error *error);

/* Gives the URL's hosts more time than a command would. Call it before any thread asks. */
sf_status sf_redis_topology_prepare(sf_redis_topology *self, sf_error *error);

/*
 * The node for a key, or for a command with none if `key` is NULL. This may first ask the servers
 * how things stand. Release the result, which is NULL on failure.
 */
sf_redis_node *sf_redis_topology_find(sf_redis_topology *self, const char *key, sf_error *error);

/* The node that a MOVED or ASK error of `from` names. Release it. NULL on failure. */
sf_redis_node *sf_redis_topology_follow(sf_redis_topology *self, const sf_redis_node *from,
                                        const char *redirection, sf_error *error);

/* Asks the sentinels at once, after `former` refused to write. False if there are none. */
bool sf_redis_topology_replace(sf_redis_topology *self, const sf_redis_node *former);

/* Notes that a node failed, so that its successor is looked for. Names the node in `error`. */
void sf_redis_topology_blame(sf_redis_topology *self, sf_redis_node *node, sf_error *error);

/* 0 unless this is known to be a cluster, and else 1 plus the lowest slot of the key's node. */
size_t sf_redis_topology_shard(sf_redis_topology *self, const char *key);

static inline void sf_redis_node_release(sf_redis_node *node)
{
    node->users--;
}

#endif
