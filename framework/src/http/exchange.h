/* What passes between a transport and the dispatcher: one request in, one response out. */
#ifndef SF_HTTP_EXCHANGE_H
#define SF_HTTP_EXCHANGE_H

#include <sf/arena.h>
#include <sf/request.h>
#include <sys/types.h>

typedef struct sf_header {
    const char *name;
    const char *value;
} sf_header;

enum { SF_BODY_CHUNKED = -1 };

/* Faults that a transport finds. It still passes the request on, to get a translated answer. */
typedef enum sf_fault {
    SF_FAULT_NONE,
    SF_FAULT_HEADER_FLOOD, /* 431 */
    SF_FAULT_BAD_HEADER,   /* 400 */
    SF_FAULT_BAD_FRAMING   /* 400 */
} sf_fault;

enum { SF_READ_BROKEN = -1, SF_READ_TIMED_OUT = -2 };

typedef struct sf_incoming {
    const char *method;
    const char *path;  /* not decoded */
    const char *query; /* not decoded; NULL if there is none */
    const char *peer;
    const sf_header *headers;
    size_t header_count;
    sf_fault fault;
    int64_t body_size; /* as declared, or SF_BODY_CHUNKED */

    /* Reads on in the body. Returns the count, 0 at the end, or one of SF_READ_*. */
    ssize_t (*read)(void *transport, char *buffer, size_t size);
    void *transport;

    const sf_user *user; /* set by the test kit alone, in place of the authenticators */
} sf_incoming;

typedef struct sf_outgoing {
    int status;
    sf_buffer head; /* the status line and headers, without the empty line that ends them */
    sf_bytes body;  /* empty for HEAD */
} sf_outgoing;

/*
 * Answers a request, with memory from the arena. If the arena has failed when this returns, `out`
 * is of no use, and the transport sends sf_out_of_memory_response and closes.
 */
typedef void sf_responder(void *context, sf_arena *arena, const sf_incoming *in, sf_outgoing *out);

extern const char sf_out_of_memory_response[];

#endif
