#include "redis/subscriber.h"

#include "base/status.h"
#include "redis/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { TIMEOUT_MS = 2000, RETRY_MS = 500, PING_MS = 5000, FRAMING_BYTES = 8192 };

struct sf_redis_subscriber {
    sf_redis_url url;
    sf_peer peer;
    sf_redis_subscription subscription;
    int stop[2]; /* a pipe, whose writing end is closed to stop the thread */
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool running;
    enum state { UNTRIED, LISTENING, FAILING } state;
};

static void set_state(sf_redis_subscriber *self, const sf_error *failure)
{
    enum state state = failure ? FAILING : LISTENING;
    pthread_mutex_lock(&self->lock);
    if (state != self->state)
        self->subscription.change(self->subscription.data, failure);
    self->state = state;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static bool stops_within(const sf_redis_subscriber *self, int ms)
{
    return poll(&(struct pollfd){ .fd = self->stop[0], .events = POLLIN }, 1, ms) > 0;
}

static sf_status take_reply(sf_redis_subscriber *self, sf_redis_connection *connection,
                            sf_error *error)
{
    redisReply *reply = sf_redis_receive(connection, error);
    if (!reply)
        return error->status;
    sf_status status = sf_redis_status(reply, error);
    if (reply->type == REDIS_REPLY_ARRAY && reply->elements == 3 &&
        reply->element[2]->type == REDIS_REPLY_STRING)
        self->subscription.receive(self->subscription.data,
                                   (sf_span){ reply->element[2]->str, reply->element[2]->len });
    freeReplyObject(reply);
    return status;
}

/* Returns SF_OK when it is told to stop. */
static sf_status listen_on(sf_redis_subscriber *self, sf_redis_connection *connection,
                           sf_error *error)
{
    connection->reply_max = self->subscription.message_max + FRAMING_BYTES;
    SF_TRY(sf_redis_send(connection, SF_NAMES("SUBSCRIBE", self->subscription.channel), error));
    SF_TRY(take_reply(self, connection, error));
    set_state(self, NULL);

    for (;;) {
        bool buffered = connection->reader->pos < connection->reader->len;
        bool heard = sf_stream_await(connection->stream, self->stop[0], buffered ? 0 : PING_MS);
        if (stops_within(self, 0))
            return SF_OK;
        /* Only a question tells a quiet server from one that has vanished. */
        if (!heard && !buffered)
            SF_TRY(sf_redis_send(connection, SF_NAMES("PING"), error));
        SF_TRY(take_reply(self, connection, error));
    }
}

static void *run(void *data)
{
    sf_redis_subscriber *self = data;
    do {
        sf_redis_connection *connection = NULL;
        sf_error error;
        if (sf_redis_connect(&connection, &self->peer, &self->url, &error) != SF_OK ||
            listen_on(self, connection, &error) != SF_OK)
            set_state(self, &error);
        sf_redis_disconnect(connection);
    } while (!stops_within(self, RETRY_MS));
    return NULL;
}

/* Returns 0 or an errno. */
static int launch(sf_redis_subscriber *self)
{
    if (pipe2(self->stop, O_CLOEXEC) != 0)
        return errno;
    int code = pthread_create(&self->thread, NULL, run, self);
    if (code) {
        close(self->stop[0]);
        close(self->stop[1]);
    }
    self->running = !code;
    return code;
}

void sf_redis_subscriber_start(sf_redis_subscriber *subscriber)
{
    pthread_mutex_lock(&subscriber->lock);
    int code = subscriber->running ? 0 : launch(subscriber);
    while (!code && subscriber->state == UNTRIED)
        pthread_cond_wait(&subscriber->changed, &subscriber->lock);
    pthread_mutex_unlock(&subscriber->lock);

    if (code) {
        sf_error error;
        sf_fail(&error, SF_FAILED, "cannot start a thread: %s", strerror(code));
        set_state(subscriber, &error);
    }
}

void sf_redis_subscriber_stop(sf_redis_subscriber *subscriber)
{
    if (!subscriber->running)
        return;
    close(subscriber->stop[1]);
    pthread_join(subscriber->thread, NULL);
    close(subscriber->stop[0]);
    sf_lookup_release(subscriber->peer.lookup);
}

sf_redis_subscriber *sf_redis_subscriber_new(sf_arena *arena, const sf_redis_url *url,
                                             const sf_redis_subscription *subscription,
                                             sf_error *error)
{
    sf_redis_subscriber *self = sf_arena_alloc(arena, sizeof *self);
    if (!self) {
        sf_no_memory(error);
        return NULL;
    }
    *self = (sf_redis_subscriber){
        .url = *url,
        .peer = { .host = url->host, .port = url->port, .timeout_ms = TIMEOUT_MS },
        .subscription = *subscription,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return url->tls && !(self->peer.tls = sf_tls_prepare(arena, error)) ? NULL : self;
}
