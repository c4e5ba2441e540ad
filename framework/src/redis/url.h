/*
 * REDIS_URL, in one of two forms. With "rediss" in place of "redis", either uses TLS.
 *
 *   redis://[[USER]:PASSWORD@]HOST[:PORT][,...][/DATABASE]
 *   redis+sentinel://[[USER]:PASSWORD@]HOST[:PORT][,...]/NAME[/DATABASE][?sentinel_password=...]
 */
#ifndef SF_REDIS_URL_H
#define SF_REDIS_URL_H

#include "base/span.h"

#include <sf/arena.h>
#include <sf/error.h>

enum { SF_REDIS_HOSTS_MAX = 16 };

typedef struct sf_redis_address {
    char host[256];
    int port;
} sf_redis_address;

/* False, and nothing is set, unless both could be a server's. */
bool sf_redis_address_set(sf_redis_address *address, sf_span host, int64_t port);

bool sf_redis_address_equal(const sf_redis_address *a, const sf_redis_address *b);

typedef struct sf_redis_login {
    const char *user;     /* NULL for the default one */
    const char *password; /* NULL for none */
    int database;
    bool to_sentinel;
    bool to_primary; /* to the server that a sentinel names, which may be wrong */
} sf_redis_login;

typedef struct sf_redis_url {
    bool tls;
    sf_redis_login login;
    const char *primary_name; /* NULL unless the hosts are sentinels */
    sf_redis_login sentinel_login;
    size_t host_count;
    sf_redis_address hosts[SF_REDIS_HOSTS_MAX];
} sf_redis_url;

/* The parts live in the arena. An error never quotes the text, which may hold a password. */
sf_status sf_redis_url_parse(sf_redis_url *url, sf_arena *arena, const char *text, sf_error *error);

#endif
