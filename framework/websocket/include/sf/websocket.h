/* WebSockets, on the event transport. Link steadfast::websocket. */
#ifndef SF_WEBSOCKET_H
#define SF_WEBSOCKET_H

#include <sf/events.h>

SF_BEGIN_DECLS

/* SF_WEBSOCKET loads it, and sf_events_module with it. */
extern const sf_module sf_websocket_module;

/* A whole message, however many fragments it came in. It lasts until the function returns. */
typedef struct sf_websocket_message {
    sf_bytes content;
    const char *text; /* the content with a NUL after it, or NULL if the message is binary */
} sf_websocket_message;

/*
 * A socket's functions run one at a time. Each call gets the request that opened the socket anew,
 * with a fresh arena, once the route's middleware, sign-in and `authorize` have passed again. If
 * the request fails, as by a mistake, what the call has sent is dropped and the socket closes with
 * 1011.
 */
typedef struct sf_websocket_rules {
    void (*onOpen)(sf_request *req);                                  /* may be NULL */
    void (*onMessage)(sf_request *req, sf_websocket_message message); /* NULL closes with 1003 */
    size_t maxMessage;  /* bytes; 0 for 64 KiB. A longer one closes the socket with 1009. */
    sf_limit rateLimit; /* for messages, with a key prefix. One too many closes with 1013. */
} sf_websocket_rules;

/* For a GET route's `.webSocket`: `SF_WEBSOCKET(.onMessage = answer)`. */
/* clang-format off */
#define SF_WEBSOCKET(...) { &sf_websocket_module, &(const sf_websocket_rules){ __VA_ARGS__ } }
/* clang-format on */

/*
 * For the handler of such a route: accepts the socket, or gives 426 if the request asks for none.
 * The data of each event that is published to `topics` (SF_NAMES, or NULL) is sent on it as a text
 * message.
 */
SF_MUST_USE sf_response *sf_reply_websocket(sf_request *req, const char *const *topics);

/* The rest is for `onOpen` and `onMessage`, and a mistake anywhere else. */

/* Sends a text message. Text, as in `SF_DATA("hello")`, goes as it is, and other data as JSON. */
void sf_websocket_send(sf_request *req, sf_data data);

/* Sends a binary message. */
void sf_websocket_send_bytes(sf_request *req, sf_bytes content);

/* Closes the socket with 1000, 1008 or 3000 to 4999. `reason` has up to 123 bytes, or is NULL. */
void sf_websocket_close(sf_request *req, int code, const char *reason);

SF_END_DECLS

#endif
