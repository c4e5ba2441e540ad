#include "net/stream.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"
#include "loaded/ssl.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sf_stream {
    int socket;
    SSL *tls; /* it works on memory, since its own writes to a socket would raise SIGPIPE */
    int64_t timeout_ms;
    int64_t deadline_us;
    bool closed;
};

static void start_timeout(sf_stream *stream)
{
    stream->deadline_us = sf_clock_microseconds() + stream->timeout_ms * 1000;
}

/* Returns 0 or an errno. It looks once even past the deadline: this thread may be the slow one. */
static int await(const sf_stream *stream, short events)
{
    int ready;
    sf_thread_will_wait();
    do {
        int64_t us = stream->deadline_us - sf_clock_microseconds();
        struct timespec left = sf_timespec(us > 0 ? us : 0);
        ready = ppoll(&(struct pollfd){ .fd = stream->socket, .events = events }, 1, &left, NULL);
    } while (ready < 0 && errno == EINTR);
    return ready > 0 ? 0 : ready == 0 ? ETIMEDOUT : errno;
}

static sf_status outcome(sf_stream *stream, int code, sf_error *error)
{
    stream->closed = code == ECONNRESET || code == EPIPE;
    return code ? sf_fail(error, SF_UNAVAILABLE, "%s", strerror(code)) : SF_OK;
}

static sf_status send_all(sf_stream *stream, const char *data, size_t size, sf_error *error)
{
    int code = 0;
    for (size_t done = 0; done < size && !code;) {
        ssize_t sent = send(stream->socket, data + done, size - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else
            code = errno == EAGAIN ? await(stream, POLLOUT) : errno;
    }
    return outcome(stream, code, error);
}

static sf_status receive(sf_stream *stream, void *data, size_t capacity, size_t *size,
                         sf_error *error)
{
    int code = await(stream, POLLIN);
    ssize_t got = code ? 0 : recv(stream->socket, data, capacity, 0);
    if (!code && got <= 0)
        code = got < 0 ? errno : ECONNRESET;
    *size = code ? 0 : (size_t)got;
    return outcome(stream, code, error);
}

static sf_status tls_failure(sf_stream *stream, sf_error *error)
{
    long verdict = SSL_get_verify_result(stream->tls);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (verdict != X509_V_OK)
        return sf_fail(error, SF_INVALID, "its certificate was refused: %s",
                       X509_verify_cert_error_string(verdict));
    stream->closed = SSL_get_shutdown(stream->tls) & SSL_RECEIVED_SHUTDOWN;
    return sf_fail(error, SF_UNAVAILABLE, "TLS failed: %s", reason ? reason : "it was cut off");
}

static sf_status tls_flush(sf_stream *stream, sf_error *error)
{
    char *data;
    long size = BIO_get_mem_data(SSL_get_wbio(stream->tls), &data);
    sf_status status = send_all(stream, data, (size_t)size, error);
    (void)BIO_reset(SSL_get_wbio(stream->tls));
    return status;
}

/* After a call that could not finish: sends what OpenSSL has to say, and feeds it the answer. */
static sf_status tls_pump(sf_stream *stream, sf_error *error)
{
    char bytes[4096];
    size_t size = 0;
    if (SSL_get_error(stream->tls, -1) != SSL_ERROR_WANT_READ)
        return tls_failure(stream, error);
    sf_status status = tls_flush(stream, error);
    if (status == SF_OK)
        status = receive(stream, bytes, sizeof bytes, &size, error);
    if (status == SF_OK && BIO_write(SSL_get_rbio(stream->tls), bytes, (int)size) <= 0)
        return tls_failure(stream, error);
    return status;
}

/* An address is checked as one, and is no name to send. */
static bool expect_host(SSL *tls, const char *host)
{
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) ||
           (SSL_set1_host(tls, host) && SSL_set_tlsext_host_name(tls, host));
}

/* Overrules a mismatch of names, and no other fault, if the certificate has the other name. */
static int accept_other_name(int good, X509_STORE_CTX *check)
{
    int fault = X509_STORE_CTX_get_error(check);
    if (good || (fault != X509_V_ERR_HOSTNAME_MISMATCH && fault != X509_V_ERR_IP_ADDRESS_MISMATCH))
        return good;
    const SSL *tls = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    const char *name = SSL_get_app_data(tls);
    if (!name || X509_check_host(X509_STORE_CTX_get0_cert(check), name, 0, 0, NULL) != 1)
        return 0;
    X509_STORE_CTX_set_error(check, X509_V_OK);
    return 1;
}

static sf_status shake_hands(sf_stream *stream, const sf_peer *peer, sf_error *error)
{
    stream->tls = SSL_new(peer->tls);
    if (stream->tls)
        SSL_set_bio(stream->tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (!stream->tls || !SSL_get_rbio(stream->tls) || !SSL_get_wbio(stream->tls) ||
        !expect_host(stream->tls, peer->host) ||
        !SSL_set_app_data(stream->tls, (void *)peer->other_name))
        return sf_fail(error, SF_FAILED, "OpenSSL cannot set up a connection");

    sf_status status = SF_OK;
    ERR_clear_error();
    start_timeout(stream);
    while (status == SF_OK && SSL_connect(stream->tls) != 1)
        status = tls_pump(stream, error);
    return status; /* the handshake's last words leave with the first write */
}

/* Returns 0 or an errno. */
static int connect_to(sf_stream *stream, const struct addrinfo *address)
{
    if (stream->socket >= 0)
        close(stream->socket);
    stream->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (stream->socket < 0)
        return errno;
    setsockopt(stream->socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (connect(stream->socket, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
        return errno;

    start_timeout(stream);
    int code = await(stream, POLLOUT);
    if (!code)
        getsockopt(stream->socket, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){ sizeof code });
    return code;
}

sf_status sf_peer_look_up(sf_peer *peer, int64_t timeout_ms, sf_error *error)
{
    if (!peer->lookup)
        SF_TRY(sf_lookup_start(&peer->lookup, peer->host, peer->port, error));
    return sf_lookup_await(peer->lookup, timeout_ms)
               ? SF_OK
               : sf_fail(error, SF_UNAVAILABLE, "looking up its name timed out");
}

static sf_status dial(sf_stream *stream, sf_peer *peer, sf_error *error)
{
    SF_TRY(sf_peer_look_up(peer, peer->timeout_ms, error));
    sf_status status = SF_UNAVAILABLE;
    for (const struct addrinfo *each = sf_lookup_addresses(peer->lookup, error);
         each && status != SF_OK; each = each->ai_next)
        status = outcome(stream, connect_to(stream, each), error);
    sf_lookup_release(peer->lookup);
    peer->lookup = NULL;
    return status;
}

sf_status sf_stream_open(sf_stream **out, sf_peer *peer, sf_error *error)
{
    sf_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return sf_no_memory(error);
    *stream = (sf_stream){ .socket = -1, .timeout_ms = peer->timeout_ms };

    sf_status status = dial(stream, peer, error);
    if (status == SF_OK && peer->tls)
        status = shake_hands(stream, peer, error);
    if (status == SF_OK)
        *out = stream;
    else
        sf_stream_close(stream);
    return status;
}

void sf_stream_close(sf_stream *stream)
{
    if (!stream)
        return;
    if (stream->tls)
        SSL_free(stream->tls);
    if (stream->socket >= 0)
        close(stream->socket);
    free(stream);
}

sf_status sf_stream_write(sf_stream *stream, const void *data, size_t size, sf_error *error)
{
    start_timeout(stream);
    if (!stream->tls)
        return send_all(stream, data, size, error);
    ERR_clear_error();
    return SSL_write_ex(stream->tls, data, size, &size) ? tls_flush(stream, error)
                                                        : tls_failure(stream, error);
}

sf_status sf_stream_read(sf_stream *stream, void *data, size_t capacity, size_t *size,
                         sf_error *error)
{
    if (!stream->tls)
        return receive(stream, data, capacity, size, error);
    sf_status status = SF_OK;
    while (status == SF_OK && !SSL_read_ex(stream->tls, data, capacity, size))
        status = tls_pump(stream, error);
    return status;
}

bool sf_stream_await(sf_stream *stream, int other, int ms)
{
    struct pollfd watched[] = { { .fd = stream->socket, .events = POLLIN },
                                { .fd = other, .events = POLLIN } };
    bool held =
        stream->tls && (SSL_has_pending(stream->tls) || BIO_pending(SSL_get_rbio(stream->tls)));
    bool ready = held || (poll(watched, 2, ms) > 0 && watched[0].revents);
    start_timeout(stream);
    return ready;
}

bool sf_stream_was_closed(const sf_stream *stream)
{
    return stream->closed;
}

static void free_tls(void *tls)
{
    SSL_CTX_free(tls);
}

sf_tls *sf_tls_prepare(sf_arena *arena, sf_error *error)
{
    if (sf_library_load(&libssl, error) != SF_OK)
        return NULL;
    SSL_CTX *tls = sf_arena_defer(arena, free_tls, SSL_CTX_new(TLS_client_method()));
    if (!tls || !SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION) ||
        !SSL_CTX_set_default_verify_paths(tls)) {
        sf_fail(error, SF_FAILED, "OpenSSL cannot set up TLS");
        return NULL;
    }
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, accept_other_name);
    return tls;
}
