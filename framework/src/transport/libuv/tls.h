/* The server's certificate, and OpenSSL's settings. */
#ifndef SF_TRANSPORT_LIBUV_TLS_H
#define SF_TRANSPORT_LIBUV_TLS_H

#include "transport/server.h"

#include <openssl/types.h>
#include <pthread.h>

typedef struct sf_certificate {
    pthread_mutex_t lock; /* guards the rest */
    const sf_server_options *options;
    SSL_CTX *context;
    bool self_signed;
    int64_t renew_after; /* a monotonic time, before which no connection has it signed again */
} sf_certificate;

/* Reads the pair for connections from now on. On failure the one before stays in use. */
sf_status sf_certificate_load(sf_certificate *self, const sf_server_options *options,
                              sf_error *error);

/* The caller frees the result, which is NULL if memory has run out. */
SSL *sf_certificate_accept(sf_certificate *self, int socket);

void sf_certificate_close(sf_certificate *self);

#endif
