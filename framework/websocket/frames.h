/*
 * Bytes in, whole messages out, and the other way round. wslay does the frames. Its state takes
 * 8 KB, so a socket has it only while a message or a frame is unfinished.
 */
#ifndef SF_WEBSOCKET_FRAMES_H
#define SF_WEBSOCKET_FRAMES_H

#include "base/budget.h"

#include <sf/websocket.h>
#include <wslay/wslay.h>

/* A close code that wslay has no name for. */
enum { SF_TRY_AGAIN_LATER = 1013 };

/* Memory that the charge counts, and that is wiped. */
typedef struct sf_held {
    char *data;
    size_t size, capacity;
} sf_held;

/* Zero it, and set the first three. */
typedef struct sf_frames {
    sf_charge charge;
    size_t max_message;
    void (*deliver)(struct sf_frames *frames, sf_websocket_message message);

    sf_held output; /* for the client */
    bool closed;    /* nothing is read or added any more */

    wslay_event_context_ptr wslay;
    sf_bytes input;
    int64_t unfinished; /* bytes that wslay has taken, and that are of no finished frame */
    int64_t frame_size;
    sf_held message;
    bool in_message, in_control_frame;
    uint16_t failure; /* a close code, for when wslay has returned */
} sf_frames;

/* Returns how many of the bytes it took, which is fewer once much output waits. */
size_t sf_frames_receive(sf_frames *self, sf_bytes bytes);

/* Adds a message to the output. One that there is no room for closes the socket. */
void sf_frames_send(sf_frames *self, uint8_t opcode, sf_bytes content);

/* Does nothing if it is closed already. `reason` may be NULL. */
void sf_frames_close(sf_frames *self, uint16_t code, const char *reason);

/* Takes back what was added to the output since it had this size, a close too. */
void sf_frames_unsend(sf_frames *self, size_t size);

/* Frees the output, and wslay's state unless that is needed. */
void sf_frames_sent(sf_frames *self);

void sf_frames_end(sf_frames *self);

#endif
