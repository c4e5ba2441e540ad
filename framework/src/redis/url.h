/* redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS. */
#ifndef SF_REDIS_URL_H
#define SF_REDIS_URL_H

#include <sf/arena.h>
#include <sf/error.h>

typedef struct sf_redis_url {
    bool tls;
    const char *user;     /* NULL for the default one */
    const char *password; /* NULL for none */
    const char *host;
    int port;
    int database;
} sf_redis_url;

/* The parts live in the arena. An error never quotes the text, which may hold a password. */
sf_status sf_redis_url_parse(sf_redis_url *url, sf_arena *arena, const char *text, sf_error *error);

#endif
