#include "server/transfer.h"

#include "base/arena.h"
#include "server/framing.h"
#include "server/watchdog.h"

enum {
    MAX_COPIED_BODY = 64 * 1024,     /* a larger response is not worth copying to save a write */
    MAX_SKIPPED_BODY = 64 * 1024,    /* a larger unread body is not worth its connection */
    MAX_LEFTOVERS = 16 * 1024 * 1024 /* past this, a client that is still sending gets a reset */
};

typedef struct transfer {
    struct mg_connection *connection;
    sf_watch *watch;
    sf_framing framing;
    int64_t unread; /* of the body; SF_BODY_CHUNKED until the last chunk */
    bool reading;   /* the body's deadline runs */
    bool broken;
} transfer;

static bool write_all(transfer *self, const void *data, size_t size)
{
    return mg_write(self->connection, data, size) == (int)size;
}

static ssize_t pull(transfer *self, char *buffer, size_t size)
{
    int count = self->broken ? -1 : mg_read(self->connection, buffer, size);
    bool chunked = self->unread == SF_BODY_CHUNKED;

    /* To CivetWeb, a body that stalls ends just as a whole one does. */
    if (count < 0 || (count == 0 && !chunked)) {
        self->broken = true;
        return sf_watch_expired(self->watch) ? SF_READ_TIMED_OUT : SF_READ_BROKEN;
    }
    if (!chunked)
        self->unread -= count;
    else if (count == 0)
        self->unread = 0;
    return count;
}

static ssize_t read_body(void *transport, char *buffer, size_t size)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    transfer *self = transport;
    if (!self->unread || !size)
        return 0;

    if (!self->reading) {
        self->reading = true;
        if (self->framing.expects_continue) {
            sf_watch_wait(self->watch, SF_WAIT_WRITE);
            self->broken = !write_all(self, go_on, sizeof go_on - 1);
        }
        sf_watch_wait(self->watch, SF_WAIT_BODY);
    }
    ssize_t count = pull(self, buffer, size);
    if (count <= 0 || !self->unread)
        sf_watch_wait(self->watch, SF_WAIT_NONE);
    return count;
}

/* Whether the client is sending a body that nobody has read to its end. */
static bool has_leftovers(const transfer *self)
{
    return self->unread && !self->broken && (self->reading || !self->framing.expects_continue);
}

/* Closing on unread bytes resets the connection, and the client may then miss its answer. */
static void skip_leftovers(transfer *self)
{
    char ignored[2048];
    sf_watch_wait(self->watch, SF_WAIT_LEFTOVERS);
    for (ssize_t total = 0, count; self->unread && total < MAX_LEFTOVERS; total += count) {
        count = pull(self, ignored, sizeof ignored);
        if (count < 0 || sf_watch_expired(self->watch))
            break;
    }
    explicit_bzero(ignored, sizeof ignored);
}

static bool may_keep(const transfer *self)
{
    bool skippable = has_leftovers(self) && self->unread > 0 && self->unread <= MAX_SKIPPED_BODY;
    return !self->framing.last && (!self->unread || skippable) && sf_watch_may_keep(self->watch);
}

/* Returns whether the connection can carry another request. */
static bool answer(transfer *self, const sf_server_options *options, const sf_incoming *in)
{
    sf_arena_room room;
    sf_arena *arena = sf_arena_new_in(&room);
    sf_outgoing out = { .head.arena = arena };
    bool keep = false, sent;

    sf_watch_wait(self->watch, SF_WAIT_NONE);
    if (arena)
        options->respond(options->context, arena, in, &out);
    if (arena && !sf_arena_failed(arena)) {
        keep = may_keep(self);
        sf_buffer_add_text(&out.head, keep ? "\r\n" : "Connection: close\r\n\r\n");
        if (out.body.size <= MAX_COPIED_BODY) {
            sf_buffer_add(&out.head, out.body.data, out.body.size);
            out.body.size = 0;
        }
    }

    sf_watch_wait(self->watch, SF_WAIT_WRITE);
    if (arena && !sf_arena_failed(arena)) {
        sent = write_all(self, out.head.data, out.head.size) &&
               (!out.body.size || write_all(self, out.body.data, out.body.size));
    } else {
        keep = false;
        sent = write_all(self, sf_out_of_memory_response, strlen(sf_out_of_memory_response));
    }
    sf_arena_free(arena);

    if (sent && has_leftovers(self))
        skip_leftovers(self);
    sf_watch_wait(self->watch, SF_WAIT_HEAD);
    return keep && sent && !self->unread;
}

void sf_transfer_serve(const sf_server_options *options, struct mg_connection *connection)
{
    const struct mg_request_info *request = mg_get_request_info(connection);
    transfer self = {
        .connection = connection,
        .watch = mg_get_thread_pointer(connection),
        .framing = sf_framing_read(request),
    };
    self.unread = self.framing.body_size;

    sf_header headers[MG_MAX_HEADERS];
    for (int i = 0; i < request->num_headers; i++)
        headers[i] = (sf_header){ request->http_headers[i].name, request->http_headers[i].value };

    sf_incoming in = {
        .method = request->request_method,
        .path = request->local_uri_raw,
        .query = request->query_string,
        .peer = request->remote_addr,
        .headers = headers,
        .header_count = (size_t)request->num_headers,
        .fault = self.framing.fault,
        .body_size = self.framing.body_size,
        .read = read_body,
        .transport = &self,
    };
    if (sf_watch_too_late(self.watch) || !answer(&self, options, &in))
        mg_disable_connection_keep_alive(connection);
}

void sf_transfer_refuse(const sf_server_options *options, struct mg_connection *connection,
                        int status)
{
    transfer self = {
        .connection = connection,
        .watch = mg_get_thread_pointer(connection),
        .framing.last = true,
    };
    sf_incoming in = {
        .method = "-",
        .path = "/",
        .peer = mg_get_request_info(connection)->remote_addr,
        .fault = status == 411 ? SF_FAULT_BAD_FRAMING : SF_FAULT_BAD_HEADER,
        .read = read_body,
        .transport = &self,
    };
    /* A head that the deadline cut off is late, not malformed. */
    if (!sf_watch_expired(self.watch) && !sf_watch_too_late(self.watch))
        answer(&self, options, &in);
}
