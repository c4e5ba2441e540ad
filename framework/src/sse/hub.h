/* Hands each event to the readers of its topic in this process. Any thread may call these. */
#ifndef SF_SSE_HUB_H
#define SF_SSE_HUB_H

#include "base/budget.h"
#include "base/span.h"
#include "crypto/siphash.h"
#include "http/site.h"

#include <pthread.h>

enum { SF_TOPIC_MAX = 200, SF_TOPICS_MAX = 32, SF_EVENT_MAX = 512 * 1024, SF_HUB_BUCKETS = 4096 };

/* An event as it is sent. Its readers share one copy. */
typedef struct sf_event {
    atomic_size_t holders;
    size_t
        queues; /* that have it, under the hub's lock. The budget counts it while there is one. */
    int64_t serial; /* counts from 1, in the order of delivery */
    size_t size;
    char text[];
} sf_event;

typedef struct sf_subscription {
    struct sf_subscription *next;
    struct sf_subscription **link; /* what points here */
    struct sf_reader *reader;
    sf_fingerprint topic;
} sf_subscription;

/* The hub's lock guards all of it. */
typedef struct sf_reader {
    const sf_route *route;
    sf_subscription *subscriptions; /* the caller's memory, with room for each topic */
    size_t subscription_count;
    void (*wake)(void *data);
    void *wake_data;

    sf_charge charge; /* for the queue; the caller sets `budget` and `client` */
    sf_event **queue; /* a ring; NULL while nothing waits */
    size_t capacity;
    size_t first;
    size_t count;
    size_t bytes;
    bool sending; /* the first in the queue has been taken */
    bool dropped;
} sf_reader;

typedef struct sf_hub {
    sf_site *site;
    int cap; /* on readers */
    sf_siphash_key key;
    pthread_mutex_t lock;
    sf_budget *budget; /* that of its readers */
    int64_t bytes;     /* of the events in their queues */
    atomic_int readers;
    _Atomic int64_t last_serial;
    _Atomic int64_t published;
    _Atomic int64_t dropped;
    _Atomic int64_t refused;
    sf_log_gate drop_lines;
    sf_log_gate refusal_lines;
    sf_subscription *buckets[SF_HUB_BUCKETS];
} sf_hub;

/* False, which is logged and counted, if the process has all the readers that it may. */
bool sf_hub_join(sf_hub *hub, sf_reader *reader, const char *const *topics);

/* Has `wake` called whenever the reader has something new to take. */
void sf_hub_watch(sf_hub *hub, sf_reader *reader, void (*wake)(void *data), void *data);

/* `too_slow` counts it as dropped, unless it is already. */
void sf_hub_leave(sf_hub *hub, sf_reader *reader, bool too_slow);

/* Copies `text` for the topic's readers, and drops any that cannot take it. */
void sf_hub_deliver(sf_hub *hub, const char *topic, sf_span text);

typedef struct sf_taken {
    sf_event *event; /* for sf_event_release; NULL if none waits */
    bool more;
    bool dropped;
} sf_taken;

/* The event that was taken before has been sent. */
sf_taken sf_hub_take(sf_hub *hub, sf_reader *reader);

bool sf_hub_has_dropped(sf_hub *hub, const sf_reader *reader);

/* Takes NULL. */
void sf_event_release(sf_event *event);

#endif
