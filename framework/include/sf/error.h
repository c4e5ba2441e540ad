/* How a function says that it failed, and why. */
#ifndef SF_ERROR_H
#define SF_ERROR_H

#include <sf/common.h>

SF_BEGIN_DECLS

/* The kind of a failure, or SF_OK. */
typedef enum sf_status {
    SF_OK,
    SF_INVALID,     /* an argument, a setting or some input is wrong */
    SF_NOT_FOUND,   /* the thing named does not exist */
    SF_CONFLICT,    /* a constraint forbids it */
    SF_UNAVAILABLE, /* a store or server is busy, full or away; trying again may work */
    SF_NO_MEMORY,
    SF_FAILED /* anything else */
} sf_status;

/* The cause of a failure. The caller owns it, and needs to free nothing. */
typedef struct sf_error {
    sf_status status;
    char message[512]; /* an English sentence for the operator that names the cause */
    int retryAfter;    /* seconds to wait before another try, or 0. The queue obeys it. */
} sf_error;

/*
 * Fills `error` and returns `status`. The arguments may include the error's earlier message. It
 * clears `retryAfter`, so set that afterwards.
 */
SF_PRINTF(3) sf_status sf_fail(sf_error *error, sf_status status, const char *format, ...);

SF_END_DECLS

#endif
