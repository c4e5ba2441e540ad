/* The responder of a plain port that sends every request on to HTTPS. */
#ifndef SF_TRANSPORT_LIBUV_REDIRECT_H
#define SF_TRANSPORT_LIBUV_REDIRECT_H

#include "http/exchange.h"

typedef struct sf_redirect {
    const char *base_url; /* NULL for the host that the client asked for, with this port */
    int port;
} sf_redirect;

sf_responder sf_redirect_responder(sf_redirect *redirect);

#endif
