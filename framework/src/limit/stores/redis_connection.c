#include "limit/stores/redis_connection.h"

#include "base/span.h"
#include "base/status.h"

#include <hiredis/hiredis.h>
#include <sf/file.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const sf_file sf_redis_files[];

enum { REPLY_MAX = 65536 };

static redisReply *read_reply(sf_redis_connection *connection, sf_error *error)
{
    char bytes[1024];
    void *reply = NULL;
    for (size_t total = 0, size; !reply; total += size) {
        if (sf_stream_read(connection->stream, bytes, sizeof bytes, &size, error) != SF_OK)
            return NULL;
        if (total > REPLY_MAX || redisReaderFeed(connection->reader, bytes, size) != REDIS_OK ||
            redisReaderGetReply(connection->reader, &reply) != REDIS_OK) {
            sf_fail(error, SF_UNAVAILABLE, "the answer is not in Redis's protocol");
            return NULL;
        }
    }
    return reply;
}

/* Returns the reply, which may be Redis's error, for freeReplyObject. NULL if none came. */
static redisReply *ask(sf_redis_connection *connection, const char *const *words, sf_error *error)
{
    char *command;
    int size =
        redisFormatCommandArgv(&command, (int)sf_names_count(words), (const char **)words, NULL);
    if (size < 0) {
        sf_no_memory(error);
        return NULL;
    }
    sf_status status = sf_stream_write(connection->stream, command, (size_t)size, error);
    explicit_bzero(command, (size_t)size);
    redisFreeCommand(command);
    return status == SF_OK ? read_reply(connection, error) : NULL;
}

static bool is_error(const redisReply *reply, const char *start)
{
    return reply && reply->type == REDIS_REPLY_ERROR && reply->str &&
           !strncmp(reply->str, start, strlen(start));
}

static bool will_pass(const redisReply *reply)
{
    for (const char *const *start = SF_NAMES("LOADING", "BUSY", "OOM", "MISCONF", "READONLY",
                                             "MASTERDOWN", "NOREPLICAS", "ERR max number");
         *start; start++)
        if (is_error(reply, *start))
            return true;
    return false;
}

/* Frees the reply. `refusal` stands in for Redis's own words, where those could quote a secret. */
static sf_status finish(redisReply *reply, const char *refusal, sf_error *error)
{
    if (!reply)
        return error->status;
    sf_status status = SF_OK;
    if (will_pass(reply))
        status = sf_fail(error, SF_UNAVAILABLE, "%s", reply->str);
    else if (is_error(reply, ""))
        status = sf_fail(error, SF_INVALID, "%s", refusal ? refusal : reply->str);
    freeReplyObject(reply);
    return status;
}

static sf_status sign_in(sf_redis_connection *connection, const sf_redis_url *url, sf_error *error)
{
    if (!url->user && !url->password)
        return SF_OK;
    const char *password = url->password ? url->password : "";
    const char *const *words =
        url->user ? SF_NAMES("AUTH", url->user, password) : SF_NAMES("AUTH", password);
    return finish(ask(connection, words, error), "the user or password in REDIS_URL was rejected",
                  error);
}

/* A user who may not ask is let through. */
static sf_status check_mode(sf_redis_connection *connection, sf_error *error)
{
    redisReply *reply = ask(connection, SF_NAMES("INFO", "server"), error);
    if (!reply)
        return error->status;

    const char *info = reply->str ? reply->str : "";
    sf_status status = SF_OK;
    if (is_error(reply, "NOAUTH"))
        status = sf_fail(error, SF_INVALID, "it wants a password, and REDIS_URL has none");
    else if (strstr(info, "_mode:cluster") || strstr(info, "_mode:sentinel"))
        status = sf_fail(error, SF_INVALID,
                         "Redis %s is not supported, so REDIS_URL must name one primary server",
                         strstr(info, "_mode:cluster") ? "Cluster" : "Sentinel");
    freeReplyObject(reply);
    return status;
}

static sf_status select_database(sf_redis_connection *connection, int database, sf_error *error)
{
    char number[16];
    snprintf(number, sizeof number, "%d", database);
    return database ? finish(ask(connection, SF_NAMES("SELECT", number), error), NULL, error)
                    : SF_OK;
}

static sf_status load_script(sf_redis_connection *connection, sf_error *error)
{
    redisReply *reply = ask(connection, SF_NAMES("SCRIPT", "LOAD", sf_redis_files->data), error);
    if (reply && reply->type == REDIS_REPLY_STRING)
        snprintf(connection->script, sizeof connection->script, "%s", reply->str);
    return finish(reply, NULL, error);
}

sf_status sf_redis_connect(sf_redis_connection **out, const sf_redis_url *url, sf_tls *tls,
                           int64_t timeout_ms, sf_error *error)
{
    sf_redis_connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return sf_no_memory(error);

    connection->reader = redisReaderCreate();
    sf_status status = connection->reader ? sf_stream_open(&connection->stream, url->host,
                                                           url->port, tls, timeout_ms, error)
                                          : sf_no_memory(error);
    if (status == SF_OK)
        status = sign_in(connection, url, error);
    if (status == SF_OK)
        status = check_mode(connection, error);
    if (status == SF_OK)
        status = select_database(connection, url->database, error);
    if (status == SF_OK)
        status = load_script(connection, error);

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

sf_status sf_redis_run(sf_redis_connection *connection, const char *key,
                       const char *const *arguments, int64_t results[2], sf_error *error)
{
    const char *words[4 + SF_REDIS_ARGUMENTS_MAX + 1] = { "EVALSHA", connection->script, "1", key };
    for (size_t i = 0; arguments[i]; i++)
        words[4 + i] = arguments[i];

    redisReply *reply = ask(connection, words, error);
    if (is_error(reply, "NOSCRIPT")) {
        freeReplyObject(reply);
        words[0] = "EVAL";
        words[1] = sf_redis_files->data;
        reply = ask(connection, words, error);
    }
    bool answered = reply && reply->type == REDIS_REPLY_ARRAY && reply->elements == 2;
    for (size_t i = 0; answered && i < 2; i++)
        results[i] = reply->element[i]->integer;

    sf_status status = finish(reply, NULL, error);
    if (status == SF_OK && !answered)
        return sf_fail(error, SF_UNAVAILABLE, "the answer is not the script's");
    return status;
}
