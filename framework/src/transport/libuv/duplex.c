#include "transport/libuv/duplex.h"

#include "base/span.h"
#include "loaded/ssl.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

/* A turn may send this much, which takes about as long with TLS as without. */
enum { PLAIN_SHARE = 2 << 20, TLS_SHARE = 256 << 10, RECORD_SIZE = 16 << 10 };

/* What OpenSSL allocates for any handshake, and beyond that for the largest ClientHello. */
enum { HANDSHAKE_SIZE = 48 << 10, LONGEST_GREETING = 176 << 10 };

enum { CLIENT_GONE = -2, FILE_FAILED = -3 };

/* SSL_get_error would be misled by an error that the app's code has left on this thread. */
static bool tls_is_blocked(sf_duplex *self)
{
    bool blocked = !SSL_want_nothing(self->tls) && BIO_should_retry(SSL_get_rbio(self->tls));
    self->blocked_on = SSL_want_write(self->tls) ? UV_WRITABLE : UV_READABLE;
    if (!blocked)
        ERR_clear_error();
    return blocked;
}

ssize_t sf_duplex_read(sf_duplex *self, char *buffer, size_t size)
{
    if (self->tls) {
        int count = SSL_read(self->tls, buffer, (int)size);
        return count > 0 ? count : tls_is_blocked(self) ? SF_DUPLEX_BLOCKED : 0;
    }
    ssize_t count = recv(self->socket, buffer, size, 0);
    self->blocked_on = UV_READABLE;
    return count >= 0 ? count : errno == EAGAIN ? SF_DUPLEX_BLOCKED : 0;
}

bool sf_duplex_has_more(const sf_duplex *self)
{
    return self->tls && SSL_has_pending(self->tls);
}

/* OpenSSL makes room for a greeting as soon as its length is declared, and does not tell that. */
int64_t sf_duplex_buffered(const sf_duplex *self)
{
    const SSL *tls = self->tls;
    if (!tls)
        return 0;
    if (SSL_is_init_finished(tls))
        return (int64_t)RECORD_SIZE * (SSL_has_pending(tls) + SSL_want_write(tls));
    uint64_t received = BIO_number_read(SSL_get_rbio(tls));
    bool unknown = SSL_get_state(tls) == TLS_ST_SR_CLNT_HELLO || received > LONGEST_GREETING;
    return HANDSHAKE_SIZE + (unknown ? LONGEST_GREETING : (int64_t)received);
}

static ssize_t send_plain(sf_duplex *self, const sf_output *output)
{
    struct iovec parts[SF_COUNT(output->parts)];
    struct msghdr message = { .msg_iov = parts };
    for (const sf_bytes *part = output->parts; part < output->parts + SF_COUNT(parts); part++)
        if (part->size)
            parts[message.msg_iovlen++] = (struct iovec){ (void *)part->data, part->size };

    const sf_file_part *file = &output->file;
    int flags = MSG_NOSIGNAL | (file->size ? MSG_MORE : 0);
    size_t step = file->size < PLAIN_SHARE ? (size_t)file->size : PLAIN_SHARE;
    ssize_t count = message.msg_iovlen == 1
                        ? send(self->socket, parts->iov_base, parts->iov_len, flags)
                    : message.msg_iovlen
                        ? sendmsg(self->socket, &message, flags)
                        : sendfile(self->socket, file->descriptor, &(off_t){ file->offset }, step);
    if (count > 0) {
        self->written += count;
        return count;
    }
    if (count < 0 && errno == EAGAIN)
        return SF_DUPLEX_BLOCKED;
    bool gone = count < 0 && (errno == EPIPE || errno == ECONNRESET || errno == ETIMEDOUT);
    return gone || message.msg_iovlen ? CLIENT_GONE : FILE_FAILED;
}

/* After a write that blocked, this gathers the same record again, as OpenSSL requires. */
static ssize_t send_record(sf_duplex *self, const sf_output *output)
{
    char record[RECORD_SIZE];
    size_t size = 0;
    for (size_t i = 0; i < SF_COUNT(output->parts); i++) {
        sf_bytes part = output->parts[i];
        size_t step = part.size < sizeof record - size ? part.size : sizeof record - size;
        if (step)
            memcpy(record + size, part.data, step);
        size += step;
    }
    const sf_file_part *file = &output->file;
    size_t room = sizeof record - size;
    size_t step = file->size < (int64_t)room ? (size_t)file->size : room;
    if (step && pread(file->descriptor, record + size, step, file->offset) != (ssize_t)step)
        return FILE_FAILED;

    int count = SSL_write(self->tls, record, (int)(size + step));
    explicit_bzero(record, size);
    self->written = (int64_t)BIO_number_written(SSL_get_wbio(self->tls));
    return count > 0 ? count : tls_is_blocked(self) ? SF_DUPLEX_BLOCKED : CLIENT_GONE;
}

/* Takes `count` bytes off the output. Returns whether any are left. */
static bool advance(sf_output *output, size_t count)
{
    bool left = false;
    for (sf_bytes *part = output->parts; part < output->parts + SF_COUNT(output->parts); part++) {
        size_t step = part->size < count ? part->size : count;
        if (step)
            *part = (sf_bytes){ (const char *)part->data + step, part->size - step };
        count -= step;
        left |= part->size > 0;
    }
    output->file.offset += (int64_t)count;
    output->file.size -= (int64_t)count;
    return left || output->file.size;
}

bool sf_duplex_send(sf_duplex *self, sf_output *output, sf_ending *ending)
{
    ssize_t count = 0;
    for (ssize_t share = self->tls ? TLS_SHARE : PLAIN_SHARE; advance(output, (size_t)count);) {
        self->blocked_on = UV_WRITABLE;
        if ((share -= count) <= 0)
            return false;
        count = self->tls ? send_record(self, output) : send_plain(self, output);
        if (count == SF_DUPLEX_BLOCKED)
            return false;
        if (count < 0) {
            *ending = count == CLIENT_GONE ? SF_ENDED_CLIENT_GONE : SF_ENDED_FAILED;
            break;
        }
    }
    return true;
}

void sf_duplex_shut(sf_duplex *self, bool whole)
{
    if (self->tls) {
        if (whole && SSL_is_init_finished(self->tls))
            SSL_shutdown(self->tls);
        SSL_free(self->tls);
        ERR_clear_error();
        self->tls = NULL;
    }
    shutdown(self->socket, SHUT_WR);
}
