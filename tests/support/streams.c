#include "support/streams.h"

int stream_open(const test_server *server, const char *bearer)
{
    int stream = http_connect(server->port);
    http_write_request(stream,
                       &(sf_test_request){ .path = "/api/events", .headers = SF_NAMES(bearer) });
    assert_has(http_read_through(stream, "\r\n\r\n"), "text/event-stream");
    return stream;
}

void stream_add_note(const test_server *server, const char *bearer, const char *title,
                     const char *body)
{
    sf_assert_status(
        http_post(server->port, "/api/notes", SF_NAMES(bearer), "title=%s&body=%s", title, body),
        201);
}

const char *assert_next_note(int stream, const char *title)
{
    const char *text = http_read_through(stream, "}\n\n");
    assert_has(text, scratch_printf("\"title\":\"%s\"", title));
    return text;
}
