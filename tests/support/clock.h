/* A clock that moves only when a test moves it. */
#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <sf/clock.h>

typedef struct fake_clock {
    sf_clock clock; /* what to hand to the code under test */
    _Atomic int64_t wall;
    _Atomic int64_t monotonic;
} fake_clock;

void fake_clock_start(fake_clock *fake);
void fake_clock_advance(fake_clock *fake, int64_t ms);

#endif
