/* A body whose files go to disk, on a route that declares `upload`. */
#ifndef SF_HTTP_UPLOAD_H
#define SF_HTTP_UPLOAD_H

#include "http/request.h"

/* Whether the route takes its whole body as one file. */
bool sf_upload_is_raw(const sf_route *route);

/* Asks the route for room, and checks the head against it. Without a fault the body may be read. */
sf_fault sf_upload_admit(sf_request *req);

/* Takes the next piece of the body, or with NULL data its end. It runs none of the app's code. */
sf_fault sf_upload_take(sf_receiver *self, sf_span piece);

/* Asks for room again once the body has arrived, since other uploads may have ended meanwhile. */
void sf_upload_recheck_room(sf_request *req);

/* Gives back the room of a body that will not be used. */
void sf_upload_discard(sf_receiver *self);

/* The file of a raw body that arrived whole, or NULL. */
const sf_upload *sf_upload_raw(const sf_request *req);

/* Logs the cause of a fault, if the disk was to blame. */
void sf_upload_report(sf_request *req, sf_fault fault);

#endif
