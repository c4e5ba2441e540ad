#include "net/lookup.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sf_lookup {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool ended;
    bool released; /* by its owner before it ended, so its thread frees it */
    int code;
    struct addrinfo *addresses;
    char service[8];
    char host[];
};

static void destroy(sf_lookup *lookup)
{
    if (!lookup->code)
        freeaddrinfo(lookup->addresses);
    pthread_cond_destroy(&lookup->changed);
    pthread_mutex_destroy(&lookup->lock);
    free(lookup);
}

static void resolve(sf_lookup *lookup, int flags)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = flags };
    lookup->code = getaddrinfo(lookup->host, lookup->service, &hints, &lookup->addresses);
}

static void *resolve_name(void *data)
{
    sf_lookup *lookup = data;
    resolve(lookup, 0);
    pthread_mutex_lock(&lookup->lock);
    lookup->ended = true;
    bool released = lookup->released;
    pthread_cond_signal(&lookup->changed);
    pthread_mutex_unlock(&lookup->lock);
    if (released)
        destroy(lookup);
    return NULL;
}

sf_status sf_lookup_start(sf_lookup **out, const char *host, int port, sf_error *error)
{
    sf_lookup *lookup = calloc(1, sizeof *lookup + strlen(host) + 1);
    if (!lookup)
        return sf_no_memory(error);
    stpcpy(lookup->host, host);
    snprintf(lookup->service, sizeof lookup->service, "%d", port);

    sf_condition_init(&lookup->changed);
    pthread_mutex_init(&lookup->lock, NULL);

    resolve(lookup, AI_NUMERICHOST);
    lookup->ended = !lookup->code;
    bool is_name = !lookup->ended;
    pthread_t thread;
    int code = is_name ? sf_thread_start(&thread, NULL, resolve_name, lookup) : 0;
    if (code) {
        destroy(lookup);
        return sf_fail(error, SF_UNAVAILABLE, "cannot start a thread: %s", strerror(code));
    }
    if (is_name)
        pthread_detach(thread);
    *out = lookup;
    return SF_OK;
}

bool sf_lookup_await(sf_lookup *lookup, int64_t timeout_ms)
{
    int64_t us = sf_clock_microseconds() + timeout_ms * 1000;
    const struct timespec deadline = sf_timespec(us);
    pthread_mutex_lock(&lookup->lock);
    for (int code = 0; !lookup->ended && !code;)
        code = pthread_cond_timedwait(&lookup->changed, &lookup->lock, &deadline);
    bool ended = lookup->ended;
    pthread_mutex_unlock(&lookup->lock);
    return ended;
}

const struct addrinfo *sf_lookup_addresses(const sf_lookup *lookup, sf_error *error)
{
    if (!lookup->code)
        return lookup->addresses;
    sf_fail(error, SF_UNAVAILABLE, "%s", gai_strerror(lookup->code));
    return NULL;
}

void sf_lookup_release(sf_lookup *lookup)
{
    if (!lookup)
        return;
    pthread_mutex_lock(&lookup->lock);
    lookup->released = true;
    bool ended = lookup->ended;
    pthread_mutex_unlock(&lookup->lock);
    if (ended)
        destroy(lookup);
}
