#include "limit/link.h"

#include "base/clock.h"
#include "base/logger.h"
#include "base/status.h"
#include "crypto/siphash.h"

#include <stdio.h>
#include <string.h>

enum {
    KEY_MAX = 512,
    APP_ID_MAX = 64,
    LOST_WAITS_AN_OUTAGE = 3,
    NEGLECTED_MS = 3000, /* how long a shard's retry waits for one of the shard's own keys */
    TRIAL_KEYS = 8 * SF_SHARDS_MAX, /* enough to meet a shard that has a single slot */
};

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

static _Atomic int64_t *retry_time(sf_link *link, size_t shard)
{
    return shard ? &link->shard_retry_at[shard] : &link->retry_at;
}

static void log_change(const sf_link *link, size_t shard, const char *change, const char *cause)
{
    char part[64] = "";
    if (shard)
        snprintf(part, sizeof part, " for the shard that begins at slot %zu", shard - 1);
    sf_limit_log(link->log, SF_LOG_WARN, "The rate limit store \"%s\" %s%s%s%s", link->store->name,
                 change, part, *cause ? ": " : "", cause);
}

static void note_failure(sf_link *link, size_t shard, const char *cause)
{
    link->failures++;
    if (atomic_exchange(retry_time(link, shard), sf_clock_monotonic(link->clock) + SF_RETRY_MS))
        return;
    link->down++;
    log_change(link, shard, "is unavailable", *cause ? cause : "it gave no reason");
}

static void note_recovery(sf_link *link, size_t shard)
{
    if (!atomic_exchange(retry_time(link, shard), 0))
        return;
    link->down--;
    log_change(link, shard, "has recovered", "");
}

/* Whether `time`, last seen as `due`, has come and this thread is the one that put it off. */
static bool claim(const sf_link *link, _Atomic int64_t *time, int64_t due)
{
    int64_t now = sf_clock_monotonic(link->clock);
    return now >= due && atomic_compare_exchange_strong(time, &due, now + SF_RETRY_MS);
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

/*
 * Such as rl:exports:{rl:exports:7}:ID. The start keeps it within the rights to a limit's keys, and
 * the braces keep it in the cluster slot of its former name, so that one script can read both.
 */
static void name_key_of_app(char *out, const sf_link *link, const char *prefix, const char *name)
{
    name_key(out, link, prefix, "{");
    out = stpcpy(stpcpy(out + strlen(out), name), "}:");
    snprintf(out, APP_ID_MAX + 1, "%s", link->app_id);
}

static size_t shard_of(const sf_link *link, const char *name)
{
    return link->shard_of ? link->shard_of(link->store->data, name) : 0;
}

/* Names a key of the shard that belongs to no limit. False if the shard has ceased to exist. */
static bool name_trial_key(char *out, const sf_link *link, size_t shard, bool smooth)
{
    name_key(out, link, "sf_trial", smooth ? "smooth" : "fixed");
    char *end = out + strlen(out);
    for (int i = 0; shard_of(link, out) != shard; i++) {
        if (i == TRIAL_KEYS)
            return false;
        snprintf(end, 16, ":%d", i);
    }
    return true;
}

static sf_status run(const sf_link *link, const char *name, sf_step *step, sf_error *cause)
{
    step->clock = link->clock;
    step->timeout_ms = link->timeout_ms;
    step->decision.status = SF_FAILED;
    sf_status status = link->store->update(link->store->data, name, step, cause);
    if (step->warning)
        sf_limit_log(link->log, SF_LOG_WARN, "The rate limit store \"%s\" %s", link->store->name,
                     step->warning);
    SF_TRY(status);
    return step->decision.status == SF_OK
               ? SF_OK
               : sf_fail(cause, SF_FAILED, "its update did not call sf_step_apply");
}

/*
 * Counts, blocks, reads and deletes a key that belongs to no limit. A store that is full or
 * read-only still answers a step that writes nothing, so a client's step does not show it is well.
 */
static sf_status try_steps(const sf_link *link, size_t shard, bool smooth, sf_error *cause)
{
    static const sf_operation operations[] = { SF_FORGET, SF_CONSUME, SF_CONSUME, SF_READ,
                                               SF_FORGET };
    const sf_policy policy = { .prefix = "sf_trial",
                               .smooth = smooth,
                               .points = 1,
                               .window_ms = 1000,
                               .block_ms = smooth ? 0 : 1000 };
    char name[SF_STORE_KEY_MAX + 1];
    if (!name_trial_key(name, link, shard, smooth))
        return SF_OK;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        sf_step step = { .policy = &policy, .operation = operations[i], .amount = 1 };
        SF_TRY(run(link, name, &step, cause));
    }
    return SF_OK;
}

static sf_status try_after_outage(const sf_link *link, size_t shard, sf_error *cause)
{
    sf_status status = try_steps(link, shard, false, cause);
    if (status == SF_OK && link->smooth)
        status = try_steps(link, shard, true, cause);
    return status;
}

static sf_status try_at_start(const sf_link *link, size_t shard, sf_error *cause)
{
    SF_TRY(try_steps(link, shard, false, cause));
    sf_status status = try_steps(link, shard, true, cause);
    if (link->smooth)
        return status;
    if (status == SF_INVALID)
        sf_limit_log(link->log, SF_LOG_WARN,
                     "The rate limit store \"%s\" could not count a smooth limit: %s",
                     link->store->name, cause->message);
    return SF_OK;
}

sf_status sf_link_open(sf_link *link, sf_error *error)
{
    const sf_store *store = link->store;
    sf_error cause = { 0 };
    sf_status status = store->check ? store->check(store->data, &cause) : SF_OK;
    size_t shard = 0;
    if (status == SF_OK && link->tried_at_start) {
        char name[SF_STORE_KEY_MAX + 1];
        name_key(name, link, "sf_trial", "fixed");
        shard = shard_of(link, name);
        status = try_at_start(link, shard, &cause);
    }
    if (status == SF_UNAVAILABLE)
        note_failure(link, shard, cause.message);
    else if (status != SF_OK)
        return sf_fail(error, status, "the rate limit store \"%s\" cannot be used: %s", store->name,
                       cause.message);
    else if (link->advise)
        link->advise(store->data, link->log);
    link->opened = true;
    return SF_OK;
}

void sf_link_close(sf_link *link)
{
    if (link->opened && link->store->close)
        link->store->close(link->store->data);
}

/* Threads that waited together count as one wait. `before` is the count when this one began. */
static void note_lost_wait(sf_link *link, int before, const char *cause)
{
    int seen = before;
    if (atomic_compare_exchange_strong(&link->lost_waits, &seen, before + 1) &&
        before + 1 >= LOST_WAITS_AN_OUTAGE)
        note_failure(link, 0, cause);
    else
        link->failures++;
}

/* Tries one shard whose outage no key of its own has come to end, so that health stays true. */
static void review_outages(sf_link *link)
{
    int64_t neglected = sf_clock_monotonic(link->clock) - NEGLECTED_MS;
    for (size_t shard = 0; shard < SF_SHARDS_MAX; shard++) {
        int64_t due = *retry_time(link, shard);
        if (!due || due > neglected || !claim(link, retry_time(link, shard), due))
            continue;
        sf_error cause = { 0 };
        if (try_after_outage(link, shard, &cause) == SF_OK)
            note_recovery(link, shard);
        else
            note_failure(link, shard, cause.message);
        return;
    }
}

bool sf_link_update(sf_link *link, const char *key, sf_step *step)
{
    if (step->policy->smooth && !link->smooth)
        link->smooth = true;
    char plain[SF_STORE_KEY_MAX + 1];
    char own[2 * SF_STORE_KEY_MAX];
    const char *name = plain;
    name_key(plain, link, step->policy->prefix, key);
    if (step->of_app && link->shared_by_apps && link->app_id) {
        name_key_of_app(own, link, step->policy->prefix, plain);
        name = own;
        step->former_name = link->app_predates_id ? plain : NULL;
    }
    size_t shard = link->down ? shard_of(link, name) : 0;
    int64_t due = *retry_time(link, shard);
    bool retrying = due;
    if (retrying && !claim(link, retry_time(link, shard), due))
        return false;
    if (shard && !retrying && claim(link, &link->review_at, link->review_at))
        review_outages(link);

    sf_error cause = { 0 };
    int lost_waits = link->lost_waits;
    int64_t start = sf_clock_monotonic(link->clock);
    sf_status status = retrying && link->built_in ? try_after_outage(link, shard, &cause) : SF_OK;
    if (status == SF_OK)
        status = run(link, name, step, &cause);
    if (status == SF_OK && link->lost_waits)
        link->lost_waits = 0;

    if (status != SF_OK && step->lost_wait)
        note_lost_wait(link, lost_waits, cause.message);
    else if (status != SF_OK)
        note_failure(link, retrying ? shard : shard_of(link, name), cause.message);
    else if (!link->built_in && sf_clock_monotonic(link->clock) - start > link->timeout_ms)
        note_failure(link, shard, "it answered after its deadline");
    else if (retrying)
        note_recovery(link, shard);
    return status == SF_OK;
}
