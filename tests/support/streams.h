/* The sample's event stream, over real sockets. `bearer` comes from server_sign_in. */
#ifndef SUPPORT_STREAMS_H
#define SUPPORT_STREAMS_H

#include "support/support.h"

/* Opens /api/events, which must succeed, and returns its socket. */
int stream_open(const test_server *server, const char *bearer);

/* Makes a note, which must succeed. */
void stream_add_note(const test_server *server, const char *bearer, const char *title,
                     const char *body);

/* Fails the test unless the stream's next event is the note with this title. Returns its text. */
const char *assert_next_note(int stream, const char *title);

#endif
