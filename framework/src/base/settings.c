#include "base/settings.h"

#include "base/clock.h"
#include "base/span.h"
#include "base/spelling.h"
#include "base/status.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { NAME_CAP = 512, FILE_CAP = 64 * 1024, MOST_ASKED = 4096, DAY_MS = 24 * 3600 * 1000 };

typedef struct variable {
    const char *name;
    const char *value;
    const char *unquoted; /* the same pointer as `value`, if that is not in quotes */
    const char *contents; /* of the file that it names, once that has been read */
    atomic_bool read;
    _Atomic(const char *) doubt; /* the rest of a warning that starts with its name */
} variable;

/* A name that something looked for, and so one that a misspelt variable may have meant. */
typedef struct asked_name {
    struct asked_name *next;
    char name[];
} asked_name;

struct sf_settings {
    pthread_mutex_t lock; /* guards `arena`, `error`, `asked` and each variable's `contents` */
    sf_arena *arena;      /* its own, since any thread may read */
    sf_error error;
    asked_name *asked;
    atomic_int asked_count;
    size_t count;
    variable variables[];
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_built_in(const char *name)
{
    return starts_with(name, "SF_") || starts_with(name, "RATE_LIMIT_") ||
           starts_with(name, "REDIS_URL") || strcmp(name, "SSL_CERT_FILE") == 0;
}

static bool is_quoted(sf_span value)
{
    return value.size >= 2 && (*value.data == '"' || *value.data == '\'') &&
           memchr(value.data + 1, *value.data, value.size - 1) == value.data + value.size - 1;
}

static void load_variable(sf_arena *arena, variable *into, const char *entry)
{
    sf_span value = sf_span_of(entry);
    sf_span name = sf_span_cut(&value, '=');
    value = sf_span_trim(value);
    into->name = sf_arena_copy(arena, name.data, name.size);
    into->value = into->unquoted = sf_arena_copy(arena, value.data, value.size);
    if (is_quoted(value)) {
        value = sf_span_trim((sf_span){ value.data + 1, value.size - 2 });
        into->unquoted = sf_arena_copy(arena, value.data, value.size);
    }
}

static void free_arena(void *arena)
{
    sf_arena_free(arena);
}

sf_settings *sf_settings_load(sf_arena *arena, const char *const *entries)
{
    size_t count = sf_names_count(entries);
    sf_settings *settings = sf_arena_alloc(arena, sizeof *settings + count * sizeof(variable));
    if (!settings)
        return NULL;

    settings->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    settings->arena = sf_arena_defer(arena, free_arena, sf_arena_new());
    settings->count = count;
    for (size_t i = 0; i < count; i++)
        load_variable(arena, &settings->variables[i], entries[i]);
    return !settings->arena || sf_arena_failed(arena) ? NULL : settings;
}

/* Only the first failure is kept. */
static void keep_failure(sf_settings *settings, const sf_error *failure)
{
    pthread_mutex_lock(&settings->lock);
    if (settings->error.status == SF_OK)
        settings->error = *failure;
    pthread_mutex_unlock(&settings->lock);
}

static void reject(sf_settings *settings, const char *name, const char *value, const char *accepted)
{
    sf_error failure;
    sf_fail(&failure, SF_INVALID, "%s is \"%.80s\", but must be %s", name, value, accepted);
    keep_failure(settings, &failure);
}

static void note_asked(sf_settings *settings, const char *name)
{
    if (settings->asked_count >= MOST_ASKED || !is_built_in(name))
        return;
    size_t size = strlen(name) + 1;
    pthread_mutex_lock(&settings->lock);
    asked_name *asked = sf_arena_alloc(settings->arena, sizeof *asked + size);
    if (asked) {
        memcpy(asked->name, name, size);
        asked->next = settings->asked;
        settings->asked = asked;
        settings->asked_count++;
    } else if (settings->error.status == SF_OK) {
        sf_no_memory(&settings->error);
    }
    pthread_mutex_unlock(&settings->lock);
}

/* NULL if it is unset or empty. */
static variable *find(sf_settings *settings, const char *name)
{
    variable *found = NULL;
    note_asked(settings, name);
    for (size_t i = settings->count; i-- > 0;) {
        if (strcmp(settings->variables[i].name, name) == 0) {
            found = &settings->variables[i];
            found->read = true;
        }
    }
    return found && *found->value ? found : NULL;
}

static const char *unquoted(sf_settings *settings, const char *name)
{
    const variable *found = find(settings, name);
    return found && *found->unquoted ? found->unquoted : NULL;
}

static const char *as_given(variable *found)
{
    if (found && found->unquoted != found->value)
        found->doubt = "is in quotes, and they count as part of its value";
    return found ? found->value : NULL;
}

/* The message leaves the path out, since a secret may have been put there by mistake. */
static sf_status read_contents(sf_arena *arena, variable *path, sf_error *error)
{
    char *text = sf_arena_alloc(arena, FILE_CAP + 1);
    if (!text)
        return sf_no_memory(error);

    FILE *file = fopen(path->unquoted, "re");
    size_t size = file ? fread(text, 1, FILE_CAP + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        return sf_fail(error, SF_INVALID, "%s names a file that cannot be read: %s", path->name,
                       strerror(cause));
    if (size > FILE_CAP || memchr(text, '\0', size))
        return sf_fail(error, SF_INVALID, "%s must name a file of text, of at most %d KiB",
                       path->name, FILE_CAP / 1024);

    sf_span contents = sf_span_trim(sf_span_without_mark((sf_span){ text, size }));
    if (contents.size == 0)
        return sf_fail(error, SF_INVALID, "%s names an empty file", path->name);
    text[contents.data - text + (ptrdiff_t)contents.size] = '\0';
    path->contents = contents.data;
    return SF_OK;
}

/* What the file NAME_FILE holds, if that is set, or else `value`, which NAME itself gave. */
static const char *or_from_file(sf_settings *settings, const char *name, const char *value)
{
    char file_name[NAME_CAP];
    snprintf(file_name, sizeof file_name, "%s_FILE", name);
    variable *path = find(settings, file_name);
    if (!path || !*path->unquoted)
        return value;

    sf_error failure;
    pthread_mutex_lock(&settings->lock);
    if (!path->contents)
        (void)read_contents(settings->arena, path, &failure);
    const char *contents = path->contents;
    pthread_mutex_unlock(&settings->lock);

    /* A start script may well have copied the file into the variable. */
    if (contents && (!value || strcmp(value, contents) == 0))
        return contents;
    if (contents)
        sf_fail(&failure, SF_INVALID, "%s and %s are both set, and differ; unset one", name,
                file_name);
    keep_failure(settings, &failure);
    return NULL;
}

const char *sf_setting_secret(sf_settings *settings, const char *name)
{
    return or_from_file(settings, name, as_given(find(settings, name)));
}

/* Data may be stored under the text with its quotes: in a file of that name, or in limits' keys. */
static bool keeps_quotes(const variable *found)
{
    return !is_built_in(found->name) || strcmp(found->name, "RATE_LIMIT_KEY_PREFIX") == 0 ||
           access(found->value, F_OK) == 0;
}

const char *sf_setting_text(sf_settings *settings, const char *name, const char *fallback)
{
    variable *found = find(settings, name);
    const char *value = NULL;
    if (found && found->unquoted != found->value && keeps_quotes(found))
        value = as_given(found);
    else if (found && *found->unquoted)
        value = found->unquoted;

    /* A URL can hold a password. */
    if (is_built_in(name) && strcmp(strrchr(name, '_'), "_URL") == 0)
        value = or_from_file(settings, name, value);
    return value ? value : fallback;
}

bool sf_setting_bool(sf_settings *settings, const char *name, bool fallback)
{
    const char *text = unquoted(settings, name);
    bool value = fallback;
    if (text && !sf_span_to_bool(sf_span_of(text), &value))
        reject(settings, name, text, "true or false (or 1/0, yes/no, on/off)");
    return value;
}

int64_t sf_setting_int(sf_settings *settings, const char *name, int64_t fallback, int64_t min,
                       int64_t max)
{
    const char *text = unquoted(settings, name);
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
    const char *text = unquoted(settings, name);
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

int64_t sf_setting_lifetime(sf_settings *settings, const char *name, int64_t fallback_ms,
                            int64_t min_ms, int64_t doubtful_ms)
{
    int64_t ms = sf_setting_duration(settings, name, fallback_ms, min_ms);
    variable *found = find(settings, name);
    if (!found || !*found->unquoted)
        return ms;

    const char *unit = found->unquoted + strspn(found->unquoted, "0123456789. ");
    bool unclear = ms < doubtful_ms && (!*unit || strcasecmp(unit, "m") == 0);
    if (unclear) {
        reject(
            settings, name, found->unquoted,
            "given with a clear unit, such as 90d, 30min or 45s, since what is older is deleted");
        return fallback_ms;
    }
    if (!*unit && ms < DAY_MS)
        found->doubt = "has no unit, so it means seconds; add one, as in 30d or 900s";
    return ms;
}

int sf_setting_choice(sf_settings *settings, const char *name, int fallback,
                      const char *const *choices)
{
    const char *text = unquoted(settings, name);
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

const char *sf_setting_name_at(const sf_settings *settings, size_t index)
{
    return index < settings->count ? settings->variables[index].name : NULL;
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

/* The closest name that was asked for, or NULL. */
static const char *likely_meant(sf_settings *settings, const char *typed)
{
    pthread_mutex_lock(&settings->lock);
    const asked_name *asked = settings->asked;
    pthread_mutex_unlock(&settings->lock);

    const char *best = NULL;
    for (int least = INT32_MAX; asked; asked = asked->next) {
        int distance = sf_misspelling(typed, asked->name);
        if (distance >= 0 && distance < least) {
            least = distance;
            best = asked->name;
        }
    }
    return best;
}

/*
 * An SF_* name that resembles none that was asked for gets no warning: it may be for a module or a
 * feature that is not in use, or for another program.
 */
static void warn_unread(sf_settings *settings, const char *name, const sf_logger *logger)
{
    const char *meant = likely_meant(settings, name);
    if (strcmp(name, "REDIS_URL") == 0 || strcmp(name, "REDIS_URL_FILE") == 0)
        sf_logger_printf(
            logger, SF_LOG_WARN,
            "%s is set but nothing reads it; limits use Redis only with RATE_LIMIT_STRATEGY=redis, and events only with sf_events_module in a build with Redis",
            name);
    else if (meant)
        sf_logger_printf(logger, SF_LOG_WARN, "%s is set but nothing reads it; did you mean %s?",
                         name, meant);
    else if (starts_with(name, "RATE_LIMIT_"))
        sf_logger_printf(logger, SF_LOG_WARN, "%s is set but nothing reads it; is it a typo?",
                         name);
}

void sf_settings_warn(sf_settings *settings, const sf_logger *logger)
{
    for (variable *each = settings->variables; each < settings->variables + settings->count;
         each++) {
        const char *doubt = each->doubt;
        if (doubt)
            sf_logger_printf(logger, SF_LOG_WARN, "%s %s", each->name, doubt);
        else if (!each->read && *each->unquoted)
            warn_unread(settings, each->name, logger);
    }
}
