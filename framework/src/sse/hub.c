#include "sse/hub.h"

#include "base/clock.h"

#include <stdlib.h>

/* How far a reader may fall behind. */
enum { BACKLOG_EVENTS = 4096, BACKLOG_BYTES = 4 << 20 };

void sf_event_release(sf_event *event)
{
    if (event && --event->holders == 0)
        free(event);
}

static void warn(sf_hub *hub, sf_log_gate *gate, const sf_reader *reader, const char *message)
{
    int64_t skipped;
    if (!sf_log_gate_pass(gate, sf_clock_monotonic(hub->site->options.clock), &skipped))
        return;
    const sf_log_field fields[] = {
        { .name = "route", .text = reader->route->path },
        { .name = skipped ? "skipped" : NULL, .number = skipped },
        { 0 },
    };
    sf_logger_write(&hub->site->logger, SF_LOG_WARN, message, fields);
}

/* An event is counted once, however many queues have it. */
static void count_queue(sf_hub *hub, sf_event *event, int change)
{
    bool was_queued = event->queues;
    event->queues += (size_t)change;
    if (was_queued && event->queues)
        return;
    hub->bytes += change * (int64_t)event->size;
    sf_budget_add(hub->budget, change * (int64_t)event->size);
}

static void remove_first(sf_hub *hub, sf_reader *reader)
{
    sf_event *event = reader->queue[reader->first];
    reader->first = (reader->first + 1) % reader->capacity;
    reader->bytes -= event->size;
    reader->sending = false;
    if (--reader->count == 0) {
        free(reader->queue);
        reader->queue = NULL;
        reader->capacity = reader->first = 0;
    }
    sf_charge_add(&reader->charge, SF_MEMORY, -(int64_t)event->size);
    count_queue(hub, event, -1);
    sf_event_release(event);
}

static bool grow(sf_reader *reader)
{
    size_t capacity = reader->capacity ? 2 * reader->capacity : 2;
    sf_event **queue = malloc(capacity * sizeof *queue);
    if (!queue)
        return false;
    for (size_t i = 0; i < reader->capacity; i++)
        queue[i] = reader->queue[(reader->first + i) % reader->capacity];
    free(reader->queue);
    reader->queue = queue;
    reader->capacity = capacity;
    reader->first = 0;
    return true;
}

static void empty(sf_hub *hub, sf_reader *reader)
{
    while (reader->count)
        remove_first(hub, reader);
}

static void drop(sf_hub *hub, sf_reader *reader, const char *message)
{
    empty(hub, reader);
    reader->dropped = true;
    hub->dropped++;
    warn(hub, &hub->drop_lines, reader, message);
    if (reader->wake)
        reader->wake(reader->wake_data);
}

#define TOO_FAR_BEHIND "an event stream was dropped, since its reader fell too far behind"

/* A reader that keeps up gets the event whatever else its client holds. */
static bool has_room(sf_reader *reader, const sf_event *event)
{
    if (reader->count == reader->sending) {
        sf_charge_add(&reader->charge, SF_MEMORY, (int64_t)event->size);
        return true;
    }
    return reader->count - reader->sending < BACKLOG_EVENTS && reader->bytes <= BACKLOG_BYTES &&
           sf_charge_take(&reader->charge, SF_MEMORY, (int64_t)event->size);
}

/* A reader that would miss an event is dropped, so that its client knows to start again. */
static void offer(sf_hub *hub, sf_reader *reader, sf_event *event)
{
    if (!event || (reader->count == reader->capacity && !grow(reader))) {
        drop(hub, reader, "an event stream was dropped, since memory ran out");
    } else if (!has_room(reader, event)) {
        drop(hub, reader, TOO_FAR_BEHIND);
    } else {
        bool was_idle = reader->count == reader->sending;
        event->holders++;
        reader->queue[(reader->first + reader->count++) % reader->capacity] = event;
        reader->bytes += event->size;
        count_queue(hub, event, 1);
        if (was_idle && reader->wake)
            reader->wake(reader->wake_data);
    }
}

/* Drops the readers that are furthest behind, in passes that each halve the bar. */
static void make_room(sf_hub *hub)
{
    for (size_t bar = BACKLOG_BYTES; bar && sf_budget_wants_room(hub->budget, hub->bytes, 0);
         bar /= 2)
        for (size_t i = 0; i < SF_HUB_BUCKETS; i++)
            for (sf_subscription *each = hub->buckets[i]; each; each = each->next)
                if (each->reader->bytes >= bar && sf_budget_wants_room(hub->budget, hub->bytes, 0))
                    drop(hub, each->reader, TOO_FAR_BEHIND);
}

static bool same_topic(sf_fingerprint a, sf_fingerprint b)
{
    return a.low == b.low && a.high == b.high;
}

void sf_hub_deliver(sf_hub *hub, const char *topic, sf_span text)
{
    sf_fingerprint wanted = sf_siphash(&hub->key, topic);
    sf_event *event = malloc(sizeof *event + text.size);
    if (event) {
        atomic_init(&event->holders, 1);
        event->queues = 0;
        event->serial = ++hub->last_serial;
        event->size = text.size;
        memcpy(event->text, text.data, text.size);
    }

    pthread_mutex_lock(&hub->lock);
    make_room(hub);
    for (sf_subscription *each = hub->buckets[wanted.low % SF_HUB_BUCKETS]; each; each = each->next)
        if (same_topic(each->topic, wanted) && !each->reader->dropped)
            offer(hub, each->reader, event);
    pthread_mutex_unlock(&hub->lock);
    sf_event_release(event);
}

static void subscribe(sf_hub *hub, sf_reader *reader, const char *topic)
{
    sf_subscription *added = &reader->subscriptions[reader->subscription_count++];
    added->reader = reader;
    added->topic = sf_siphash(&hub->key, topic);
    added->link = &hub->buckets[added->topic.low % SF_HUB_BUCKETS];
    added->next = *added->link;
    if (added->next)
        added->next->link = &added->next;
    *added->link = added;
}

bool sf_hub_join(sf_hub *hub, sf_reader *reader, const char *const *topics)
{
    pthread_mutex_lock(&hub->lock);
    sf_budget *budget = hub->budget = reader->charge.budget;
    int64_t workers = budget ? budget->limit[SF_WORKERS] : 0;
    bool room = hub->readers < hub->cap && (!workers || budget->held[SF_WORKERS] < workers);
    hub->readers += room;
    reader->charge.shared = true;
    sf_charge_add(&reader->charge, SF_WORKERS, room && workers);
    for (size_t i = 0; room && topics[i]; i++)
        if (!sf_names_find(topics, i, topics[i]))
            subscribe(hub, reader, topics[i]);
    pthread_mutex_unlock(&hub->lock);

    if (!room) {
        hub->refused++;
        warn(hub, &hub->refusal_lines, reader,
             "an event stream was refused, since this process holds as many as it may");
    }
    return room;
}

void sf_hub_watch(sf_hub *hub, sf_reader *reader, void (*wake)(void *data), void *data)
{
    pthread_mutex_lock(&hub->lock);
    reader->wake = wake;
    reader->wake_data = data;
    pthread_mutex_unlock(&hub->lock);
}

void sf_hub_leave(sf_hub *hub, sf_reader *reader, bool too_slow)
{
    pthread_mutex_lock(&hub->lock);
    for (size_t i = 0; i < reader->subscription_count; i++) {
        sf_subscription *each = &reader->subscriptions[i];
        *each->link = each->next;
        if (each->next)
            each->next->link = each->link;
    }
    reader->wake = NULL;
    if (too_slow && !reader->dropped)
        drop(hub, reader, TOO_FAR_BEHIND);
    empty(hub, reader);
    sf_charge_end(&reader->charge);
    hub->readers--;
    pthread_mutex_unlock(&hub->lock);
}

sf_taken sf_hub_take(sf_hub *hub, sf_reader *reader)
{
    pthread_mutex_lock(&hub->lock);
    if (reader->sending)
        remove_first(hub, reader);
    sf_taken taken = { .more = reader->count > 1, .dropped = reader->dropped };
    if (reader->count) {
        taken.event = reader->queue[reader->first];
        taken.event->holders++;
        reader->sending = true;
    }
    pthread_mutex_unlock(&hub->lock);
    return taken;
}

bool sf_hub_has_dropped(sf_hub *hub, const sf_reader *reader)
{
    pthread_mutex_lock(&hub->lock);
    bool dropped = reader->dropped;
    pthread_mutex_unlock(&hub->lock);
    return dropped;
}
