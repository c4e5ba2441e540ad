/* Carries one request from a connection to the responder, and its response back. */
#ifndef SF_SERVER_TRANSFER_H
#define SF_SERVER_TRANSFER_H

#include "server/server.h"

#include <civetweb.h>

/* For a request whose head CivetWeb has parsed. */
void sf_transfer_serve(const sf_server_options *options, struct mg_connection *connection);

/* For one that it could not parse, and would itself refuse with `status`. */
void sf_transfer_refuse(const sf_server_options *options, struct mg_connection *connection,
                        int status);

#endif
