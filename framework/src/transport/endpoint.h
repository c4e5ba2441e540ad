/* The places where a server listens: those in its settings, or those that systemd passes in. */
#ifndef SF_TRANSPORT_ENDPOINT_H
#define SF_TRANSPORT_ENDPOINT_H

#include "transport/server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { SF_MAX_ENDPOINTS = 16, SF_ENDPOINT_TEXT_SIZE = 128 };

typedef struct sf_endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } address;
    socklen_t size;
    const char *setting; /* that names it */
    int passed;          /* its descriptor if it listens already, else 0 */
    bool named;          /* it was spelt "localhost" */
    bool secure;
    bool redirects;
} sf_endpoint;

/* The first does not redirect, and has a port if any of those has. */
typedef struct sf_endpoints {
    sf_endpoint items[SF_MAX_ENDPOINTS];
    size_t count;
} sf_endpoints;

/* SF_INVALID, naming the setting and what it accepts, unless the options give a place to serve. */
sf_status sf_endpoints_read(sf_endpoints *endpoints, const sf_server_options *options,
                            sf_error *error);

/* 0 for a Unix socket. */
int sf_endpoint_port(const sf_endpoint *endpoint);

/* The address alone, or SF_UNIX_PEER. */
const char *sf_endpoint_host(const sf_endpoint *endpoint, char text[SF_ENDPOINT_TEXT_SIZE]);

/* As SF_LISTEN spells it. */
const char *sf_endpoint_text(const sf_endpoint *endpoint, char text[SF_ENDPOINT_TEXT_SIZE]);

#endif
