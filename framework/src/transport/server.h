/*
 * The HTTP server, on either transport. One suite holds both to one behaviour, but for what
 * CivetWeb gives no way to change:
 *
 *     A request with                  CivetWeb                          Events
 *     Chunk extensions                400                               ignores up to 16 KiB
 *     Trailers                        closes after the response         ignores up to 16 KiB
 *     Upgrade                         closes after the response         upgrades for a WebSocket
 *     A tab in a header               400                               accepts it
 *     Another word in Connection      closes after the response         stays open
 *     A whole URL as its target       closes, unless the port is ours   takes its host for Host
 *     OPTIONS *                       closes with no answer             answers
 */
#ifndef SF_TRANSPORT_SERVER_H
#define SF_TRANSPORT_SERVER_H

#include "base/budget.h"
#include "base/logger.h"
#include "http/exchange.h"
#include "net/client.h"

#include <sf/settings.h>

typedef struct sf_server sf_server;

typedef enum sf_transport_kind {
    SF_TRANSPORT_AUTO, /* CivetWeb, if the build has it, on loopback, where it can serve */
    SF_TRANSPORT_CIVETWEB,
    SF_TRANSPORT_EVENTS
} sf_transport_kind;

/* What the event transport counts. */
typedef struct sf_server_tally {
    _Atomic int64_t open, buffered, workers;
    _Atomic int64_t accepted, dropped, timed_out;
} sf_server_tally;

typedef struct sf_server_options {
    sf_transport_kind transport;
    const char *listen; /* SF_LISTEN; port 0 takes a free one */
    int threads;
    int64_t timeout_ms; /* for a head, and for each SF_LEAST_PROGRESS of a body */
    const sf_logger *logger;
    sf_responder responder;
    sf_budget *budget; /* NULL for none */

    /* The rest is for the event transport, and may be zero. */
    int max_connections;
    const char *tls_cert, *tls_key; /* paths */
    bool self_signed;               /* make `tls_cert` if it is missing */
    bool proxy_protocol;        /* the proxies that `clients` lists start each connection with it */
    const char *installed_cert; /* the path of a pair that, if it exists, is used instead */
    bool upgrades;              /* a route takes WebSockets */
    const char *redirect_listen;
    const sf_client_rules *clients;
    const char *base_url;     /* if the operator has set one */
    int passed;               /* listening sockets from descriptor 3 on, in place of `listen` */
    const char *passed_names; /* with colons between */
    sf_server_tally *tally;
} sf_server_options;

/* Reads the server's settings into `options`, checks them, and chooses the transport. */
sf_status sf_server_configure(sf_server_options *options, sf_arena *arena, sf_settings *settings,
                              const char *data_dir, sf_error *error);

/* The base URL of an app that sets none. */
const char *sf_server_default_url(const sf_server_options *options, sf_arena *arena);

/* Listens and serves on threads of its own. Block SIGTERM and SIGINT first. NULL on failure. */
sf_server *sf_server_start(const sf_server_options *options, sf_error *error);

/* The port of the first place where it listens. */
int sf_server_port(const sf_server *server);

/* Describes each of those places, starting with its URL. NULL after the last. */
const char *sf_server_place(const sf_server *server, size_t index, sf_arena *arena);

/* Reads the certificate again, if there is one. On failure the one before stays in use. */
sf_status sf_server_reload(sf_server *server, sf_error *error);

/* Finishes the requests in flight, then stops and frees the server. */
void sf_server_stop(sf_server *server);

#endif
