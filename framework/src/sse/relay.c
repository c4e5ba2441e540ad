/*
 * A message is the app's id, the sender's id, the event's number and the topic's size, then topic
 * and text. The app's id is not in the channel's name, so that a Redis ACL can name the channel
 * before the app has a database.
 */
#include "sse/relay.h"

#ifdef SF_WITH_REDIS

#include "base/clock.h"
#include "base/status.h"
#include "redis/client.h"
#include "redis/subscriber.h"

#include <inttypes.h>
#include <sf/crypto.h>
#include <stdio.h>

enum { TIMEOUT_MS = 500, PAUSE_MS = 2000, REMEMBERED = 256, LONGEST_HEAD = 96 + SF_TOPIC_MAX };

typedef struct event_id {
    int64_t sender;
    int64_t number;
} event_id;

struct sf_relay {
    sf_hub *hub;
    const char *channel;
    const char *const *app_id;
    int64_t sender;
    _Atomic int64_t sent;
    _Atomic int64_t unsent;
    _Atomic int64_t paused_until; /* after a failure, so that not every publisher waits; else 0 */
    sf_redis_topology *redis;
    sf_redis_subscriber *subscriber;

    /* The client sends a command again if its connection closes, so a message can come twice. */
    event_id recent[REMEMBERED];
    size_t received;
};

static bool is_repeat(sf_relay *relay, event_id id)
{
    for (size_t i = 0; i < REMEMBERED; i++)
        if (relay->recent[i].sender == id.sender && relay->recent[i].number == id.number)
            return true;
    relay->recent[relay->received++ % REMEMBERED] = id;
    return false;
}

static void receive(void *data, sf_span message)
{
    sf_relay *relay = data;
    sf_span app = sf_span_cut(&message, ' ');
    if (app.size != strlen(*relay->app_id) || memcmp(app.data, *relay->app_id, app.size) != 0)
        return;

    event_id id;
    int64_t size;
    if (!sf_span_to_int(sf_span_cut(&message, ' '), &id.sender) ||
        !sf_span_to_int(sf_span_cut(&message, ' '), &id.number) ||
        !sf_span_to_int(sf_span_cut(&message, ' '), &size) || size < 0 || size > SF_TOPIC_MAX ||
        (size_t)size >= message.size) {
        int64_t skipped;
        if (sf_log_gate_pass(&relay->hub->drop_lines, sf_clock_monotonic(NULL), &skipped))
            sf_logger_printf(&relay->hub->site->logger, SF_LOG_WARN,
                             "a message on the Redis channel %s is not an event", relay->channel);
        return;
    }
    if (id.sender == relay->sender || is_repeat(relay, id))
        return;

    char topic[SF_TOPIC_MAX + 1];
    snprintf(topic, sizeof topic, "%.*s", (int)size, message.data);
    sf_hub_deliver(relay->hub, topic,
                   (sf_span){ message.data + size, message.size - (size_t)size });
}

static void note_change(void *data, const sf_error *failure)
{
    const sf_logger *logger = &((sf_relay *)data)->hub->site->logger;
    if (failure)
        sf_logger_printf(logger, SF_LOG_WARN,
                         "events of other processes do not arrive until Redis is back: %s",
                         failure->message);
    else
        sf_logger_printf(logger, SF_LOG_INFO, "events of other processes arrive through Redis");
}

sf_status sf_relay_configure(sf_relay **out, sf_hub *hub, const char *const *app_id,
                             sf_error *error)
{
    sf_arena *arena = sf_app_arena(hub->site->app);
    sf_settings *settings = sf_app_settings(hub->site->app);
    const char *text = sf_setting_secret(settings, "REDIS_URL");
    if (!text)
        return SF_OK;
    sf_redis_url url;
    SF_TRY(sf_redis_url_parse(&url, arena, text, error));
    sf_relay *relay = sf_arena_alloc(arena, sizeof *relay);
    if (!relay)
        return sf_no_memory(error);
    if (!sf_random_bytes(&relay->sender, sizeof relay->sender))
        return sf_fail(error, SF_FAILED, "the system gives no random bytes");

    relay->hub = hub;
    relay->app_id = app_id;
    /* All the databases of a server share its channels. */
    relay->channel = sf_arena_printf(arena, "%s:sf-events:%d",
                                     sf_setting_text(settings, "RATE_LIMIT_KEY_PREFIX", "rl"),
                                     url.login.database);
    const sf_redis_subscription subscription = {
        .channel = relay->channel,
        .message_max = LONGEST_HEAD + SF_EVENT_MAX,
        .receive = receive,
        .change = note_change,
        .data = relay,
    };
    relay->redis = sf_redis_topology_new(arena, &url, TIMEOUT_MS, error);
    if (relay->redis)
        relay->subscriber = sf_redis_subscriber_new(arena, relay->redis, &subscription, error);
    if (!relay->subscriber)
        return error->status;
    *out = relay;
    return SF_OK;
}

void sf_relay_listen(sf_relay *relay)
{
    if (relay)
        sf_redis_subscriber_start(relay->subscriber);
}

void sf_relay_send(sf_relay *relay, sf_arena *arena, const char *topic, const char *text)
{
    if (!relay)
        return;
    if (sf_clock_monotonic(NULL) < relay->paused_until) {
        relay->unsent++;
        return;
    }

    const char *message =
        sf_arena_printf(arena, "%s %" PRId64 " %" PRId64 " %zu %s%s", *relay->app_id, relay->sender,
                        ++relay->sent, strlen(topic), topic, text);
    const sf_logger *logger = &relay->hub->site->logger;
    sf_error error;
    if (!*message) {
        relay->unsent++;
    } else if (sf_redis_ask(relay->redis, SF_NAMES("PUBLISH", relay->channel, message), NULL, 0,
                            &error) != SF_OK) {
        relay->unsent++;
        if (!atomic_exchange(&relay->paused_until, sf_clock_monotonic(NULL) + PAUSE_MS))
            sf_logger_printf(logger, SF_LOG_WARN,
                             "events stay in this process until Redis is back: %s", error.message);
    } else if (atomic_exchange(&relay->paused_until, 0)) {
        sf_logger_printf(logger, SF_LOG_INFO, "events reach other processes again");
    }
}

void sf_relay_stop(sf_relay *relay)
{
    if (relay)
        sf_redis_subscriber_stop(relay->subscriber);
}

void sf_relay_report(sf_relay *relay, sf_metrics *metrics)
{
    if (relay)
        sf_metrics_counter(metrics, "sf_events_unrelayed_total",
                           "Events that Redis did not take to other processes.", relay->unsent);
}

#else

sf_status sf_relay_configure(sf_relay **out, sf_hub *hub, const char *const *app_id,
                             sf_error *error)
{
    (void)out, (void)hub, (void)app_id, (void)error;
    return SF_OK;
}

void sf_relay_listen(sf_relay *relay)
{
    (void)relay;
}

void sf_relay_send(sf_relay *relay, sf_arena *arena, const char *topic, const char *text)
{
    (void)relay, (void)arena, (void)topic, (void)text;
}

void sf_relay_stop(sf_relay *relay)
{
    (void)relay;
}

void sf_relay_report(sf_relay *relay, sf_metrics *metrics)
{
    (void)relay, (void)metrics;
}

#endif
