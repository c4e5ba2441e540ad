/* The bytes of one connection, in the clear or through TLS. No call here blocks. */
#ifndef SF_TRANSPORT_LIBUV_DUPLEX_H
#define SF_TRANSPORT_LIBUV_DUPLEX_H

#include "transport/writer.h"

#include <openssl/types.h>

/* What is left to send: the parts, and then the file. */
typedef struct sf_output {
    sf_bytes parts[4];
    sf_file_part file;
} sf_output;

typedef struct sf_duplex {
    int socket;
    int blocked_on; /* UV_READABLE or UV_WRITABLE, after a call that has to be repeated */
    SSL *tls;
    int64_t written;
} sf_duplex;

enum { SF_DUPLEX_BLOCKED = -1 };

/* Returns the count, SF_DUPLEX_BLOCKED, or 0 if no more will ever come. */
ssize_t sf_duplex_read(sf_duplex *self, char *buffer, size_t size);

/* Whether a read may give something although the socket is not readable. */
bool sf_duplex_has_more(const sf_duplex *self);

/* About how much OpenSSL is holding for a handshake or for records that are unfinished. */
int64_t sf_duplex_buffered(const sf_duplex *self);

/*
 * Sends what it can, up to a fair share, and takes that off `output`. Returns whether it is done,
 * and then sets `ending` if that is because it failed.
 */
bool sf_duplex_send(sf_duplex *self, sf_output *output, sf_ending *ending);

/* Tells the client that no more will come, and that nothing is missing if `whole`. Ends TLS. */
void sf_duplex_shut(sf_duplex *self, bool whole);

#endif
