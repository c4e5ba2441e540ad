/* The checks on a request's head that CivetWeb leaves out. */
#ifndef SF_SERVER_FRAMING_H
#define SF_SERVER_FRAMING_H

#include "http/exchange.h"

#include <civetweb.h>

enum { SF_MAX_HEAD_BYTES = 16 * 1024 };

typedef struct sf_framing {
    sf_fault fault;
    int64_t body_size; /* as declared, or SF_BODY_CHUNKED */
    bool expects_continue;
    bool last; /* no request may follow on this connection */
} sf_framing;

sf_framing sf_framing_read(const struct mg_request_info *request);

#endif
