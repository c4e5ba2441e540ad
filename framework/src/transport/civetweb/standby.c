#include "transport/civetweb/standby.h"

#include "base/clock.h"
#include "base/reclaim.h"
#include "base/waiting.h"

enum {
    /* Between these numbers of free workers, connections come and go without a call. */
    FEWEST_FREE = 2,
    MOST_FREE = 6,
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

static sf_sleeper **link_to(sf_standby *standby, const sf_sleeper *sleeper)
{
    sf_sleeper **link = &standby->asleep;
    while (*link != sleeper)
        link = &(*link)->next;
    return link;
}

/* Returns whether the worker is needed. A warm one is called first, and sleeps only so long. */
static bool await_need(sf_standby *standby, bool warm)
{
    pthread_mutex_lock(&standby->lock);
    if (standby->dismissed || standby->free < (warm ? MOST_FREE : FEWEST_FREE)) {
        standby->free++;
        pthread_mutex_unlock(&standby->lock);
        return true;
    }

    sf_sleeper **place = warm ? &standby->asleep : link_to(standby, NULL);
    sf_sleeper self = { .next = *place };
    sf_condition_init(&self.call);
    *place = &self;
    const struct timespec end = sf_timespec(sf_clock_microseconds() + standby->warm_ms * 1000);
    for (int late = 0; !late && !self.called;)
        late = warm ? pthread_cond_timedwait(&self.call, &standby->lock, &end)
                    : pthread_cond_wait(&self.call, &standby->lock);
    if (!self.called)
        *link_to(standby, &self) = self.next;
    pthread_mutex_unlock(&standby->lock);
    pthread_cond_destroy(&self.call);
    return self.called;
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
    if (!fresh) {
        if (await_need(standby, true))
            return;
        sf_reclaim_thread_cache();
    }
    release_stack(fresh);
    await_need(standby, false);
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
