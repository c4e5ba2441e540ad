#include "transport/civetweb/transfer.h"

#include "base/arena.h"
#include "base/span.h"
#include "loaded/civetweb.h"
#include "transport/civetweb/sender.h"
#include "transport/leftovers.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

enum { MAX_COPIED_BODY = 64 * 1024 }; /* a larger response is not worth copying to save a write */

typedef struct transfer {
    const sf_server_options *options;
    struct mg_connection *connection;
    sf_watch *watch;
    sf_framing framing;
    int64_t unread;   /* of the body; SF_BODY_CHUNKED until the last chunk */
    int64_t progress; /* read since the body's deadline was set */
    bool reading;     /* that deadline runs */
    bool broken;
} transfer;

static bool write_all(transfer *self, const void *data, size_t size)
{
    sf_watch_wait(self->watch, SF_WAIT_WRITE);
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
    transfer *self = transport;
    if (!self->unread || !size)
        return 0;

    if (!self->reading && self->framing.expects_continue)
        self->broken = !write_all(self, SF_CONTINUE, strlen(SF_CONTINUE));
    if (!self->reading ||
        (self->progress >= SF_LEAST_PROGRESS && !sf_watch_draining(self->watch))) {
        sf_watch_wait(self->watch, SF_WAIT_BODY);
        self->reading = true;
        self->progress = 0;
    }
    /* mg_read returns only once the buffer is full. */
    ssize_t count = pull(self, buffer, size < SF_LEAST_PROGRESS ? size : SF_LEAST_PROGRESS);
    if (count <= 0 || !self->unread)
        sf_watch_wait(self->watch, SF_WAIT_NONE);
    self->progress += count;
    return count;
}

static bool has_left(void *transport)
{
    return sf_socket_has_left(sf_watch_socket(((transfer *)transport)->watch));
}

/* Whether the client is sending a body that nobody has read to its end. */
static bool has_leftovers(const transfer *self)
{
    return self->unread && !self->broken && (self->reading || !self->framing.expects_continue);
}

static void skip_leftovers(transfer *self)
{
    char ignored[SF_LEAST_PROGRESS / 2];
    sf_leftovers leftovers = sf_leftovers_begin(self->unread);
    bool has_place = sf_watch_begin_lingering(self->watch);
    sf_watch_wait(self->watch, SF_WAIT_LEFTOVERS);
    while (self->unread) {
        ssize_t count = pull(self, ignored, sizeof ignored);
        int64_t patience_ms =
            has_place && sf_watch_may_keep(self->watch) ? self->options->timeout_ms : 0;
        if (count < 0 || sf_watch_expired(self->watch) ||
            !sf_leftovers_count(&leftovers, count, patience_ms))
            break;
        if (patience_ms && !leftovers.progress)
            sf_watch_wait(self->watch, SF_WAIT_BODY);
    }
    if (has_place)
        sf_watch_end_lingering(self->watch);
    explicit_bzero(ignored, sizeof ignored);
}

static bool may_keep(const transfer *self, const sf_outgoing *out)
{
    bool skippable = has_leftovers(self) && self->unread > 0 && self->unread <= SF_MAX_SKIPPED_BODY;
    bool endless = out->body.source && out->body.source->watch;
    return !self->framing.last && !endless && (!self->unread || skippable) &&
           sf_watch_may_keep(self->watch);
}

static sf_ending write_small(transfer *self, sf_bytes text)
{
    if (write_all(self, text.data, text.size))
        return SF_ENDED_WHOLE;
    return sf_watch_expired(self->watch) ? SF_ENDED_TOO_SLOW : SF_ENDED_CLIENT_GONE;
}

/* Sends a long body, and finishes the exchange. An event stream goes on after that. */
static sf_ending stream(transfer *self, sf_exchange *exchange, sf_prepared response)
{
    sf_source *source = response.rest.source;
    bool endless = source && source->watch;
    sf_sender sender =
        sf_sender_open(exchange, self->watch, &self->framing, self->options->timeout_ms);

    sf_watch_wait(self->watch, SF_WAIT_NONE);
    sf_sender_send(&sender, response);
    if (source && !endless)
        sf_sender_drain(&sender, source);
    self->options->responder.finish(exchange, sender.ending);
    if (endless)
        sf_sender_drain(&sender, source);

    /* A length or a last chunk tells the client that something is missing. Without those, this. */
    if (sender.ending && (self->framing.old || sender.ending == SF_ENDED_TOO_SLOW))
        sf_socket_abort(sender.socket);
    return sender.ending;
}

static sf_ending send_response(transfer *self, sf_exchange *exchange)
{
    sf_spare spare;
    if (!exchange->arena)
        return write_small(self, sf_write_out_of_memory(&spare, &self->framing));

    self->framing.last = !may_keep(self, &exchange->out);
    sf_prepared response = sf_prepare_response(exchange, &self->framing, MAX_COPIED_BODY, &spare);
    if (response.rest.source || response.rest.file.size || response.rest.bytes.size)
        return stream(self, exchange, response);
    if (exchange->before_end)
        exchange->before_end(exchange);
    sf_ending ending = write_small(self, response.text);
    if (exchange->finish_blocks)
        sf_watch_wait(self->watch, SF_WAIT_NONE);
    self->options->responder.finish(exchange, ending);
    return ending;
}

/* Returns whether the connection can carry another request. */
static bool answer(transfer *self, const sf_incoming *in)
{
    const sf_responder *responder = &self->options->responder;
    sf_arena_room room;
    sf_exchange exchange = { .arena = sf_arena_new_in(&room), .in = *in };
    exchange.in.read = read_body;
    exchange.in.has_left = has_left;
    exchange.in.transport = self;
    self->unread = in->body_size;

    sf_watch_wait(self->watch, SF_WAIT_NONE);
    if (exchange.arena) {
        responder->admit(responder->context, &exchange);
        responder->run(&exchange);
    }
    sf_ending ending = send_response(self, &exchange);
    sf_arena_free(exchange.arena);

    if (!ending && has_leftovers(self))
        skip_leftovers(self);
    sf_watch_wait(self->watch, SF_WAIT_HEAD);
    return !self->framing.last && !ending && !self->unread;
}

static const char *end_of(const char *text)
{
    return text + strlen(text);
}

/*
 * CivetWeb stops without a word at a line that it cannot parse, and drops all later headers. It
 * parses in place, turning each line's CR LF into two NULs, so what it skipped still shows between
 * and after the strings that it hands over.
 */
static sf_fault check_lines(const struct mg_request_info *request)
{
    if (request->num_headers > SF_MAX_HEADERS)
        return SF_FAULT(HEADER_FLOOD);

    const char *end = end_of(request->http_version);
    for (int i = 0; i < request->num_headers; i++) {
        const struct mg_header *header = &request->http_headers[i];
        const char *after_name = end_of(header->name) + 1;
        bool space_before_colon = after_name < header->value && !*after_name;
        if (header->name != end + 2 || space_before_colon)
            return SF_FAULT(BAD_HEADER);
        end = end_of(header->value);
    }
    if (end + 4 - request->request_method > SF_MAX_HEAD_BYTES)
        return SF_FAULT_AT(HEAD_TOO_LARGE, SF_MAX_HEAD_BYTES);
    bool whole = !request->num_headers || memcmp(end, "\0\0\r", 4) == 0;
    return whole ? SF_FAULT(NONE) : SF_FAULT(BAD_HEADER);
}

/*
 * CivetWeb reads no further request after trailers, after an offer to upgrade, or when the first
 * Connection header does not ask it to stay.
 */
static bool civetweb_will_close(const struct mg_connection *connection)
{
    sf_span list = sf_span_of(mg_get_header(connection, "Connection"));
    bool closes = list.data && !sf_span_lists(list, "keep-alive");
    return closes || mg_get_header(connection, "Trailer") || mg_get_header(connection, "Upgrade");
}

void sf_transfer_serve(const sf_server_options *options, struct mg_connection *connection)
{
    _Static_assert(MG_MAX_HEADERS > SF_MAX_HEADERS, "a full table of headers may have lost some");
    const struct mg_request_info *request = mg_get_request_info(connection);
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
        .fault = check_lines(request),
    };
    transfer self = {
        .options = options,
        .connection = connection,
        .watch = mg_get_thread_pointer(connection),
        .framing = sf_head_check(&in, strcmp(request->http_version, "1.0") == 0),
    };
    self.framing.last |= civetweb_will_close(connection);
    if (sf_watch_too_late(self.watch) || !answer(&self, &in))
        mg_disable_connection_keep_alive(connection);
}

/* CivetWeb calls a head that overflows its buffer malformed, so the system's count has to tell. */
static sf_fault fault_in_unparsed_head(sf_watch *watch)
{
    struct tcp_info traffic = { 0 };
    getsockopt(sf_watch_socket(watch), IPPROTO_TCP, TCP_INFO, &traffic,
               &(socklen_t){ sizeof traffic });
    return traffic.tcpi_bytes_received >= SF_CIVETWEB_BUFFER
               ? SF_FAULT_AT(HEAD_TOO_LARGE, SF_MAX_HEAD_BYTES)
               : SF_FAULT(BAD_HEADER);
}

void sf_transfer_refuse(const sf_server_options *options, struct mg_connection *connection,
                        int status)
{
    transfer self = {
        .options = options,
        .connection = connection,
        .watch = mg_get_thread_pointer(connection),
        .framing.last = true,
    };
    /* A head that the deadline cut off is late, not malformed. */
    if (sf_watch_expired(self.watch) || sf_watch_too_late(self.watch))
        return;
    answer(&self,
           &(sf_incoming){
               .method = "-",
               .path = "/",
               .peer = mg_get_request_info(connection)->remote_addr,
               .fault = status == 411 ? SF_FAULT(BAD_FRAMING) : fault_in_unparsed_head(self.watch),
           });
}
