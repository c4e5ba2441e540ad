/* A server on loopback that the test plays by hand, so that it decides when each piece is sent. */
#ifndef SUPPORT_BACK_END_H
#define SUPPORT_BACK_END_H

#include "support/http.h"

typedef struct test_back_end {
    int listener;
    const char *url; /* with no slash at the end */
} test_back_end;

/* `host` is in 127.0.0.0/8. */
test_back_end back_end_start(const char *host);

/* Waits for a call and reads its request. Returns the socket, for close(). */
int back_end_take_call(const test_back_end *back_end);

/* The head of a 200 whose body comes in chunks. */
#define BACK_END_OK "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

/* The text as a chunk. An empty one ends a body. */
const char *chunk_of(const char *text);

/* Sends the text as a chunk of the `call`, and fails the test unless `client` gets that chunk. */
void assert_passed_on(int call, int client, const char *text);

#endif
