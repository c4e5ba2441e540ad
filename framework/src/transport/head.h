/* The checks on a request's head that hold on every transport. */
#ifndef SF_TRANSPORT_HEAD_H
#define SF_TRANSPORT_HEAD_H

#include "http/exchange.h"

enum { SF_MAX_HEAD_BYTES = 16 * 1024, SF_MAX_HEADERS = 63 };

/* What a head says about its connection. */
typedef struct sf_framing {
    bool old; /* HTTP/1.0, which has no chunks */
    bool expects_continue;
    bool last; /* no request may follow on this connection */
} sf_framing;

/* Fills in the request's `body_size`, and its `fault` unless the transport has found one. */
sf_framing sf_head_check(sf_incoming *in, bool old);

#endif
