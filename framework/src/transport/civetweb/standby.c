#include "transport/civetweb/standby.h"

#include "base/clock.h"
#include "base/reclaim.h"
#include "base/waiting.h"

enum {
    /* Between these numbers of free workers, connections come and go without a call. */
    FEWEST_FREE = 2,
    MOST_FREE = 6,
    WARM_MS = 2000,
    /* CivetWeb's stacks have 100 KiB, and no more than this is used before the first callback. */
    START_BYTES = 16 * 1024,
    /* Room for the frame of sf_reclaim_pages, several times over. */
    MARGIN_BYTES = 512,
};

typedef struct sf_sleeper {
    struct sf_sleeper *next;
    pthread_cond_t call;
    bool called;
} sf_sleeper;

/* An address below all that the caller keeps on its stack. */
static __attribute__((noinline)) char *below_caller(void)
{
    return __builtin_frame_address(0);
}

/* A fresh worker does not ask where its stack ends, since that would set up its part of malloc. */
static void release_stack(bool fresh)
{
    char *in_use = below_caller() - MARGIN_BYTES;
    void *end = in_use - START_BYTES;
    pthread_attr_t own;
    if (!fresh && pthread_getattr_np(pthread_self(), &own) == 0) {
        pthread_attr_getstack(&own, &end, &(size_t){ 0 });
        pthread_attr_destroy(&own);
    }
    sf_reclaim_pages(end, (size_t)(in_use - (char *)end));
}

static void sleep_until_called(sf_standby *standby, bool fresh)
{
    sf_sleeper self = { .next = standby->asleep };
    sf_condition_init(&self.call);
    standby->asleep = &self;

    const struct timespec cold = sf_timespec(sf_clock_microseconds() + WARM_MS * INT64_C(1000));
    for (int late = fresh; !late && !self.called;)
        late = pthread_cond_timedwait(&self.call, &standby->lock, &cold);
    if (!self.called) {
        pthread_mutex_unlock(&standby->lock);
        release_stack(fresh);
        pthread_mutex_lock(&standby->lock);
    }
    while (!self.called)
        pthread_cond_wait(&self.call, &standby->lock);
    pthread_cond_destroy(&self.call);
}

static void call_sleeper(sf_standby *standby)
{
    sf_sleeper *sleeper = standby->asleep;
    standby->asleep = sleeper->next;
    standby->free++;
    sleeper->called = true;
    pthread_cond_signal(&sleeper->call);
}

void sf_standby_wait(sf_standby *standby, bool fresh)
{
    pthread_mutex_lock(&standby->lock);
    if (standby->dismissed || standby->free < (fresh ? FEWEST_FREE : MOST_FREE))
        standby->free++;
    else
        sleep_until_called(standby, fresh);
    pthread_mutex_unlock(&standby->lock);
}

void sf_standby_replace(sf_standby *standby)
{
    pthread_mutex_lock(&standby->lock);
    if (--standby->free < FEWEST_FREE && standby->asleep)
        call_sleeper(standby);
    pthread_mutex_unlock(&standby->lock);
}

void sf_standby_dismiss(sf_standby *standby)
{
    pthread_mutex_lock(&standby->lock);
    standby->dismissed = true;
    while (standby->asleep)
        call_sleeper(standby);
    pthread_mutex_unlock(&standby->lock);
}
