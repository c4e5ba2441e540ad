#include "transport/writer.h"

#include "base/arena.h"
#include "base/clock.h"

#include <linux/sockios.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <time.h>

static const char *const reasons[600] = {
    [101] = "Switching Protocols",
    [200] = "OK",
    [201] = "Created",
    [202] = "Accepted",
    [204] = "No Content",
    [206] = "Partial Content",
    [303] = "See Other",
    [304] = "Not Modified",
    [308] = "Permanent Redirect",
    [400] = "Bad Request",
    [401] = "Unauthorized",
    [403] = "Forbidden",
    [404] = "Not Found",
    [405] = "Method Not Allowed",
    [408] = "Request Timeout",
    [409] = "Conflict",
    [410] = "Gone",
    [412] = "Precondition Failed",
    [413] = "Content Too Large",
    [415] = "Unsupported Media Type",
    [416] = "Range Not Satisfiable",
    [422] = "Unprocessable Content",
    [426] = "Upgrade Required",
    [429] = "Too Many Requests",
    [431] = "Request Header Fields Too Large",
    [500] = "Internal Server Error",
    [503] = "Service Unavailable",
    [507] = "Insufficient Storage",
};

static const char *date_now(void)
{
    static _Thread_local time_t second;
    static _Thread_local char text[SF_HTTP_DATE_SIZE];
    time_t now = time(NULL);
    if (now != second)
        sf_http_date(second = now, text);
    return text;
}

void sf_write_head(sf_buffer *text, const sf_outgoing *out, const sf_framing *framing)
{
    sf_buffer_add_text(text, "HTTP/1.1 ");
    sf_buffer_add_number(text, (uint64_t)out->status);
    sf_buffer_add_text(text, " ");
    sf_buffer_add_text(text, reasons[out->status] ? reasons[out->status] : "");
    sf_buffer_add_text(text, "\r\nDate: ");
    sf_buffer_add_text(text, date_now());

    bool has_body = out->status != 101 && out->status != 204 && out->status != 304;
    if (has_body && !out->body.source) {
        sf_buffer_add_text(text, "\r\nContent-Length: ");
        sf_buffer_add_number(text, out->body.bytes.size + (uint64_t)out->body.file.size);
    } else if (has_body && !framing->old) {
        sf_buffer_add_text(text, "\r\nTransfer-Encoding: chunked");
    }
    for (size_t i = 0; i < out->headers.count; i++) {
        sf_buffer_add_text(text, "\r\n");
        sf_buffer_add_text(text, out->headers.items[i].name);
        sf_buffer_add_text(text, ": ");
        sf_buffer_add_text(text, out->headers.items[i].value);
    }
    if (out->status == 101)
        sf_buffer_add_text(text, "\r\nConnection: Upgrade");
    else if (framing->last)
        sf_buffer_add_text(text, "\r\nConnection: close");
    sf_buffer_add_text(text, "\r\n\r\n");
}

sf_bytes sf_write_out_of_memory(sf_spare *spare, sf_framing *framing)
{
    sf_buffer text = { .data = spare->text, .capacity = sizeof spare->text };
    framing->last = true;
    sf_write_head(&text, &sf_out_of_memory, framing);
    sf_buffer_add(&text, sf_out_of_memory.body.bytes.data, sf_out_of_memory.body.bytes.size);
    return (sf_bytes){ text.data, text.size };
}

sf_prepared sf_prepare_response(sf_exchange *exchange, sf_framing *framing, size_t most_copied,
                                sf_spare *spare)
{
    const sf_outgoing *out = &exchange->out;
    sf_body rest = out->head_only ? (sf_body){ 0 } : out->body;
    size_t copied = !rest.source && rest.bytes.size <= most_copied ? rest.bytes.size : 0;

    sf_buffer text = { .arena = exchange->arena };
    sf_buffer_reserve(&text, 128 + 48 * out->headers.count + copied);
    sf_write_head(&text, out, framing);
    sf_buffer_add(&text, rest.bytes.data, copied);
    rest.bytes.size -= copied;

    bool failed = sf_arena_failed(exchange->arena);
    sf_source *source = out->body.source;
    if (source && source->close && (failed || out->head_only))
        source->close(source, SF_ENDED_WHOLE);
    if (!failed)
        return (sf_prepared){ { text.data, text.size }, rest };
    exchange->out = sf_out_of_memory;
    return (sf_prepared){ .text = sf_write_out_of_memory(spare, framing) };
}

sf_chunk_frame sf_frame_chunk(const sf_framing *framing, size_t size, bool last)
{
    sf_chunk_frame frame = { .after = "" };
    if (framing->old)
        return frame;
    if (size)
        snprintf(frame.before, sizeof frame.before, "%zx\r\n", size);
    frame.after = size && last ? "\r\n0\r\n\r\n" : size ? "\r\n" : last ? "0\r\n\r\n" : "";
    return frame;
}

sf_body sf_take_last_byte(sf_bytes *parts, size_t count, sf_file_part *file)
{
    if (file->size)
        return (sf_body){ .file = { file->descriptor, file->offset + --file->size, 1 } };
    while (count--)
        if (parts[count].size)
            return (
                sf_body){ .bytes = { (const char *)parts[count].data + --parts[count].size, 1 } };
    return (sf_body){ 0 };
}

/*
 * The system's buffer can hold minutes of a slow download, so only what has left it counts. That
 * goes to the client's own buffer, which asks for more only when much of it has been read. So a
 * steady reader shows as long silences between leaps, and each leap buys the time to read it.
 */
bool sf_pace_keep(sf_pace *pace, int socket, int64_t written, int64_t timeout_ms)
{
    enum { MOST_TIMEOUTS_AHEAD = 256 };
    int backlog = 0;
    ioctl(socket, SIOCOUTQ, &backlog);
    int64_t now = sf_clock_monotonic(NULL);
    int64_t steps = (written - backlog - pace->delivered) / SF_LEAST_PROGRESS;
    steps = steps < 0 ? 0 : steps;
    pace->delivered += steps * SF_LEAST_PROGRESS;
    steps += !pace->begun;
    pace->begun = true;
    if (steps) {
        int64_t ahead = (pace->deadline > now ? pace->deadline - now : 0) +
                        (steps < MOST_TIMEOUTS_AHEAD ? steps : MOST_TIMEOUTS_AHEAD) * timeout_ms;
        int64_t most = MOST_TIMEOUTS_AHEAD * timeout_ms;
        pace->deadline = now + (ahead < most ? ahead : most);
    }
    return now < pace->deadline;
}

bool sf_socket_has_left(int socket)
{
    return socket < 0 || poll(&(struct pollfd){ .fd = socket, .events = POLLRDHUP }, 1, 0) > 0;
}

/* Connecting to no address is how Linux resets a connection whose descriptor stays open. */
void sf_socket_abort(int socket)
{
    const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
    if (connect(socket, &nowhere, sizeof nowhere) != 0)
        shutdown(socket, SHUT_RDWR);
}
