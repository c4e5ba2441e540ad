/*
 * Turns at password hashing, which takes a core and 19 MiB each time. Known clients go first, then
 * those who bring a proof of work, and then strangers. One slot is for known clients alone, so a
 * crowd of others does not delay them by even one hash.
 */
#ifndef SF_AUTH_HASH_QUEUE_H
#define SF_AUTH_HASH_QUEUE_H

#include <pthread.h>
#include <sf/module.h>

enum {
    SF_AUTH_QUEUE_BOUND = 32,      /* how many may wait in each lane */
    SF_AUTH_PLACES_AN_ACCOUNT = 4, /* in the known lane, so that no account can fill it */
    SF_AUTH_FAIR_USES = 30,        /* with more, a known client has only the reserved slot first */
    SF_AUTH_MOST_SLOTS = 256,
    SF_AUTH_LEAST_BITS = 14,
    SF_AUTH_FIRST_BITS = 16,
    SF_AUTH_MOST_BITS = 22 /* a browser would take minutes for more */
};

typedef struct sf_auth_lane {
    int64_t waiting;
    int64_t running;
    int64_t most; /* waiting or running, each of which holds a worker */
} sf_auth_lane;

typedef struct sf_auth_hash_queue {
    pthread_mutex_t lock;
    int64_t slots;
    sf_auth_lane known;
    sf_auth_lane proven;
    sf_auth_lane strangers;
    struct sf_auth_waiter *waiters; /* of all lanes, in the order of their turns */
    int64_t places[SF_AUTH_QUEUE_BOUND + SF_AUTH_MOST_SLOTS]; /* the known lane's accounts, or 0 */
    int64_t finished;
    int64_t refused;
    int bits;       /* the difficulty at `set_at` */
    int64_t set_at; /* when the flood began, or a proof last found its lane half full */
    int64_t raised_at;
    int64_t refused_at;
} sf_auth_hash_queue;

/* `slots` is at least 2, and `workers` is how many requests the server takes at once. */
void sf_auth_hash_queue_init(sf_auth_hash_queue *queue, int64_t slots, int64_t workers);

/* What a client has to show. A stranger has only the time. */
typedef struct sf_auth_priority {
    int64_t known_to; /* an account's id */
    int64_t uses;     /* a known client's recent turns; the one with fewer goes first */
    int bits;         /* of its proof of work; the harder one goes first */
    int64_t now;
} sf_auth_priority;

typedef struct sf_auth_turn {
    sf_auth_lane *lane; /* NULL if there was no room */
    int64_t *place;
} sf_auth_turn;

/*
 * Waits for a slot in the best lane that has room. In a full lane a client takes the place of the
 * last one, if it would go before that one.
 */
SF_MUST_USE sf_auth_turn sf_auth_hash_queue_enter(sf_auth_hash_queue *queue,
                                                  sf_auth_priority priority);

/* Whether a stranger would find no room. */
bool sf_auth_hash_queue_is_full(sf_auth_hash_queue *queue);

/* The same, or has lately. A place that is free for a moment in a flood still means a long wait. */
bool sf_auth_hash_queue_is_flooded(sf_auth_hash_queue *queue, int64_t now);

/* Counts a client who was turned away without entering. */
void sf_auth_hash_queue_note_refusal(sf_auth_hash_queue *queue, int64_t now);

void sf_auth_hash_queue_leave(sf_auth_hash_queue *queue, sf_auth_turn turn);

/* How hard a new proof of work must be, which follows the load on the lane for proofs. */
int sf_auth_hash_queue_bits(sf_auth_hash_queue *queue, int64_t now);

typedef struct sf_auth_hash_load {
    int64_t running;
    int64_t waiting;
    int64_t finished;
    int64_t refused;
} sf_auth_hash_load;

sf_auth_hash_load sf_auth_hash_queue_load(sf_auth_hash_queue *queue);

#endif
