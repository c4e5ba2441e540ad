/* The events module: it checks what apps subscribe to and publish, and joins the hub to Redis. */
#include "app/app.h"
#include "base/arena.h"
#include "http/response.h"
#include "sse/relay.h"
#include "sse/stream.h"
#include "json/json.h"

#include <sf/events.h>

extern const sf_file sf_events_files[];

typedef struct events {
    sf_hub hub;
    sf_relay *relay; /* NULL without Redis */
} events;

/* NULL, after a mistake, unless the app has the module and the topics are sound. */
static events *events_for(const sf_app *app, sf_arena *arena, const char *const *topics)
{
    events *self = sf_app_state(app, &sf_events_module);
    size_t count = sf_names_count(topics);
    bool sound = count > 0 && count <= SF_TOPICS_MAX;
    for (size_t i = 0; i < count; i++)
        sound &= *topics[i] && strlen(topics[i]) <= SF_TOPIC_MAX;
    if (!self)
        sf_mistake(arena, "events need sf_events_module among the app's modules");
    else if (!sound)
        sf_mistake(arena, "a topic has 1 to %d bytes, and a stream has 1 to %d topics",
                   SF_TOPIC_MAX, SF_TOPICS_MAX);
    return sound ? self : NULL;
}

sf_response *sf_reply_events(sf_request *req, const char *const *topics)
{
    events *self = events_for(req->site->app, req->arena, topics);
    if (!self)
        return sf_response_new(req, 500);
    sf_relay_listen(self->relay);
    return sf_event_stream_open(req, &self->hub, topics);
}

/* Each line of the data is a field of its own, so no text can end the event or begin another. */
static const char *format_event(sf_arena *arena, const char *name, sf_data data)
{
    sf_buffer json = { .arena = arena };
    if (data.kind != SF_DATA_TEXT_)
        sf_json_write_data(&json, data);
    const char *rest = data.kind == SF_DATA_TEXT_ ? sf_data_checked_text(arena, data.pointer)
                                                  : sf_buffer_text(&json);

    sf_buffer text = { .arena = arena };
    if (name)
        sf_buffer_printf(&text, "event: %s\n", sf_data_checked_text(arena, name));
    for (bool more = true; more;) {
        size_t size = strcspn(rest, "\r\n");
        sf_buffer_add_text(&text, "data: ");
        sf_buffer_add(&text, rest, size);
        sf_buffer_add_text(&text, "\n");
        more = rest[size];
        rest += size + (strncmp(rest + size, "\r\n", 2) == 0 ? 2 : 1);
    }
    sf_buffer_add_text(&text, "\n");

    if (name && strpbrk(name, "\r\n"))
        sf_mistake(arena, "the name of an event must be one line");
    if (text.size > SF_EVENT_MAX)
        sf_mistake(arena, "an event has %zu bytes, and may have %d", text.size, SF_EVENT_MAX);
    return sf_buffer_text(&text);
}

typedef struct publication {
    events *events;
    sf_arena *arena;
    const char *topic;
    const char *text;
} publication;

static void deliver(void *data)
{
    const publication *event = data;
    event->events->hub.published++;
    sf_hub_deliver(&event->events->hub, event->topic, sf_span_of(event->text));
}

static void relay(void *data)
{
    const publication *event = data;
    sf_relay_send(event->events->relay, event->arena, event->topic, event->text);
}

void sf_task_publish(const sf_task *task, const char *topic, const char *name, sf_data data)
{
    events *self = events_for(task->app, task->arena, SF_NAMES(topic));
    publication *event = self ? sf_arena_alloc(task->arena, sizeof *event) : NULL;
    if (!event)
        return;
    *event = (publication){
        .events = self,
        .arena = task->arena,
        .topic = sf_arena_printf(task->arena, "%s", topic),
        .text = format_event(task->arena, name, data),
    };
    /* After a mistake or a failure the handle calls nothing. */
    sf_db_in_commit_order(task->db, deliver, event);
    if (self->relay)
        sf_db_after_commit(task->db, relay, event);
}

void sf_request_publish(sf_request *req, const char *topic, const char *name, sf_data data)
{
    const sf_task task = { .app = req->site->app, .arena = req->arena, .db = sf_request_db(req) };
    sf_task_publish(&task, topic, name, data);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    events *self = state;
    self->hub.site = &app->site;
    self->hub.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (!sf_siphash_key_draw(&self->hub.key))
        return sf_fail(error, SF_FAILED, "libsodium cannot start");
    return sf_relay_configure(&self->relay, &self->hub, &app->copy_id, error);
}

/* On CivetWeb each stream holds a worker, so half of them are kept for requests. */
static int stream_cap(const sf_app *app)
{
    return app->server.transport == SF_TRANSPORT_EVENTS ? app->server.max_connections
                                                        : app->server.threads / 2;
}

static sf_status start(const sf_task *task, void *state, sf_error *error)
{
    (void)error;
    ((events *)state)->hub.cap = stream_cap(task->app);
    return SF_OK;
}

static void stop(sf_app *app, void *state)
{
    (void)app;
    sf_relay_stop(((events *)state)->relay);
}

static void report(sf_metrics *metrics, void *state)
{
    events *self = state;
    sf_metrics_gauge(metrics, "sf_event_streams", "Event streams that are open.",
                     self->hub.readers);
    sf_metrics_counter(metrics, "sf_event_streams_dropped_total",
                       "Event streams whose reader fell too far behind.", self->hub.dropped);
    sf_metrics_counter(metrics, "sf_event_streams_refused_total",
                       "Event streams that the process had no room for.", self->hub.refused);
    sf_metrics_counter(metrics, "sf_events_published_total", "Events that this process published.",
                       self->hub.published);
    sf_relay_report(self->relay, metrics);
}

const sf_module sf_events_module = {
    .name = "steadfast-events",
    .replaceable = true,
    .files = sf_events_files,
    .stateSize = sizeof(events),
    .configure = configure,
    .start = start,
    .stop = stop,
    .metrics = report,
};
