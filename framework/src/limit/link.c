#include "limit/link.h"

#include "base/clock.h"
#include "base/logger.h"
#include "crypto/siphash.h"

#include <stdio.h>
#include <string.h>

enum { KEY_MAX = 512 };

_Static_assert(SF_NAMESPACE_MAX + SF_PREFIX_MAX + KEY_MAX + 2 <= SF_STORE_KEY_MAX, "keys must fit");

void sf_limit_log(sf_log_sink sink, sf_log_level level, const char *format, ...)
{
    char line[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (sink.write)
        sink.write(sink.data, level, line);
    else
        sf_logger_write(&(sf_logger){ 0 }, level, line, NULL);
}

static void note_failure(sf_link *link, const char *cause)
{
    link->failures++;
    link->retry_at = sf_clock_monotonic(link->clock) + SF_RETRY_MS;
    if (!atomic_exchange(&link->down, true))
        sf_limit_log(link->log, SF_LOG_WARN, "The rate limit store \"%s\" is unavailable: %s",
                     link->store->name, *cause ? cause : "it gave no reason");
}

static void note_recovery(sf_link *link)
{
    if (atomic_exchange(&link->down, false))
        sf_limit_log(link->log, SF_LOG_WARN, "The rate limit store \"%s\" has recovered",
                     link->store->name);
}

static bool claim_the_retry(sf_link *link)
{
    int64_t now = sf_clock_monotonic(link->clock);
    int64_t due = link->retry_at;
    return now >= due && atomic_compare_exchange_strong(&link->retry_at, &due, now + SF_RETRY_MS);
}

sf_status sf_link_open(sf_link *link, sf_error *error)
{
    const sf_store *store = link->store;
    sf_error cause = { 0 };
    sf_status status = store->check ? store->check(store->data, &cause) : SF_OK;
    if (status == SF_UNAVAILABLE)
        note_failure(link, cause.message);
    else if (status != SF_OK)
        return sf_fail(error, status, "the rate limit store \"%s\" cannot be used: %s", store->name,
                       cause.message);
    link->opened = true;
    return SF_OK;
}

void sf_link_close(sf_link *link)
{
    if (link->opened && link->store->close)
        link->store->close(link->store->data);
}

/* A long key gives way to its digest, so that a client cannot fill the store with a few. */
static void name_key(char *out, const sf_link *link, const char *prefix, const char *key)
{
    out = stpcpy(stpcpy(out, link->key_namespace), ":");
    out = stpcpy(stpcpy(out, prefix), ":");
    if (strnlen(key, KEY_MAX + 1) <= KEY_MAX)
        stpcpy(out, key);
    else
        sf_digest_text(key, stpcpy(out, "sha256:"));
}

bool sf_link_update(sf_link *link, const char *key, sf_step *step)
{
    bool retrying = link->down;
    if (retrying && !claim_the_retry(link))
        return false;

    char name[SF_STORE_KEY_MAX + 1];
    sf_error cause = { 0 };
    name_key(name, link, step->policy->prefix, key);
    step->clock = link->clock;
    step->timeout_ms = link->timeout_ms;
    step->decision.status = SF_FAILED;

    int64_t start = sf_clock_monotonic(link->clock);
    sf_status status = link->store->update(link->store->data, name, step, &cause);
    if (status == SF_OK && step->decision.status != SF_OK)
        status = sf_fail(&cause, SF_FAILED, "its update did not call sf_step_apply");

    if (status != SF_OK)
        note_failure(link, cause.message);
    else if (!link->keeps_time && sf_clock_monotonic(link->clock) - start > link->timeout_ms)
        note_failure(link, "it answered after its deadline");
    else if (retrying)
        note_recovery(link);
    return status == SF_OK;
}
