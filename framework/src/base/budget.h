/*
 * What clients can make the process hold, with a limit on the whole and a share for each. The rule
 * is the same for every resource: a client may hold as much as it then leaves free. So one client
 * gets at most half, and each further one finds something left. Any thread may call these.
 */
#ifndef SF_BASE_BUDGET_H
#define SF_BASE_BUDGET_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum sf_resource {
    SF_MEMORY,  /* in bytes */
    SF_FILES,   /* descriptors, other than the connections themselves */
    SF_WORKERS, /* held by long responses, on a transport with a thread for each connection */
    SF_RESOURCES
} sf_resource;

/* Zero it, and set `lock` to PTHREAD_MUTEX_INITIALIZER. */
typedef struct sf_budget {
    int64_t limit[SF_RESOURCES]; /* 0 for none */
    _Atomic int64_t held[SF_RESOURCES];
    _Atomic int64_t refusals;
    _Atomic int64_t peak; /* of memory, since it was last given back to the system */
    pthread_mutex_t lock;
    void *accounts; /* of the clients that hold something */
} sf_budget;

/* What one request or stream holds. Set `budget` and `client`, and use it on one thread at a time.
 */
typedef struct sf_charge {
    sf_budget *budget; /* NULL if nothing is counted */
    uint64_t client;
    struct sf_account *account;
    int64_t held[SF_RESOURCES];
    bool shared; /* its memory counts toward the share alone; sf_budget_add counts the whole */
} sf_charge;

/* Takes `amount` more if the rule allows it. A client may always have one file or worker that is
 * free. */
bool sf_charge_take(sf_charge *charge, sf_resource resource, int64_t amount);

/* Counts `amount` whatever the rule says. A negative one gives back. */
void sf_charge_add(sf_charge *charge, sf_resource resource, int64_t amount);

/* Moves all that it holds to another client. */
void sf_charge_set_client(sf_charge *charge, uint64_t client);

/* Whether memory is short, and the client holds more of it than is free. */
bool sf_charge_must_yield(sf_charge *charge);

/* Gives back everything. */
void sf_charge_end(sf_charge *charge);

/* Counts memory that is no one client's. A negative amount gives back. */
void sf_budget_add(sf_budget *budget, int64_t bytes);

/*
 * For code that keeps `waiting` bytes for slow clients: whether it has to drop some, so that others
 * find room. It has dropped `leaving` more, which are still counted.
 */
bool sf_budget_wants_room(const sf_budget *budget, int64_t waiting, int64_t leaving);

/* True once each time that clients have held much memory and have let most of it go. */
bool sf_budget_has_drained(sf_budget *budget);

#endif
