/* Tells a user's open pages and API clients of the notes that change. */
#ifndef SAMPLE_LIVE_H
#define SAMPLE_LIVE_H

#include <sf/sf.h>

/* Publishes the note that a statement returned, if it returned one. */
void live_publish(sf_request *req, const sf_rows *note);

#endif
