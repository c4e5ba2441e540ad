/* The module, and the answer that opens a socket (RFC 6455, section 4.2). */
#include "base/status.h"
#include "crypto/digest.h"
#include "http/response.h"
#include "loaded/wslay.h"
#include "socket.h"
#include "sse/stream.h"

#include <sf/websocket.h>
#include <sodium.h>

#define PROTOCOL_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum { KEY_BYTES = 16, KEY_LENGTH = 24, LARGEST_MESSAGE = 1 << 30 };

static bool lists(sf_request *req, const char *header, const char *word)
{
    return sf_span_lists(sf_span_of(sf_request_header(req, header)), word);
}

static bool asks_for_socket(sf_request *req, const char *key)
{
    unsigned char bytes[KEY_BYTES];
    size_t size = 0;
    return strcmp(req->in->method, "GET") == 0 && !req->in->body_size &&
           lists(req, "Upgrade", "websocket") && lists(req, "Connection", "upgrade") &&
           lists(req, "Sec-WebSocket-Version", "13") && key && strlen(key) == KEY_LENGTH &&
           sodium_base642bin(bytes, sizeof bytes, key, KEY_LENGTH, NULL, &size, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           size == KEY_BYTES;
}

/* NULL after filling `error`. */
static const char *answer_to(sf_arena *arena, const char *key, sf_error *error)
{
    unsigned char digest[SF_SHA1_SIZE];
    char text[sodium_base64_ENCODED_LEN(SF_SHA1_SIZE, sodium_base64_VARIANT_ORIGINAL)];
    if (sf_sha1(sf_arena_printf(arena, "%s" PROTOCOL_GUID, key), digest, error) != SF_OK)
        return NULL;
    sodium_bin2base64(text, sizeof text, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);
    return sf_arena_printf(arena, "%s", text);
}

sf_response *sf_reply_websocket(sf_request *req, const char *const *topics)
{
    if (!req->route->webSocket.rules)
        return sf_request_mistake(req, "sf_reply_websocket needs a route with .webSocket");
    const char *key = sf_request_header(req, "Sec-WebSocket-Key");
    if (!asks_for_socket(req, key)) {
        sf_response *refusal =
            sf_reply_error(req, 426, NULL, SF_MSG("This address takes only a WebSocket."));
        sf_headers_add(&refusal->headers, "Upgrade", "websocket");
        sf_headers_add(&refusal->headers, "Sec-WebSocket-Version", "13");
        return refusal;
    }

    sf_error error;
    const char *answer = answer_to(req->arena, key, &error);
    if (!answer || sf_library_load(&libwslay, &error) != SF_OK) {
        sf_request_log(req, SF_LOG_ERROR, "%s", error.message);
        return sf_reply_unavailable(req);
    }

    /* The state of the events module starts with its hub. */
    sf_response *stream =
        sf_names_count(topics)
            ? sf_reply_events(req, topics)
            : sf_event_stream_open(req, sf_app_state(req->site->app, &sf_events_module),
                                   (const char *const[]){ NULL });
    if (!stream->body.source)
        return stream;
    sf_source *socket = sf_websocket_new(req, stream->body.source);
    if (!socket)
        return sf_reply_unavailable(req);

    stream->status = 101;
    stream->type = NULL;
    stream->body = (sf_body){ .source = socket };
    sf_headers_add(&stream->headers, "Upgrade", "websocket");
    sf_headers_add(&stream->headers, "Sec-WebSocket-Accept", answer);
    return stream;
}

static sf_status check_route(sf_app *app, const sf_route *route, sf_error *error)
{
    const sf_websocket_rules *rules = route->webSocket.rules;
    const sf_limit *limit = &rules->rateLimit;
    if (!route->method || strcmp(route->method, "GET") != 0)
        return sf_fail(error, SF_INVALID, ".webSocket needs a GET route");
    if (rules->maxMessage > LARGEST_MESSAGE)
        return sf_fail(error, SF_INVALID, ".maxMessage may be 1 GiB at most");
    bool limited = limit->keyPrefix || limit->points || limit->duration || limit->limit ||
                   limit->window || limit->choose;
    return !limited || sf_limiter_for(sf_app_limits(app), limit, error) ? SF_OK : error->status;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    for (const sf_module *const *module = sf_app_modules(app); *module; module++)
        for (const sf_route *const *route = (*module)->routes; route && *route; route++)
            if ((*route)->webSocket.rules && check_route(app, *route, error) != SF_OK)
                return sf_fail(error, error->status, "%s:%d: %s", (*route)->file, (*route)->line,
                               error->message);
    return sf_library_check(&libwslay, error);
}

const sf_module sf_websocket_module = {
    .name = "steadfast-websocket",
    .needs = (const sf_module *const[]){ &sf_events_module, NULL },
    .replaceable = true,
    .configure = configure,
};
