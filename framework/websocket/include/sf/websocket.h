/*
 * WebSockets. They run on the event transport, which an app that has them gets by itself, and an
 * idle socket holds no thread. The request that opens one passes the route's checks like any other,
 * and the check of its origin as if it were a POST. The server closes a socket with these codes:
 *
 *     1001         the server is stopping, or a ping went unanswered for 30 s; a ping follows
 *                  25 s of silence
 *     1002, 1007   a frame broke the protocol, or a text was not UTF-8
 *     1003         a message came to a route without `onMessage`
 *     1008         the session has ended, or the route's checks refuse the user; an idle socket
 *                  notices within 10 s
 *     1009         a message was longer than `maxMessage`
 *     1011         a call failed, as by a mistake or in the database
 *     1013         the client passed the `rateLimit` for messages, or its share of memory
 *
 * A client that stops reading is cut off. Messages are not compressed and do not extend a session,
 * and no function is called when a socket closes. The test kit cannot send messages, so test with a
 * real client. A proxy must pass on the headers `Upgrade` and `Connection`.
 */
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
 * message. The event's name is left out. To choose a subprotocol, set `Sec-WebSocket-Protocol` with
 * sf_reply_header.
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
