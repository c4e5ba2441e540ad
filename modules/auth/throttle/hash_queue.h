/*
 * Turns at password hashing, which takes a core and 19 MiB each time. Known clients go first, and
 * one slot is theirs alone, so a crowd of strangers does not delay them by even one hash.
 */
#ifndef SF_AUTH_HASH_QUEUE_H
#define SF_AUTH_HASH_QUEUE_H

#include <pthread.h>
#include <sf/module.h>

enum {
    SF_AUTH_QUEUE_BOUND = 32,      /* how many may wait in each lane */
    SF_AUTH_PLACES_AN_ACCOUNT = 4, /* in the known lane, so that no account can fill it */
    SF_AUTH_MOST_SLOTS = 256
};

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
    int64_t places[SF_AUTH_QUEUE_BOUND + SF_AUTH_MOST_SLOTS]; /* the known lane's accounts, or 0 */
} sf_auth_hash_queue;

/* `slots` is at least 2, and `workers` is how many requests the server takes at once. */
void sf_auth_hash_queue_init(sf_auth_hash_queue *queue, int64_t slots, int64_t workers);

typedef struct sf_auth_turn {
    sf_auth_lane *lane; /* NULL if there was no room */
    int64_t *place;
} sf_auth_turn;

/* Waits for a slot, unless the lane is full. `known_to` is an account's id, or 0 for a stranger. */
SF_MUST_USE sf_auth_turn sf_auth_hash_queue_enter(sf_auth_hash_queue *queue, int64_t known_to);

void sf_auth_hash_queue_leave(sf_auth_hash_queue *queue, sf_auth_turn turn);

typedef struct sf_auth_hash_load {
    int64_t running;
    int64_t waiting;
    int64_t finished;
    int64_t refused;
} sf_auth_hash_load;

sf_auth_hash_load sf_auth_hash_queue_load(sf_auth_hash_queue *queue);

#endif
