#include "base/settings.h"

#include "base/clock.h"
#include "base/span.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct variable {
    const char *name;
    const char *value;
    atomic_bool read;
} variable;

struct sf_settings {
    pthread_mutex_t lock; /* guards `error` */
    sf_error error;
    size_t count;
    variable variables[];
};

sf_settings *sf_settings_load(sf_arena *arena, const char *const *entries)
{
    size_t count = sf_names_count(entries);
    sf_settings *settings = sf_arena_alloc(arena, sizeof *settings + count * sizeof(variable));
    if (!settings)
        return NULL;

    settings->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    settings->count = count;
    for (size_t i = 0; i < count; i++) {
        sf_span value = sf_span_of(entries[i]);
        sf_span name = sf_span_cut(&value, '=');
        value = sf_span_trim(value);
        settings->variables[i].name = sf_arena_copy(arena, name.data, name.size);
        settings->variables[i].value = sf_arena_copy(arena, value.data, value.size);
    }
    return sf_arena_failed(arena) ? NULL : settings;
}

const char *sf_setting_text(sf_settings *settings, const char *name, const char *fallback)
{
    const char *value = NULL;
    for (size_t i = settings->count; i-- > 0;) {
        if (strcmp(settings->variables[i].name, name) == 0) {
            settings->variables[i].read = true;
            value = settings->variables[i].value;
        }
    }
    return value && *value ? value : fallback;
}

static void reject(sf_settings *settings, const char *name, const char *value, const char *accepted)
{
    pthread_mutex_lock(&settings->lock);
    if (settings->error.status == SF_OK)
        sf_fail(&settings->error, SF_INVALID, "%s is \"%.80s\", but must be %s", name, value,
                accepted);
    pthread_mutex_unlock(&settings->lock);
}

bool sf_setting_bool(sf_settings *settings, const char *name, bool fallback)
{
    const char *text = sf_setting_text(settings, name, NULL);
    bool value = fallback;
    if (text && !sf_span_to_bool(sf_span_of(text), &value))
        reject(settings, name, text, "true or false (or 1/0, yes/no, on/off)");
    return value;
}

int64_t sf_setting_int(sf_settings *settings, const char *name, int64_t fallback, int64_t min,
                       int64_t max)
{
    const char *text = sf_setting_text(settings, name, NULL);
    int64_t value;
    if (!text)
        return fallback;
    if (sf_span_to_int(sf_span_of(text), &value) && value >= min && value <= max)
        return value;

    char accepted[96];
    snprintf(accepted, sizeof accepted, "a whole number from %" PRId64 " to %" PRId64, min, max);
    reject(settings, name, text, accepted);
    return fallback;
}

int64_t sf_setting_duration(sf_settings *settings, const char *name, int64_t fallback_ms,
                            int64_t min_ms)
{
    const char *text = sf_setting_text(settings, name, NULL);
    if (!text)
        return fallback_ms;

    int64_t ms;
    if (sf_seconds_or_duration(text, &ms, NULL) == SF_OK && ms >= min_ms)
        return ms;

    char accepted[128];
    snprintf(accepted, sizeof accepted,
             "seconds or a duration such as 1h30m, from %" PRId64 "ms to ten years", min_ms);
    reject(settings, name, text, accepted);
    return fallback_ms;
}

int sf_setting_choice(sf_settings *settings, const char *name, int fallback,
                      const char *const *choices)
{
    const char *text = sf_setting_text(settings, name, NULL);
    char accepted[256] = "one of";
    if (!text)
        return fallback;

    for (int i = 0; choices[i]; i++) {
        if (sf_span_is(sf_span_of(text), choices[i]))
            return i;
        size_t used = strlen(accepted);
        snprintf(accepted + used, sizeof accepted - used, "%s %s", i ? "," : "", choices[i]);
    }
    reject(settings, name, text, accepted);
    return fallback;
}

sf_status sf_settings_status(sf_settings *settings, sf_error *error)
{
    pthread_mutex_lock(&settings->lock);
    sf_status status = settings->error.status;
    if (status != SF_OK && error)
        *error = settings->error;
    pthread_mutex_unlock(&settings->lock);
    return status;
}

const char *sf_settings_next_unread(sf_settings *settings, const char *prefix, size_t *cursor)
{
    while (*cursor < settings->count) {
        variable *each = &settings->variables[(*cursor)++];
        if (!each->read && *each->value && strncmp(each->name, prefix, strlen(prefix)) == 0)
            return each->name;
    }
    return NULL;
}
