/*
 * One connection to Redis, for one thread at a time. hiredis reads the replies, and the stream
 * carries them. No `error` here may be NULL.
 */
#ifndef SF_REDIS_CONNECTION_H
#define SF_REDIS_CONNECTION_H

#include "net/stream.h"
#include "redis/url.h"

#include <hiredis/hiredis.h>

typedef struct sf_redis_connection {
    sf_stream *stream;
    redisReader *reader;
    size_t reply_max; /* bytes */
} sf_redis_connection;

/*
 * Connects to `peer`, then signs in and selects the database as `login` says. SF_INVALID means that
 * Redis refused something that waiting will not mend, and SF_CONFLICT that it is a replica where
 * `login` wants the primary.
 */
sf_status sf_redis_connect(sf_redis_connection **out, sf_peer *peer, const sf_redis_login *login,
                           sf_error *error);

/* Takes NULL. */
void sf_redis_disconnect(sf_redis_connection *connection);

/* Appends a command, whose `words` end in NULL. Several may be written before a reply is read. */
void sf_redis_add_command(sf_buffer *commands, const char *const *words);

/* Frees the arena of `commands` too, which wipes any password among them. */
sf_status sf_redis_write(sf_redis_connection *connection, sf_buffer *commands, sf_error *error);

/* Writes one command. */
sf_status sf_redis_send(sf_redis_connection *connection, const char *const *words, sf_error *error);

/* The next reply, which may be Redis's error, for freeReplyObject. After NULL, disconnect. */
redisReply *sf_redis_receive(sf_redis_connection *connection, sf_error *error);

/* Whether the reply is an error with these words in it. Takes NULL. */
bool sf_redis_is_error(const redisReply *reply, const char *words);

/* Redis's error as SF_UNAVAILABLE if it may pass by itself, and else as SF_INVALID. */
sf_status sf_redis_status(const redisReply *reply, sf_error *error);

#endif
