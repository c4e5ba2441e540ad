/* A socket that accepts connections. */
#ifndef SF_TRANSPORT_LIBUV_LISTENER_H
#define SF_TRANSPORT_LIBUV_LISTENER_H

#include "transport/endpoint.h"
#include "transport/libuv/connection.h"

typedef struct sf_listener {
    sf_endpoint endpoint; /* as it was bound, so with the real port */
    sf_service *service;
    int socket;
    uv_poll_t poll;
    uv_timer_t pause;
} sf_listener;

/* Listens on the endpoint, or takes over its `passed` socket. On failure nothing is left open. */
sf_status sf_listener_open(sf_listener *self, const sf_endpoint *endpoint, sf_service *service,
                           sf_error *error);

/* For the worker that is polling. With `last_call`, it first takes those who have connected. */
void sf_listener_close(sf_listener *self, bool last_call);

#endif
