/* The inside of the test kit. */
#ifndef SF_TESTING_TEST_H
#define SF_TESTING_TEST_H

#include "app/app.h"

#include <pthread.h>
#include <sf/testing.h>

struct sf_test {
    sf_arena *arena;
    sf_app *app;
    sf_arena *tasks; /* freed before the app, since they may hold its connections */
    char *folder;
    sf_clock clock;
    _Atomic int64_t elapsed_ms;
    struct sf_test_peer *peer; /* NULL until sf_test_answer */

    pthread_mutex_t log_lock; /* an app's own threads may log too */
    sf_buffer log;            /* in an arena of its own, for the same reason */
};

/* The size of the log now, and later what has been added since. */
size_t sf_test_log_size(sf_test *test);
const char *sf_test_log_from(sf_test *test, size_t start);

typedef struct sf_test_outcome {
    int status;
    sf_buffer head;
    sf_buffer body;
    sf_ending ending;
    bool out_of_memory;
    sf_source *stream;           /* an event stream that is still open */
    struct sf_test_flight *held; /* the exchange, if it is held */
} sf_test_outcome;

typedef struct sf_test_connection {
    sf_test_response *response;
    sf_source *source;
    struct sf_test_flight *held;
    const sf_test_event *next;
} sf_test_connection;

/* Gives the response what the outcome left open, until the test hangs up or ends. */
void sf_test_keep_open(sf_test *test, sf_test_response *response, const sf_test_outcome *outcome);

/*
 * Runs one request through the dispatcher, and copies the response into `arena`. It leaves an event
 * stream open, and with `hold` the exchange too. What `in` and `body` point to must then last until
 * sf_test_end_exchange.
 */
sf_test_outcome sf_test_begin_exchange(sf_app *app, sf_incoming in, sf_bytes body, bool hold,
                                       sf_arena *arena);

/* Ends an exchange that was held, and frees it. Takes NULL. */
void sf_test_end_exchange(struct sf_test_flight *flight);

/* Fails the test if `pointer` is NULL. */
void *sf_test_need(void *pointer);

#endif
