#include "base/waiting.h"

#include "base/span.h"

static _Thread_local sf_thread_pool *own_pool;

void sf_thread_join_pool(sf_thread_pool *pool)
{
    own_pool = pool;
}

void sf_thread_will_wait(void)
{
    if (own_pool)
        own_pool->will_wait(own_pool);
}

bool sf_threads_are_scarce(void)
{
    return own_pool && own_pool->is_scarce(own_pool);
}

bool sf_threads_have_backlog(void)
{
    return own_pool && own_pool->has_backlog && own_pool->has_backlog(own_pool);
}

void sf_block_signals(sigset_t *before)
{
    static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < SF_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

int sf_thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *data)
{
    sigset_t before;
    sf_block_signals(&before);
    int failure = pthread_create(thread, attributes, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

void sf_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}
