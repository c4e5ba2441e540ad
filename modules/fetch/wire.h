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

/* Fails unless the library is installed. */
sf_status sf_wire_check(sf_error *error);

/* Loads and readies the library, unless that is done. Call it before sf_wire_open. */
sf_status sf_wire_start(sf_error *error);

/* Reads an http or https URL, which may be relative to `base` unless that is NULL. */
bool sf_wire_url_parse(sf_arena *arena, const char *base, const char *text, sf_wire_url *url);

/* The seconds since 1970 of an HTTP date, or -1 if the text is none. */
int64_t sf_wire_date_parse(const char *text);

/* How far an answer has come. Its body may have grown in the very step that failed. */
typedef struct sf_wire_answer {
    int status; /* 0 until the headers are in */
    const char *const *headers;
    sf_buffer body; /* the reader may empty it between steps */
    bool ended;     /* whole, unless `failure` has a status */
    sf_error failure;

    /* The next step is due when the descriptor is readable, or after this time. */
    int descriptor;
    int wait_ms;
} sf_wire_answer;

typedef struct sf_wire_exchange sf_wire_exchange;

/*
 * Prepares to send a request that has been checked and filled in, and to follow no redirect. The
 * exchange fills in `answer`, whose body's arena owns it. If it cannot start, the answer has ended.
 */
sf_wire_exchange *sf_wire_open(const sf_wire *wire, const sf_fetch_request *request,
                               int64_t timeout_ms, sf_wire_answer *answer);

/* For an answer that has not ended: does what can be done without waiting. Any thread may call. */
void sf_wire_step(sf_wire_exchange *exchange);

/* Closes its connection before the arena does. Takes NULL, and may be repeated. */
void sf_wire_close(void *exchange);

#endif
