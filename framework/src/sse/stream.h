/* One client's event stream. */
#ifndef SF_SSE_STREAM_H
#define SF_SSE_STREAM_H

#include "sse/hub.h"

/* sf_reply_events, for topics that have been checked. */
sf_response *sf_event_stream_open(sf_request *req, sf_hub *hub, const char *const *topics);

#endif
