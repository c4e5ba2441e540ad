/*
 * A place of the app's own to keep rate limit counts. It supplies one atomic update, and the
 * framework runs both algorithms on that. When it fails, an outage starts, in which each limit does
 * what its `onStoreError` says.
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
