/* Carries one request from a connection to the responder, and its response back. */
#ifndef SF_TRANSPORT_CIVETWEB_TRANSFER_H
#define SF_TRANSPORT_CIVETWEB_TRANSFER_H

#include "transport/head.h"
#include "transport/server.h"

#include <civetweb.h>

/* Larger than a head may be, so that most heads that are too large can still be read. */
enum { SF_CIVETWEB_BUFFER = 2 * SF_MAX_HEAD_BYTES };

/* For a request whose head CivetWeb has parsed. */
void sf_transfer_serve(const sf_server_options *options, struct mg_connection *connection);

/* For one that it could not parse, and would itself refuse with `status`. */
void sf_transfer_refuse(const sf_server_options *options, struct mg_connection *connection,
                        int status);

#endif
