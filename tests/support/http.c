#include "support/http.h"

#include "base/arena.h"
#include "base/clock.h"
#include "support/process.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

static struct sockaddr_in address_of(const char *host, int port)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
    inet_pton(AF_INET, host, &address.sin_addr);
    return address;
}

int http_connect_from(const char *source, int port)
{
    const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
    struct sockaddr_in from = address_of(source, 0), to = address_of("127.0.0.1", port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){ 1 }, sizeof(int));
    if (bind(fd, (struct sockaddr *)&from, sizeof from) == 0 &&
        connect(fd, (struct sockaddr *)&to, sizeof to) == 0)
        return fd;
    close(fd);
    return -1;
}

int http_connect(int port)
{
    return http_connect_from("127.0.0.1", port);
}

static bool write_bytes(int socket, const char *data, size_t size)
{
    return send(socket, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

bool http_write(int socket, const char *text)
{
    return write_bytes(socket, text, strlen(text));
}

static bool has_header(const sf_test_request *request, const char *start)
{
    for (const char *const *line = request->headers; line && *line; line++)
        if (strncasecmp(*line, start, strlen(start)) == 0)
            return true;
    return false;
}

bool http_write_request(int socket, const sf_test_request *request)
{
    struct sockaddr_in peer = { 0 };
    getpeername(socket, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer });
    sf_buffer text = { .arena = sf_arena_new() };
    sf_buffer_printf(&text, "%s %s HTTP/1.1\r\n", request->method ? request->method : "GET",
                     request->path);
    if (!has_header(request, "Host:"))
        sf_buffer_printf(&text, "Host: 127.0.0.1:%d\r\n", ntohs(peer.sin_port));
    for (const char *const *line = request->headers; line && *line; line++)
        sf_buffer_printf(&text, "%s\r\n", *line);

    size_t size = request->size || !request->body ? request->size : strlen(request->body);
    if (request->body) {
        const char *usual =
            *request->body == '{' ? "application/json" : "application/x-www-form-urlencoded";
        if (!has_header(request, "Content-Type:"))
            sf_buffer_printf(&text, "Content-Type: %s\r\n", request->type ? request->type : usual);
        sf_buffer_printf(&text, "Content-Length: %zu\r\n", size);
    }
    sf_buffer_add_text(&text, "\r\n");
    sf_buffer_add(&text, request->body, size);

    bool sent = write_bytes(socket, text.data, text.size);
    sf_arena_free(text.arena);
    return sent;
}

/*
 * Looks before it takes, so that whatever follows `end` stays in the socket. It has a deadline of
 * its own, since an event stream's heartbeats keep the socket's from ever coming.
 */
static bool read_through(int socket, sf_buffer *text, const char *end)
{
    size_t start = text->size, length = strlen(end);
    for (int64_t deadline = sf_clock_monotonic(NULL) + PATIENCE_MS;
         sf_clock_monotonic(NULL) < deadline;) {
        char *room = sf_buffer_reserve(text, 1024);
        ssize_t count = recv(socket, room, 1024, MSG_PEEK);
        if (count <= 0)
            return false;
        const char *found = memmem(text->data + start, text->size - start + count, end, length);
        text->size += recv(socket, room, found ? found - room + length : (size_t)count, 0);
        text->data[text->size] = '\0';
        if (found)
            return true;
    }
    return false;
}

static bool read_exactly(int socket, sf_buffer *text, size_t size)
{
    for (ssize_t count; size; size -= count, text->size += count) {
        count = recv(socket, sf_buffer_reserve(text, size), size, 0);
        if (count <= 0)
            return false;
        text->data[text->size + (size_t)count] = '\0';
    }
    return true;
}

static bool read_chunks(int socket, sf_buffer *body)
{
    sf_buffer lines = { .arena = body->arena };
    for (size_t size = 1; size;) {
        lines.size = 0;
        if (!read_through(socket, &lines, "\r\n"))
            return false;
        size = strtoul(lines.data, NULL, 16);
        if (!read_exactly(socket, body, size) || !read_through(socket, &lines, "\r\n"))
            return false;
    }
    return true;
}

static bool read_body(int socket, const sf_test_response *response, sf_buffer *body)
{
    const char *length = sf_test_header(response, "Content-Length");
    if (response->status < 200 || response->status == 204 || response->status == 304)
        return true;
    if (sf_test_header(response, "Transfer-Encoding"))
        return read_chunks(socket, body);
    if (length)
        return read_exactly(socket, body, strtoul(length, NULL, 10));
    while (read_exactly(socket, body, 1))
        continue;
    return true;
}

static const sf_test_response *read_response(int socket, bool with_body)
{
    sf_arena *arena = scratch_arena();
    sf_buffer head = { .arena = arena }, body = { .arena = arena };
    sf_test_response *response = sf_arena_alloc(arena, sizeof *response);
    *response = (sf_test_response){ .arena = arena, .body = "" };

    errno = 0;
    bool whole = read_through(socket, &head, "\r\n\r\n") && strncmp(head.data, "HTTP/1.", 7) == 0;
    if (whole) {
        head.data[head.size - 2] = '\0';
        response->head = head.data;
        response->status = (int)strtol(head.data + strlen("HTTP/1.1"), NULL, 10);
        whole = !with_body || read_body(socket, response, &body);
    }
    if (!whole) {
        response->status = 0;
        response->head = sf_arena_printf(arena, "No whole response (%s):\n%s",
                                         errno ? strerror(errno) : "closed", sf_buffer_text(&head));
    }
    response->body = sf_buffer_text(&body);
    response->size = body.size;
    json_t *json = json_loadb(response->body, body.size, JSON_DECODE_ANY, NULL);
    response->json = json ? sf_json_keep(arena, json) : NULL;
    return response;
}

const sf_test_response *http_read(int socket)
{
    return read_response(socket, true);
}

const char *http_read_through(int socket, const char *end)
{
    sf_buffer text = { .arena = scratch_arena() };
    return read_through(socket, &text, end) ? text.data : "";
}

bool http_await_close(int socket)
{
    char ignored[16384];
    ssize_t count;
    while ((count = recv(socket, ignored, sizeof ignored, 0)) > 0)
        continue;
    return count == 0 || errno == ECONNRESET;
}

static const sf_test_response *finish(int socket, const char *method)
{
    const sf_test_response *response =
        read_response(socket, !method || strcmp(method, "HEAD") != 0);
    close(socket);
    return response;
}

const sf_test_response *http_send(int port, const sf_test_request *request)
{
    int socket = http_connect(port);
    http_write_request(socket, request);
    return finish(socket, request->method);
}

const sf_test_response *http_get(int port, const char *path, const char *const *headers)
{
    return http_send(port, &(sf_test_request){ .path = path, .headers = headers });
}

const sf_test_response *http_post(int port, const char *path, const char *const *headers,
                                  const char *format, ...)
{
    sf_buffer body = { .arena = scratch_arena() };
    va_list args;
    va_start(args, format);
    sf_buffer_vprintf(&body, format, args);
    va_end(args);
    const sf_test_request request = {
        .method = "POST", .path = path, .headers = headers, .body = sf_buffer_text(&body)
    };
    return http_send(port, &request);
}

const sf_test_response *http_raw(int port, const char *text)
{
    int socket = http_connect(port);
    http_write(socket, text);
    return finish(socket, strncmp(text, "HEAD ", 5) == 0 ? "HEAD" : NULL);
}

void http_at_once(http_call *calls, size_t count)
{
    int *sockets = scratch_defer(free, calloc(count, sizeof *sockets));
    for (size_t i = 0; i < count; i++)
        sockets[i] = http_connect(calls[i].port);
    for (size_t i = 0; i < count; i++)
        http_write_request(sockets[i], &calls[i].request);
    for (size_t i = 0; i < count; i++)
        calls[i].response = finish(sockets[i], calls[i].request.method);
}

size_t http_count(const http_call *calls, size_t count, int status)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += calls[i].response->status == status;
    return found;
}

const char *body_of_200(const sf_test_response *response)
{
    sf_assert_status(response, 200);
    return response->body;
}
