/* Making and auditing the settings. */
#ifndef SF_BASE_SETTINGS_H
#define SF_BASE_SETTINGS_H

#include <sf/arena.h>
#include <sf/settings.h>

/* Copies "NAME=value" entries into the arena; the first with a name wins. NULL on failure. */
sf_settings *sf_settings_load(sf_arena *arena, const char *const *entries);

/* Returns the first bad value that anything has read, or SF_OK. */
sf_status sf_settings_status(sf_settings *settings, sf_error *error);

/* Steps through the variables that start with `prefix` and that nothing has read. */
const char *sf_settings_next_unread(sf_settings *settings, const char *prefix, size_t *cursor);

#endif
