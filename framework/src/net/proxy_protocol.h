/* The header with which a TCP balancer names its client: HAProxy's PROXY protocol, 1 and 2. */
#ifndef SF_NET_PROXY_PROTOCOL_H
#define SF_NET_PROXY_PROTOCOL_H

#include "base/span.h"

#include <netinet/in.h>

enum { SF_PROXY_HEADER_MAX = 16 * 1024 };

/*
 * Returns the size of the header that starts `input`, 0 if all of `input` is only the start of one,
 * or -1 if it is none. `source` is set only by a whole header that names a client, which that of a
 * health check does not.
 */
int sf_proxy_header_parse(sf_span input, char source[static INET6_ADDRSTRLEN]);

#endif
