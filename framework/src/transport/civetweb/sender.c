#include "transport/civetweb/sender.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TICK_MS = 250, FILE_STEP = 2 << 20 };

sf_sender sf_sender_open(sf_exchange *exchange, sf_watch *watch, const sf_framing *framing,
                         int64_t timeout_ms)
{
    int socket = sf_watch_socket(watch);
    bool usable = socket >= 0 && fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK) == 0;
    return (sf_sender){
        .exchange = exchange,
        .watch = watch,
        .framing = framing,
        .timeout_ms = timeout_ms,
        .socket = socket,
        .ending = usable ? SF_ENDED_WHOLE : SF_ENDED_CLIENT_GONE,
    };
}

static void await_room(sf_sender *sender)
{
    sf_source *source = sender->source;
    if (!sf_pace_keep(&sender->pace, sender->socket, sender->written, sender->timeout_ms) ||
        (source && source->has_failed
             ? source->has_failed(source)
             : sf_charge_must_yield(sf_arena_charge(sender->exchange->arena))))
        sender->ending = SF_ENDED_TOO_SLOW;
    else
        poll(&(struct pollfd){ .fd = sender->socket, .events = POLLOUT }, 1, TICK_MS);
}

/* Takes the result of one attempt to write. Returns how many bytes went. */
static size_t account_for(sf_sender *sender, ssize_t count)
{
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        await_room(sender);
    else if (count < 0 && (errno == EPIPE || errno == ECONNRESET || errno == ETIMEDOUT))
        sender->ending = SF_ENDED_CLIENT_GONE;
    else if (count <= 0)
        sender->ending = SF_ENDED_FAILED; /* the file has shrunk, or cannot be read */
    if (!sender->ending && sf_watch_out_of_time(sender->watch))
        sender->ending = SF_ENDED_STOPPING;
    sender->written += count > 0 ? count : 0;
    return count > 0 ? (size_t)count : 0;
}

static void send_all(sf_sender *sender, const void *data, size_t size, bool more)
{
    int flags = MSG_NOSIGNAL | (more ? MSG_MORE : 0);
    for (size_t sent = 0; sent < size && !sender->ending;)
        sent += account_for(sender,
                            send(sender->socket, (const char *)data + sent, size - sent, flags));
}

static void send_chunk(sf_sender *sender, sf_bytes bytes, bool last)
{
    sf_chunk_frame frame = sf_frame_chunk(sender->framing, bytes.size, last);
    send_all(sender, frame.before, strlen(frame.before), true);
    send_all(sender, bytes.data, bytes.size, *frame.after);
    if (last && sender->exchange->before_end)
        sender->exchange->before_end(sender->exchange);
    send_all(sender, frame.after, strlen(frame.after), false);
}

static void send_plain(sf_sender *sender, sf_body body)
{
    send_all(sender, body.bytes.data, body.bytes.size, false);
    off_t offset = body.file.offset;
    for (int64_t left = body.file.size; left && !sender->ending;) {
        size_t step = left < FILE_STEP ? (size_t)left : FILE_STEP;
        left -= (int64_t)account_for(sender,
                                     sendfile(sender->socket, body.file.descriptor, &offset, step));
    }
}

void sf_sender_send(sf_sender *sender, sf_prepared response)
{
    sf_exchange *exchange = sender->exchange;
    sf_body body = response.rest;
    send_all(sender, response.text.data, response.text.size, body.bytes.size || body.file.size);
    if (body.source) {
        send_chunk(sender, body.bytes, false);
    } else if (exchange->before_end) {
        sf_body tail = sf_take_last_byte(&body.bytes, 1, &body.file);
        send_plain(sender, body);
        exchange->before_end(exchange);
        send_plain(sender, tail);
    } else {
        send_plain(sender, body);
    }
}

static void wake(void *signal)
{
    eventfd_write(*(int *)signal, 1);
}

/* Waits for `descriptor`, for `ms`, or until `is_over`. Returns false if the client has left. */
static bool wait_for(sf_sender *sender, int descriptor, int64_t ms,
                     bool (*is_over)(const sf_watch *watch))
{
    struct pollfd watched[] = { { .fd = descriptor, .events = POLLIN },
                                { .fd = sender->socket, .events = POLLRDHUP } };
    int64_t until = sf_clock_monotonic(NULL) + ms;
    for (int64_t left = ms; left >= 0 && !is_over(sender->watch);
         left = until - sf_clock_monotonic(NULL))
        if (poll(watched, SF_COUNT(watched), left < TICK_MS ? (int)left : TICK_MS) > 0 || !left)
            break;
    return !watched[1].revents;
}

/* Returns false if the stream is over: its client has left, or the server is stopping. */
static bool pause_stream(sf_sender *sender, int signal, int64_t pause_ms)
{
    bool stayed = wait_for(sender, signal, pause_ms, sf_watch_draining);
    eventfd_read(signal, &(eventfd_t){ 0 });
    return stayed && !sf_watch_draining(sender->watch);
}

void sf_sender_drain(sf_sender *sender, sf_source *source)
{
    sender->source = source;
    int signal = source->watch ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    if (source->watch && signal < 0)
        sender->ending = SF_ENDED_FAILED;
    else if (source->watch)
        source->watch(source, wake, &signal);

    for (bool last = false; !last && !sender->ending;) {
        sf_piece piece = source->next(source);
        last = piece.kind == SF_PIECE_LAST;
        if (piece.kind == SF_PIECE_FAILED)
            sender->ending = SF_ENDED_FAILED;
        else if (piece.kind == SF_PIECE_AWAIT &&
                 !wait_for(sender, piece.descriptor, piece.pause_ms, sf_watch_out_of_time))
            sender->ending = SF_ENDED_CLIENT_GONE;
        else if (piece.kind == SF_PIECE_MORE && sf_watch_out_of_time(sender->watch))
            sender->ending = SF_ENDED_STOPPING; /* empty pieces cause no write that would notice */
        send_chunk(sender, piece.bytes, last);
        if (piece.kind == SF_PIECE_PAUSE && !sender->ending &&
            (last = !pause_stream(sender, signal, piece.pause_ms)))
            send_chunk(sender, (sf_bytes){ 0 }, true);
    }

    if (source->close)
        source->close(source,
                      sender->ending == SF_ENDED_CLIENT_GONE ? SF_ENDED_WHOLE : sender->ending);
    if (signal >= 0)
        close(signal);
}
