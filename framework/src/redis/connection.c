#include "redis/connection.h"

#include "base/arena.h"
#include "base/span.h"
#include "base/status.h"
#include "loaded/hiredis.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The longest is the list of slots of a cluster in which no two neighbours share a node. */
enum { REPLY_MAX = 8 * 1024 * 1024 };

static void add_length(sf_buffer *commands, const char *type, size_t length)
{
    sf_buffer_add_text(commands, type);
    sf_buffer_add_number(commands, length);
    sf_buffer_add_text(commands, "\r\n");
}

/* hiredis's formatter would take 4% of the time of a limited request. */
void sf_redis_add_command(sf_buffer *commands, const char *const *words)
{
    add_length(commands, "*", sf_names_count(words));
    for (; *words; words++) {
        add_length(commands, "$", strlen(*words));
        sf_buffer_add_text(commands, *words);
        sf_buffer_add_text(commands, "\r\n");
    }
}

sf_status sf_redis_write(sf_redis_connection *connection, sf_buffer *commands, sf_error *error)
{
    sf_status status =
        sf_arena_failed(commands->arena)
            ? sf_no_memory(error)
            : sf_stream_write(connection->stream, commands->data, commands->size, error);
    sf_arena_free(commands->arena);
    return status;
}

sf_status sf_redis_send(sf_redis_connection *connection, const char *const *words, sf_error *error)
{
    sf_buffer command = { .arena = sf_arena_new() };
    if (!command.arena)
        return sf_no_memory(error);
    sf_redis_add_command(&command, words);
    return sf_redis_write(connection, &command, error);
}

redisReply *sf_redis_receive(sf_redis_connection *connection, sf_error *error)
{
    char bytes[4096];
    void *reply = NULL;
    for (size_t total = 0, size; total <= connection->reply_max &&
                                 redisReaderGetReply(connection->reader, &reply) == REDIS_OK;
         total += size) {
        if (reply)
            return reply;
        if (sf_stream_read(connection->stream, bytes, sizeof bytes, &size, error) != SF_OK)
            return NULL;
        if (redisReaderFeed(connection->reader, bytes, size) != REDIS_OK)
            break;
    }
    sf_fail(error, SF_UNAVAILABLE, "the answer is not in Redis's protocol");
    return NULL;
}

/* The words need not come first, since an error in a script is wrapped in another. */
bool sf_redis_is_error(const redisReply *reply, const char *words)
{
    return reply && reply->type == REDIS_REPLY_ERROR && reply->str && strstr(reply->str, words);
}

sf_status sf_redis_status(const redisReply *reply, sf_error *error)
{
    if (!sf_redis_is_error(reply, ""))
        return SF_OK;
    if (strncmp(reply->str, "DENIED ", strlen("DENIED ")) == 0)
        return sf_fail(error, SF_INVALID,
                       "it runs in protected mode, which refuses other hosts (DENIED); give its "
                       "default user a password, and put that in REDIS_URL");
    for (const char *const *passing =
             SF_NAMES("LOADING ", "BUSY ", "OOM ", "MISCONF ", "NOREPLICAS ", "ERR max number",
                      "CLUSTERDOWN ", "cluster is down", "MASTERDOWN ");
         *passing; passing++)
        if (sf_redis_is_error(reply, *passing))
            return sf_fail(error, SF_UNAVAILABLE, "%s", reply->str);
    return sf_fail(error, SF_INVALID, "%s", reply->str);
}

/* Returns the reply, which may be Redis's error, for freeReplyObject. NULL if none came. */
static redisReply *ask(sf_redis_connection *connection, const char *const *words, sf_error *error)
{
    return sf_redis_send(connection, words, error) == SF_OK ? sf_redis_receive(connection, error)
                                                            : NULL;
}

/* Frees the reply. `refusal` stands in for Redis's own words, where those could quote a secret. */
static sf_status finish(redisReply *reply, const char *refusal, sf_error *error)
{
    sf_status status = reply ? sf_redis_status(reply, error) : error->status;
    if (status == SF_INVALID && refusal && !sf_redis_is_error(reply, "DENIED "))
        sf_fail(error, SF_INVALID, "%s", refusal);
    freeReplyObject(reply);
    return status;
}

static sf_status sign_in(sf_redis_connection *connection, const sf_redis_login *login,
                         sf_error *error)
{
    if (!login->user && !login->password)
        return SF_OK;
    const char *password = login->password ? login->password : "";
    const char *const *words =
        login->user ? SF_NAMES("AUTH", login->user, password) : SF_NAMES("AUTH", password);
    return finish(ask(connection, words, error),
                  login->to_sentinel
                      ? "the sentinel_username or sentinel_password in REDIS_URL was rejected"
                      : "the user or password in REDIS_URL was rejected",
                  error);
}

/* A user who may not ask is let through. A full or protected server says so, and hangs up. */
static sf_status check_welcome(sf_redis_connection *connection, const sf_redis_login *login,
                               sf_error *error)
{
    redisReply *reply = ask(connection, SF_NAMES("INFO", "server"), error);
    if (!reply)
        return error->status;

    sf_status status = SF_OK;
    if (sf_redis_is_error(reply, "ERR max number") || sf_redis_is_error(reply, "DENIED "))
        status = sf_redis_status(reply, error);
    else if (sf_redis_is_error(reply, "NOAUTH"))
        status = sf_fail(error, SF_INVALID, "it wants a password, and REDIS_URL has %s",
                         login->to_sentinel ? "no ?sentinel_password=" : "none");
    freeReplyObject(reply);
    return status;
}

/* A user who may not ask for ROLE learns the same from INFO, and without either is let through. */
static sf_status check_role(sf_redis_connection *connection, sf_error *error)
{
    redisReply *reply = ask(connection, SF_NAMES("ROLE"), error);
    if (sf_redis_is_error(reply, "")) {
        freeReplyObject(reply);
        reply = ask(connection, SF_NAMES("INFO", "replication"), error);
    }
    if (!reply)
        return error->status;
    const char *role = reply->elements ? reply->element[0]->str : NULL;
    bool is_replica =
        role ? strcmp(role, "master") != 0 : reply->str && strstr(reply->str, "role:slave");
    freeReplyObject(reply);
    return is_replica ? sf_fail(error, SF_CONFLICT,
                                "it is a replica, though a sentinel names it as the primary")
                      : SF_OK;
}

static sf_status select_database(sf_redis_connection *connection, int database, sf_error *error)
{
    char number[16];
    snprintf(number, sizeof number, "%d", database);
    return database ? finish(ask(connection, SF_NAMES("SELECT", number), error), NULL, error)
                    : SF_OK;
}

sf_status sf_redis_connect(sf_redis_connection **out, sf_peer *peer, const sf_redis_login *login,
                           sf_error *error)
{
    sf_redis_connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return sf_no_memory(error);

    connection->reply_max = REPLY_MAX;
    connection->reader = redisReaderCreate();
    sf_status status =
        connection->reader ? sf_stream_open(&connection->stream, peer, error) : sf_no_memory(error);
    if (status == SF_OK)
        status = sign_in(connection, login, error);
    if (status == SF_OK)
        status = check_welcome(connection, login, error);
    if (status == SF_OK && login->to_primary)
        status = check_role(connection, error);
    if (status == SF_OK)
        status = select_database(connection, login->database, error);

    if (status == SF_OK)
        *out = connection;
    else
        sf_redis_disconnect(connection);
    return status;
}

void sf_redis_disconnect(sf_redis_connection *connection)
{
    if (!connection)
        return;
    sf_stream_close(connection->stream);
    if (connection->reader)
        redisReaderFree(connection->reader);
    free(connection);
}
