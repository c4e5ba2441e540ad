#include "limit/refusals.h"

#include "crypto/siphash.h"

#include <pthread.h>
#include <string.h>

enum { PLACES = 8, BUCKETS = SF_REFUSALS_KEPT / PLACES };

typedef struct bucket {
    pthread_mutex_t lock;
    sf_refused places[PLACES]; /* one with a count of 0 is free */
} bucket;

struct sf_refusals {
    sf_siphash_key key; /* so that nobody can choose addresses which crowd out one client */
    bucket buckets[BUCKETS];
};

sf_refusals *sf_refusals_new(sf_arena *arena)
{
    sf_refusals *refusals = sf_arena_alloc(arena, sizeof *refusals);
    if (!refusals || !sf_siphash_key_draw(&refusals->key))
        return NULL;
    for (size_t i = 0; i < BUCKETS; i++)
        pthread_mutex_init(&refusals->buckets[i].lock, NULL);
    return refusals;
}

static void add_to(bucket *in, const char *prefix, const char *client)
{
    sf_refused *least = in->places;
    for (sf_refused *place = in->places; place < in->places + PLACES; place++) {
        if (place->prefix == prefix && strcmp(place->client, client) == 0) {
            place->count++;
            return;
        }
        if (place->count < least->count)
            least = place;
    }
    if (least->count > 1) {
        least->count--;
        return;
    }
    *least = (sf_refused){ .prefix = prefix, .count = 1 };
    memcpy(least->client, client, strnlen(client, SF_REFUSED_SIZE - 1));
}

void sf_refusals_add(sf_refusals *refusals, const char *prefix, const char *client)
{
    bucket *in = &refusals->buckets[sf_siphash(&refusals->key, client).low % BUCKETS];
    pthread_mutex_lock(&in->lock);
    add_to(in, prefix, client);
    pthread_mutex_unlock(&in->lock);
}

size_t sf_refusals_take(sf_refusals *refusals, sf_refused out[SF_REFUSALS_KEPT])
{
    size_t count = 0;
    for (bucket *in = refusals->buckets; in < refusals->buckets + BUCKETS; in++) {
        pthread_mutex_lock(&in->lock);
        for (sf_refused *place = in->places; place < in->places + PLACES; place++) {
            if (place->count)
                out[count++] = *place;
            place->count = 0;
        }
        pthread_mutex_unlock(&in->lock);
    }
    return count;
}
