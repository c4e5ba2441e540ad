/* An outgoing TCP connection, plain or TLS, on which no wait is unbounded. */
#ifndef SF_NET_STREAM_H
#define SF_NET_STREAM_H

#include "net/lookup.h"

#include <sf/arena.h>
#include <sf/error.h>

typedef struct sf_stream sf_stream;
typedef struct ssl_ctx_st sf_tls;

/* Loads the certificates that OpenSSL trusts. The arena owns the result; NULL on failure. */
sf_tls *sf_tls_prepare(sf_arena *arena, sf_error *error);

/* Where streams go. One thread at a time may use it, and its owner releases `lookup` at the end. */
typedef struct sf_peer {
    const char *host;
    int port;
    sf_tls *tls;            /* NULL for plain TCP */
    const char *other_name; /* a certificate for this host is good too; may be NULL */
    int64_t timeout_ms;
    sf_lookup *lookup; /* one that outlasts a timeout is kept, and serves the next attempt */
} sf_peer;

/* Waits for the lookup of the host, which the next sf_stream_open uses. */
sf_status sf_peer_look_up(sf_peer *peer, int64_t timeout_ms, sf_error *error);

/*
 * Connects. Looking up the host, connecting, shaking hands, and each write with the reads that
 * follow it may take the peer's timeout. SF_INVALID if the certificate is not good for the host.
 */
sf_status sf_stream_open(sf_stream **out, sf_peer *peer, sf_error *error);

/* Takes NULL. */
void sf_stream_close(sf_stream *stream);

sf_status sf_stream_write(sf_stream *stream, const void *data, size_t size, sf_error *error);

/* Reads at least one byte. */
sf_status sf_stream_read(sf_stream *stream, void *data, size_t capacity, size_t *size,
                         sf_error *error);

/*
 * Waits up to `ms` for something to read, or until the descriptor `other` is readable. Returns
 * whether the stream has something. The reads that follow may take the peer's timeout.
 */
bool sf_stream_await(sf_stream *stream, int other, int ms);

/* Whether a read or a write failed because the other side had hung up. */
bool sf_stream_was_closed(const sf_stream *stream);

#endif
