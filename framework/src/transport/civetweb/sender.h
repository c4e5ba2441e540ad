/*
 * Sends a body that is too long for one mg_write, which can neither tell a slow client from a
 * stalled one, nor send a file, nor notice that a listener has left. It writes to the socket
 * itself.
 */
#ifndef SF_TRANSPORT_CIVETWEB_SENDER_H
#define SF_TRANSPORT_CIVETWEB_SENDER_H

#include "transport/civetweb/watchdog.h"
#include "transport/writer.h"

typedef struct sf_sender {
    sf_exchange *exchange;
    sf_watch *watch;
    const sf_framing *framing;
    int64_t timeout_ms;
    sf_source *source; /* once it is being drained */
    int socket;
    int64_t written;
    sf_pace pace;
    sf_ending ending; /* once it is a cut, nothing more is sent */
} sf_sender;

sf_sender sf_sender_open(sf_exchange *exchange, sf_watch *watch, const sf_framing *framing,
                         int64_t timeout_ms);

/* Sends the head, and the body's bytes and file. */
void sf_sender_send(sf_sender *sender, sf_prepared response);

/* Sends all that the source gives, and closes it if it is an event stream. */
void sf_sender_drain(sf_sender *sender, sf_source *source);

#endif
