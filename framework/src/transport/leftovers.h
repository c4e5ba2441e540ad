/*
 * The rest of a body that has been answered. Closing on unread bytes resets the connection, and
 * many clients read no answer until they have sent everything. So the rest is read and thrown away
 * while it keeps the pace of any other body, within the bounds here.
 */
#ifndef SF_TRANSPORT_LEFTOVERS_H
#define SF_TRANSPORT_LEFTOVERS_H

#include <stdbool.h>
#include <stdint.h>

enum { SF_LEFTOVERS_GRACE_MS = 1000 /* what any client gets */ };

typedef struct sf_leftovers {
    int64_t began;
    int64_t deadline; /* for the next SF_LEAST_PROGRESS */
    int64_t progress;
    int64_t allowed; /* bytes */
} sf_leftovers;

/* `unread` is what Content-Length still promises, or not above 0 if that is unknown. */
sf_leftovers sf_leftovers_begin(int64_t unread);

/*
 * Counts bytes that have come, and returns whether to go on. `patience_ms` is the time that
 * progress earns. It is 0 on a server that is crowded or stopping, which gives only the grace.
 */
bool sf_leftovers_count(sf_leftovers *self, int64_t bytes, int64_t patience_ms);

#endif
