/* Making and auditing the settings. */
#ifndef SF_BASE_SETTINGS_H
#define SF_BASE_SETTINGS_H

#include "base/logger.h"

#include <sf/arena.h>
#include <sf/settings.h>

/* Copies "NAME=value" entries into the arena; the first with a name wins. NULL on failure. */
sf_settings *sf_settings_load(sf_arena *arena, const char *const *entries);

/* Returns the first bad value that anything has read, or SF_OK. */
sf_status sf_settings_status(sf_settings *settings, sf_error *error);

/* Warns of doubtful values, and of variables that nothing has read so far and that look like ours.
 */
void sf_settings_warn(sf_settings *settings, const sf_logger *logger);

#endif
