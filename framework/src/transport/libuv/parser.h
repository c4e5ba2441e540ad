/* Requests out of raw bytes, by llhttp, with the checks that it leaves out. It does no I/O. */
#ifndef SF_TRANSPORT_LIBUV_PARSER_H
#define SF_TRANSPORT_LIBUV_PARSER_H

#include "base/span.h"
#include "transport/head.h"

#include <llhttp.h>

/* Zeroed is ready for a head. */
typedef struct sf_parser {
    llhttp_t http;
    size_t seen;     /* bytes of an unfinished head */
    int64_t unread;  /* of the body; SF_BODY_CHUNKED until the last chunk */
    size_t overhead; /* bytes of a chunked body since its last data */
    bool after_return;
    enum { SF_IN_SIZE, SF_IN_EXTENSIONS, SF_IN_QUOTES, SF_IN_ESCAPE, SF_IN_CHUNK } place;
} sf_parser;

/* Where the parts of a head lie in the bytes that were parsed. */
typedef struct sf_head {
    sf_span text, target;
    sf_span names[SF_MAX_HEADERS], values[SF_MAX_HEADERS];
    size_t count;
    sf_fault fault;
} sf_head;

/* Whether `input` starts with a whole or a faulty head. If not, call again when it has grown. */
bool sf_parse_head(sf_parser *self, sf_span input, sf_head *head);

/* Copies the head into the arena and `in`, and gets ready for its body. Check the arena after. */
sf_framing sf_parser_begin(sf_parser *self, const sf_head *head, sf_arena *arena, sf_incoming *in);

/*
 * Takes what belongs to the body from `size` bytes, and says in `used` how many that was. Returns
 * how many bytes of content they held, which it has moved to the front, or SF_READ_BROKEN.
 */
ssize_t sf_parse_body(sf_parser *self, char *data, size_t size, size_t *used);

#endif
