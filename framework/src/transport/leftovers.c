#include "transport/leftovers.h"

#include "base/clock.h"
#include "transport/writer.h"

enum { LONGEST_MS = 10 * 60 * 1000, UNDECLARED_BYTES = 16 << 20 };

static const int64_t largest_body = INT64_C(16) << 30;

sf_leftovers sf_leftovers_begin(int64_t unread)
{
    int64_t now = sf_clock_monotonic(NULL);
    /* Under TLS it is the records that are counted, which are a little longer. */
    int64_t declared = unread > 0 && unread <= largest_body ? unread + unread / 16 : 0;
    return (sf_leftovers){ .began = now,
                           .deadline = now + SF_LEFTOVERS_GRACE_MS,
                           .allowed = declared + UNDECLARED_BYTES };
}

bool sf_leftovers_count(sf_leftovers *self, int64_t bytes, int64_t patience_ms)
{
    int64_t now = sf_clock_monotonic(NULL);
    self->allowed -= bytes;
    self->progress += bytes;
    if (!patience_ms) {
        self->deadline = self->began + SF_LEFTOVERS_GRACE_MS;
    } else if (self->progress >= SF_LEAST_PROGRESS && now - self->began < LONGEST_MS) {
        self->progress = 0;
        self->deadline = now + patience_ms;
    }
    return self->allowed >= 0 && now < self->deadline;
}
