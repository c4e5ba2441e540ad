/* Tells a user's open pages and API clients of the notes that change. */
#ifndef SAMPLE_LIVE_H
#define SAMPLE_LIVE_H

#include <sf/sf.h>

/* Publishes the note that a statement returned, if it returned one. */
void live_publish(sf_request *req, const sf_rows *note);

/* Publishes the event "deleted" for the note that the path names, if a statement deleted it. */
void live_publish_deletion(sf_request *req, const sf_rows *note);

#endif
