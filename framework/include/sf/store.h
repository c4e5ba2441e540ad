/*
 * Where rate limits are counted: the built-in stores, and how to write another.
 *
 * The store `memory` holds up to RATE_LIMIT_MAX_KEYS keys. When it is full it drops expired keys,
 * then some that have spent least, and never one that is at its limit or blocked. If none can go,
 * new keys share one budget for each limit, which sf_limit_overflow_total counts. Keys that start
 * with "account-" have some room beyond the cap, so that a flood does not shut owners out.
 *
 * The store `sqlite` is a file on a local disk. A crash loses nothing, and a power cut only the
 * last counts. While other processes write, a call waits up to a second beyond RATE_LIMIT_TIMEOUT,
 * and three vain waits in a row start an outage. A deleted file is made anew, and a damaged one is
 * an outage, or stops start-up, until you remove it.
 *
 * With no RATE_LIMIT_STRATEGY, windows above an hour count in that file, so that neither a restart
 * nor a flood refills them. A count moves there when `choose` or an override gives it such a
 * window. One whose window is cut to an hour or less starts afresh in memory.
 *
 * The store `redis` decides in one round trip, by Redis's clock. A fixed window is a decimal count
 * with an expiry at rl:PREFIX:KEY, so a Node service that uses rate-limiter-flexible with the
 * keyPrefix "rl:PREFIX" spends the same budget. Such a count keeps its expiry under new numbers,
 * and a limit above it lifts its block. If Redis's clock steps back, it lasts that much longer.
 *
 * User 1 of one app is not user 1 of another, so Redis has an app's own ids at
 * rl:PREFIX:{rl:PREFIX:KEY}:APP, where APP is a random id from the app's database. That goes for a
 * number, a key that starts with "account-" or a SHA-256 in hex, what a `key` function returned,
 * and any key but an address under SF_BY_USER. To share a count with another service, use a key
 * such as "user-7". In an app whose database is from 0.2.0 or earlier, an id starts from its count
 * at rl:PREFIX:KEY.
 *
 * A smooth count that release 0.2.0 stored says only when it will have refilled, and keeps that
 * time under any numbers until the key spends again.
 *
 * A store of your own supplies one atomic update, and the framework runs the algorithms on that.
 * List it in a module's `stores`, and name it in RATE_LIMIT_STRATEGY. This one passes
 * sf_test_store, the suite of the built-in stores. A real one also drops records after their
 * `expires`, and gives up after sf_step_timeout, since nothing can interrupt it.
 *
 * ```c
 * #include <pthread.h>
 * #include <stdlib.h>
 * #include <string.h>
 *
 * typedef struct entry {
 *     struct entry *next;
 *     sf_record record;
 *     char key[SF_STORE_KEY_MAX + 1];
 * } entry;
 *
 * static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
 * static entry *entries;
 *
 * static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
 * {
 *     pthread_mutex_lock(&lock);
 *     entry **at = &entries;
 *     while (*at && strcmp((*at)->key, key) != 0)
 *         at = &(*at)->next;
 *     if (!*at && (*at = calloc(1, sizeof **at)))
 *         memcpy((*at)->key, key, strlen(key) + 1);
 *
 *     entry *found = *at;
 *     if (found) {
 *         sf_record record = found->record;
 *         if (sf_step_apply(step, &record) != SF_RECORD_KEEP)
 *             found->record = record; // all zero after SF_RECORD_DELETE
 *     }
 *     pthread_mutex_unlock(&lock);
 *     return found ? SF_OK : sf_fail(error, SF_NO_MEMORY, "there is no room for a key");
 * }
 *
 * const sf_store list_store = { .name = "list", .update = update };
 * ```
 */
#ifndef SF_STORE_H
#define SF_STORE_H

#include <sf/limiter.h>

SF_BEGIN_DECLS

/* The longest key that a store is given, in bytes. */
#define SF_STORE_KEY_MAX 1024

/* One operation on one key. It is good until the `update` that was given it returns. */
typedef struct sf_step sf_step;

/*
 * What a store keeps for a key: five numbers from 0 to 2^53, which say what was spent and when.
 * Keep them all, and read none but `expires`. All zero means no record.
 */
typedef struct sf_record {
    int64_t spent;
    int64_t expires; /* milliseconds since 1970; from then on the store may drop the record */
    int64_t updated;
    int64_t since;
    int64_t state;
} sf_record;

/* What a store must do with the record that sf_step_apply has worked on. */
typedef enum sf_record_change {
    SF_RECORD_KEEP,
    SF_RECORD_WRITE,
    SF_RECORD_DELETE
} sf_record_change;

/*
 * Applies the operation to `record` and says what the store must do with the result. It may be
 * called again with a fresh record, as compare-and-swap needs; the last call decides.
 */
sf_record_change sf_step_apply(sf_step *step, sf_record *record);

/* How many milliseconds the update may take. One that takes longer starts an outage. */
int64_t sf_step_timeout(const sf_step *step);

/*
 * A store. When it fails, an outage starts, in which each limit does what its `onStoreError` says.
 */
struct sf_store {
    const char *name; /* what RATE_LIMIT_STRATEGY calls it */
    void *data;

    /*
     * Reads the key's record, calls sf_step_apply and does as that says, with no other update of
     * the key in between. Many threads call it at once. Any failure starts an outage.
     */
    sf_status (*update)(void *data, const char *key, sf_step *step, sf_error *error);

    /* Optional. Runs first. SF_UNAVAILABLE starts an outage, and other failures stop start-up. */
    sf_status (*check)(void *data, sf_error *error);

    /* Optional. Runs after the last update, unless `check` stopped start-up. */
    void (*close)(void *data);
};

SF_END_DECLS

#endif
