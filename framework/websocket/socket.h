/* An open socket, as the source of its response. */
#ifndef SF_WEBSOCKET_SOCKET_H
#define SF_WEBSOCKET_SOCKET_H

#include "http/exchange.h"

/*
 * Wraps the source of an event stream, which brings the topics, the cap on streams and the checks
 * of an idle user. NULL if the budget has no room, or if memory has run out, which marks the arena.
 */
sf_source *sf_websocket_new(sf_request *req, sf_source *events);

#endif
