#include "base/arena.h"
#include "http/request.h"

const char sf_out_of_memory_response[] = "HTTP/1.1 500 Internal Server Error\r\n"
                                         "Content-Type: application/json\r\n"
                                         "Content-Length: 40\r\n"
                                         "Connection: close\r\n\r\n"
                                         "{\"error\":\"The server is out of memory.\"}";

static const char *const reasons[600] = {
    [200] = "OK",
    [201] = "Created",
    [202] = "Accepted",
    [204] = "No Content",
    [303] = "See Other",
    [304] = "Not Modified",
    [400] = "Bad Request",
    [401] = "Unauthorized",
    [403] = "Forbidden",
    [404] = "Not Found",
    [405] = "Method Not Allowed",
    [408] = "Request Timeout",
    [409] = "Conflict",
    [410] = "Gone",
    [413] = "Content Too Large",
    [415] = "Unsupported Media Type",
    [422] = "Unprocessable Content",
    [429] = "Too Many Requests",
    [431] = "Request Header Fields Too Large",
    [500] = "Internal Server Error",
    [503] = "Service Unavailable",
};

sf_response *sf_response_new(sf_request *req, int status)
{
    if (status < 200 || status > 599)
        return sf_request_mistake(req, "%d is not a status from 200 to 599", status);

    sf_response *response = sf_arena_alloc(req->arena, sizeof *response);
    if (!response)
        response = &req->spare;
    *response = (sf_response){ .status = status, .headers.arena = req->arena };
    return response;
}

static void start_line(sf_buffer *lines, const char *name)
{
    if (!lines->data)
        sf_buffer_reserve(lines, 160);
    sf_buffer_add_text(lines, name);
    sf_buffer_add_text(lines, ": ");
}

void sf_headers_add(sf_buffer *lines, const char *name, const char *value)
{
    start_line(lines, name);
    sf_buffer_add_text(lines, value);
    sf_buffer_add_text(lines, "\r\n");
}

void sf_headers_add_number(sf_buffer *lines, const char *name, int64_t value)
{
    start_line(lines, name);
    sf_buffer_add_number(lines, (uint64_t)value);
    sf_buffer_add_text(lines, "\r\n");
}

bool sf_is_token(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
    return text && *text && !text[strspn(text, allowed)];
}

bool sf_is_header_value(const char *text)
{
    for (const char *c = text; c && *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            return false;
    return text != NULL;
}

static bool frames_the_response(const char *name)
{
    return strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0 ||
           strcasecmp(name, "Connection") == 0 || strcasecmp(name, "Date") == 0;
}

void sf_headers_add_checked(sf_request *req, sf_buffer *lines, const char *name, const char *value)
{
    if (!sf_is_token(name))
        sf_request_mistake(req, "a header's name has a character that HTTP forbids");
    else if (frames_the_response(name))
        sf_request_mistake(req, "the header %s is the server's to set", name);
    else if (!sf_is_header_value(value))
        sf_request_mistake(req, "the header %s is NULL or has a control character", name);
    else
        sf_headers_add(lines, name, value);
}

void sf_reply_header(sf_request *req, const char *name, const char *value)
{
    sf_headers_add_checked(req, &req->reply_headers, name, value);
}

static bool has_header(const sf_buffer *lines, sf_span name)
{
    for (sf_span rest = { lines->data, lines->size }; rest.size;) {
        sf_span line = sf_span_cut(&rest, '\n');
        if (line.size > name.size && line.data[name.size] == ':' &&
            strncasecmp(line.data, name.data, name.size) == 0)
            return true;
    }
    return false;
}

/* Appends those of the whole `lines` whose header the app has not set itself. */
static void add_defaults(const sf_request *req, sf_buffer *head, sf_span lines)
{
    if (!req->reply_headers.size) {
        sf_buffer_add(head, lines.data, lines.size);
        return;
    }
    while (lines.size) {
        sf_span line = sf_span_cut(&lines, '\n');
        sf_span value = line;
        if (!has_header(&req->reply_headers, sf_span_cut(&value, ':')))
            sf_buffer_add(head, line.data, line.size + 1);
    }
}

void sf_response_write(sf_request *req, const sf_response *response, sf_outgoing *out)
{
    int status = response->status;
    bool bodiless = status == 204 || status == 304;
    sf_buffer *head = &out->head;

    *out = (sf_outgoing){ .status = status, .head.arena = req->arena };
    sf_buffer_reserve(head, 384 + response->headers.size + req->reply_headers.size);
    sf_buffer_add_text(head, "HTTP/1.1 ");
    sf_buffer_add_number(head, (uint64_t)status);
    sf_buffer_add_text(head, " ");
    sf_buffer_add_text(head, reasons[status] ? reasons[status] : "");
    sf_buffer_add_text(head, "\r\n");

    if (response->type && !has_header(&req->reply_headers, sf_span_of("Content-Type")))
        sf_headers_add(head, "Content-Type", response->type);
    if (!bodiless)
        sf_headers_add_number(head, "Content-Length", (int64_t)response->body.size);
    add_defaults(req, head, (sf_span){ response->headers.data, response->headers.size });
    add_defaults(req, head, sf_span_of("X-Content-Type-Options: nosniff\r\n"));
    if (req->private_reply && !has_header(&response->headers, sf_span_of("Cache-Control")))
        add_defaults(req, head, sf_span_of("Cache-Control: no-store\r\n"));
    sf_buffer_add(head, req->reply_headers.data, req->reply_headers.size);

    if (req->translated) {
        sf_headers_add(head, "Content-Language", req->language);
        sf_buffer_add_text(head, "Vary: Accept-Language, Cookie\r\n");
    }
    if (req->scope.id_logged)
        sf_headers_add(head, "X-Request-Id",
                       sf_scope_id(&req->scope, (char[SF_SCOPE_ID_SIZE]){ 0 }));
    if (!bodiless && strcmp(req->in->method, "HEAD") != 0)
        out->body = response->body;
}
