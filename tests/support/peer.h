/* A real web server on loopback for the app to call: http_server.py, which says what it does. */
#ifndef SUPPORT_PEER_H
#define SUPPORT_PEER_H

#include "support/process.h"

typedef struct test_peer {
    int port;
    const char *url; /* with no slash at the end */
    test_process *process;
} test_peer;

/* `address` is in 127.0.0.0/8. With a certificate it speaks https. */
test_peer peer_start(const char *address, const char *certificate);

/* How many requests it has had. */
int peer_requests(const test_peer *peer);

/* Waits for its request number `index`, from 0, and returns what it printed about that. */
json_t *peer_await(const test_peer *peer, int index);

#endif
