#include "redis/subscriber.h"

#include "base/clock.h"
#include "base/crash.h"
#include "base/status.h"
#include "loaded/hiredis.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { TIMEOUT_MS = 2000, RETRY_MS = 500, LOOK_MS = 1000, PING_MS = 5000, FRAMING_BYTES = 8192 };

struct sf_redis_subscriber {
    sf_redis_topology *redis;
    sf_redis_node *node; /* where it listens, or last tried to */
    sf_peer peer;        /* that node, with a longer timeout */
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

static void leave_node(sf_redis_subscriber *self)
{
    sf_lookup_release(self->peer.lookup);
    if (self->node)
        sf_redis_node_release(self->node);
}

/* Turns to the node that takes what this process publishes. */
static sf_status choose_node(sf_redis_subscriber *self, sf_error *error)
{
    sf_redis_node *node = sf_redis_topology_find(self->redis, NULL, error);
    if (!node)
        return error->status;
    if (node == self->node) {
        sf_redis_node_release(node);
        return SF_OK;
    }
    leave_node(self);
    const sf_peer *shared = &node->pool.peer;
    self->node = node;
    self->peer = (sf_peer){ .host = shared->host,
                            .port = shared->port,
                            .tls = shared->tls,
                            .other_name = shared->other_name,
                            .timeout_ms = TIMEOUT_MS };
    return SF_OK;
}

static bool is_superseded(const sf_redis_subscriber *self)
{
    sf_error error;
    sf_redis_node *node = sf_redis_topology_find(self->redis, NULL, &error);
    bool differs = node && node != self->node;
    if (node)
        sf_redis_node_release(node);
    return differs;
}

/* Returns SF_OK when it is told to stop, or another node has taken this one's place. */
static sf_status listen_on(sf_redis_subscriber *self, sf_redis_connection *connection,
                           sf_error *error)
{
    connection->reply_max = self->subscription.message_max + FRAMING_BYTES;
    SF_TRY(sf_redis_send(connection, SF_NAMES("SUBSCRIBE", self->subscription.channel), error));
    SF_TRY(take_reply(self, connection, error));
    set_state(self, NULL);

    for (int64_t heard_at = sf_clock_monotonic(NULL); !is_superseded(self);) {
        bool buffered = connection->reader->pos < connection->reader->len;
        bool heard =
            sf_stream_await(connection->stream, self->stop[0], buffered ? 0 : LOOK_MS) || buffered;
        if (stops_within(self, 0))
            break;
        if (!heard && sf_clock_monotonic(NULL) - heard_at < PING_MS)
            continue;
        /* Only a question tells a quiet server from one that has vanished. */
        if (!heard)
            SF_TRY(sf_redis_send(connection, SF_NAMES("PING"), error));
        SF_TRY(take_reply(self, connection, error));
        heard_at = sf_clock_monotonic(NULL);
    }
    return SF_OK;
}

static sf_status attend(sf_redis_subscriber *self, sf_error *error)
{
    SF_TRY(choose_node(self, error));
    sf_redis_connection *connection = NULL;
    sf_status status = sf_redis_connect(&connection, &self->peer, self->node->pool.login, error);
    if (status == SF_OK)
        status = listen_on(self, connection, error);
    sf_redis_disconnect(connection);
    if (status != SF_OK)
        sf_redis_topology_blame(self->redis, self->node, error);
    return status;
}

static void *run(void *data)
{
    sf_redis_subscriber *self = data;
    sf_crash_report_add_thread();
    sf_status status;
    do {
        sf_error error;
        status = attend(self, &error);
        if (status != SF_OK)
            set_state(self, &error);
    } while (!stops_within(self, status == SF_OK ? 0 : RETRY_MS));
    leave_node(self);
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
}

sf_redis_subscriber *sf_redis_subscriber_new(sf_arena *arena, sf_redis_topology *redis,
                                             const sf_redis_subscription *subscription,
                                             sf_error *error)
{
    sf_redis_subscriber *self = sf_arena_alloc(arena, sizeof *self);
    if (!self) {
        sf_no_memory(error);
        return NULL;
    }
    *self = (sf_redis_subscriber){
        .redis = redis,
        .subscription = *subscription,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return self;
}
