/* What server.c needs of a transport. */
#ifndef SF_TRANSPORT_TRANSPORT_H
#define SF_TRANSPORT_TRANSPORT_H

#include "transport/endpoint.h"

/* The start of each transport's own struct. */
struct sf_server {
    const struct sf_transport *transport;
    sf_server_options options; /* with the defaults filled in */
    sf_endpoints endpoints;    /* the transport puts in the ports that it got */
    sf_server_tally spare_tally;
};

typedef struct sf_transport {
    size_t size;                                             /* of its struct, which comes zeroed */
    sf_status (*start)(sf_server *server, sf_error *error);  /* a failure leaves nothing to stop */
    sf_status (*reload)(sf_server *server, sf_error *error); /* only called with a certificate */
    void (*stop)(sf_server *server);
} sf_transport;

extern const sf_transport sf_civetweb_transport, sf_libuv_transport;

#endif
