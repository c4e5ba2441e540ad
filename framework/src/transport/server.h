/* The HTTP transport. */
#ifndef SF_TRANSPORT_SERVER_H
#define SF_TRANSPORT_SERVER_H

#include "base/logger.h"
#include "http/exchange.h"

typedef struct sf_server sf_server;

typedef struct sf_server_options {
    const char *listen; /* SF_LISTEN, "ADDRESS:PORT"; port 0 takes a free one */
    int threads;
    int64_t timeout_ms; /* for a head, and for each SF_LEAST_PROGRESS of a body */
    const sf_logger *logger;
    sf_responder responder;
} sf_server_options;

/* SF_INVALID, naming SF_LISTEN and what it accepts, unless a server could listen on `listen`. */
sf_status sf_server_check_listen(const char *listen, sf_error *error);

/* Listens and serves on threads of its own. Block SIGTERM and SIGINT first. NULL on failure. */
sf_server *sf_server_start(const sf_server_options *options, sf_error *error);

int sf_server_port(const sf_server *server);

/* Finishes the requests in flight, then stops and frees the server. */
void sf_server_stop(sf_server *server);

#endif
