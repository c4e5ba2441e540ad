/* Carries events between processes, through one channel of Redis. */
#ifndef SF_SSE_RELAY_H
#define SF_SSE_RELAY_H

#include "sse/hub.h"

typedef struct sf_relay sf_relay;

/*
 * Connects to nothing yet. `*out` stays NULL without REDIS_URL, or in a build without Redis.
 * `*app_id` must be set before the first event or stream.
 */
sf_status sf_relay_configure(sf_relay **out, sf_hub *hub, const char *const *app_id,
                             sf_error *error);

/* The functions below take NULL. */

/* Hands other processes' events to the hub from here on. The first call starts a thread. */
void sf_relay_listen(sf_relay *relay);

/* Sends an event to the other processes. One that cannot be sent is counted, and not kept. */
void sf_relay_send(sf_relay *relay, sf_arena *arena, const char *topic, const char *text);

void sf_relay_stop(sf_relay *relay);

void sf_relay_report(sf_relay *relay, sf_metrics *metrics);

#endif
