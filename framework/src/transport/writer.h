/* A response as HTTP/1.1 text, and the pace that a client has to keep. */
#ifndef SF_TRANSPORT_WRITER_H
#define SF_TRANSPORT_WRITER_H

#include "transport/head.h"

/*
 * Appends the status line, the headers and the empty line. `framing->last` must be final. A body
 * with a source goes in chunks, or for HTTP/1.0 until the connection closes.
 */
void sf_write_head(sf_buffer *text, const sf_outgoing *out, const sf_framing *framing);

/* Room for all of sf_out_of_memory, so that writing it allocates nothing. */
typedef struct sf_spare {
    char text[256];
} sf_spare;

/* Returns that response as text in `spare`, and makes it the connection's last. */
sf_bytes sf_write_out_of_memory(sf_spare *spare, sf_framing *framing);

/* A response that is ready to send: first `text`, and then `rest`. */
typedef struct sf_prepared {
    sf_bytes text;
    sf_body rest;
} sf_prepared;

/*
 * Writes the head of the exchange's response. A body of at most `most_copied` bytes is copied
 * behind it, which saves a write. If memory has run out, sf_out_of_memory replaces the response. A
 * source that will not be sent is closed.
 */
sf_prepared sf_prepare_response(sf_exchange *exchange, sf_framing *framing, size_t most_copied,
                                sf_spare *spare);

/* What goes before and after a piece of such a body. The `last` piece also ends the body. */
typedef struct sf_chunk_frame {
    char before[20];
    const char *after;
} sf_chunk_frame;

sf_chunk_frame sf_frame_chunk(const sf_framing *framing, size_t size, bool last);

/* Takes the last byte off `count` parts and the file after them, to be sent after `before_end`. */
sf_body sf_take_last_byte(sf_bytes *parts, size_t count, sf_file_part *file);

#define SF_CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

/* A body may take any time, in either direction, while this much moves in each timeout. */
enum { SF_LEAST_PROGRESS = 16 * 1024 };

/* A larger unread body is not worth its connection. */
enum { SF_MAX_SKIPPED_BODY = 64 * 1024 };

/* Start with it zeroed, and clear `begun` for each further response. */
typedef struct sf_pace {
    bool begun;        /* the client has had to be waited for */
    int64_t delivered; /* when the deadline was last set */
    int64_t deadline;
} sf_pace;

/* For a write that has to wait, after `written` bytes in all. False if the client is too slow. */
bool sf_pace_keep(sf_pace *pace, int socket, int64_t written, int64_t timeout_ms);

/* Whether the client has closed its side, or the connection has broken. It reads nothing. */
bool sf_socket_has_left(int socket);

/* Ends a connection with a reset, which no client takes for the end of a body. */
void sf_socket_abort(int socket);

#endif
