/*
 * Turns at password hashing, which takes a core and 19 MiB each time. Known clients go first, and
 * one slot is theirs alone, so a crowd of strangers does not delay them by even one hash.
 */
#ifndef SF_AUTH_HASH_QUEUE_H
#define SF_AUTH_HASH_QUEUE_H

#include <pthread.h>
#include <sf/module.h>

/* How many may wait in each lane. */
enum { SF_AUTH_QUEUE_BOUND = 32 };

/* Tickets are served in order. Each count only grows. */
typedef struct sf_auth_lane {
    int64_t arrived;
    int64_t started;
    int64_t finished;
    int64_t refused;
} sf_auth_lane;

typedef struct sf_auth_hash_queue {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    int64_t slots;
    int64_t most_strangers; /* hashing or waiting, each of which holds a worker */
    sf_auth_lane known;
    sf_auth_lane strangers;
} sf_auth_hash_queue;

/* `slots` is at least 2, and `workers` is how many requests the server takes at once. */
void sf_auth_hash_queue_init(sf_auth_hash_queue *queue, int64_t slots, int64_t workers);

/* Waits for a slot. Returns false at once if the lane is full. */
SF_MUST_USE bool sf_auth_hash_queue_enter(sf_auth_hash_queue *queue, bool known);

void sf_auth_hash_queue_leave(sf_auth_hash_queue *queue, bool known);

typedef struct sf_auth_hash_load {
    int64_t running;
    int64_t waiting;
    int64_t finished;
    int64_t refused;
} sf_auth_hash_load;

sf_auth_hash_load sf_auth_hash_queue_load(sf_auth_hash_queue *queue);

#endif
