/* What the module needs of libcurl: URLs, and one exchange at a time. */
#ifndef SF_FETCH_WIRE_H
#define SF_FETCH_WIRE_H

#include "addresses.h"

#include <sf/fetch.h>

typedef struct sf_wire {
    sf_address_rule rule;
    const char *trusted; /* a file of certificates, or NULL for the system's */
} sf_wire;

typedef struct sf_wire_url {
    const char *whole;
    const char *origin; /* "scheme://host:port", which is all that a message may show */
} sf_wire_url;

/* Readies the library for as long as `arena` lasts. */
sf_status sf_wire_start(sf_arena *arena, sf_error *error);

/* Reads an http or https URL, which may be relative to `base` unless that is NULL. */
bool sf_wire_url_parse(sf_arena *arena, const char *base, const char *text, sf_wire_url *url);

/* Sends a request that has been checked and filled in, and follows no redirect. */
sf_status sf_wire_exchange(const sf_wire *wire, sf_arena *arena, const sf_fetch_request *request,
                           int64_t timeout_ms, sf_fetch_response *response, sf_error *error);

#endif
