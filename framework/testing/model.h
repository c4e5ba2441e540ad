/* What one key of a limiter should do, written from the docs and sharing no code with it. */
#ifndef SF_TESTING_MODEL_H
#define SF_TESTING_MODEL_H

#include <sf/limiter.h>

#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 sf_wide;
#else
typedef int64_t sf_wide;
#endif

typedef struct sf_model_call {
    enum {
        SF_MODEL_CONSUME,
        SF_MODEL_TAKE,
        SF_MODEL_FITS,
        SF_MODEL_GET,
        SF_MODEL_CHARGE,
        SF_MODEL_REWARD,
        SF_MODEL_BLOCK,
        SF_MODEL_DELETE,
    } operation;
    int64_t amount; /* points, or a block's seconds */
    int64_t now;

    bool smooth;
    int64_t points;
    int64_t window; /* in milliseconds, as `block` is */
    int64_t block;
} sf_model_call;

/* All zero is a key that holds nothing. */
typedef struct sf_model {
    sf_wide debt; /* of smooth refill: `debt / unit` points */
    int64_t unit;
    int64_t since;
    int64_t expires;

    int64_t count; /* of a window */
    bool keeps_expiry;
    bool blocked;

    bool smooth;
    bool plain_windows; /* a window is only a count and an expiry, as on Redis */
} sf_model;

/* The algorithms as closed formulas, which hold while the limit's numbers stay the same. */
sf_decision sf_model_steady(sf_model *key, sf_model_call call);

/* The rules for numbers that change with each call. It counts by single milliseconds. */
sf_decision sf_model_changing(sf_model *key, sf_model_call call);

#endif
