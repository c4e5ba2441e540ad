/* One client's connection: a machine that a worker runs until it would have to wait. */
#ifndef SF_TRANSPORT_LIBUV_CONNECTION_H
#define SF_TRANSPORT_LIBUV_CONNECTION_H

#include "transport/libuv/loop.h"
#include "transport/libuv/scheduler.h"
#include "transport/libuv/tls.h"

/* What the connections of one listener have in common. */
typedef struct sf_service {
    sf_loop *loop;
    sf_scheduler *scheduler;
    sf_certificate *tls; /* NULL for plain HTTP */
    sf_responder responder;
    atomic_bool admit_reads; /* the app has had to wait for a body while admitting its request */
    atomic_bool missed_proxy_header; /* and the log has said so */
} sf_service;

/* For the worker that is polling. It takes over the socket, also if it fails. */
void sf_conn_open(sf_service *service, int socket, const char *peer);

/* The scheduler's `wake`. */
void sf_conn_wake(sf_ticket *ticket);

/* The loop's `take_turn`. */
sf_need sf_conn_take_turn(sf_loop_slot *slot, unsigned causes);

#endif
