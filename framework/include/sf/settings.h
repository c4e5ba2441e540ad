/*
 * Typed environment variables. Values are trimmed, and an empty one counts as unset. For a variable
 * that is unset, a function returns `fallback`. It does so for a bad value too, and start-up then
 * stops with the variable's name, once the hook that read it has returned. Any thread may read.
 */
#ifndef SF_SETTINGS_H
#define SF_SETTINGS_H

#include <sf/error.h>

SF_BEGIN_DECLS

/*
 * An app's settings, from sf_app_settings. Start-up warns of a variable that nothing has read if
 * its name is close to one that was asked for. Quotes around a whole value are dropped, except in
 * text and secrets, where stored data may depend on them.
 */
typedef struct sf_settings sf_settings;

/* Returns the text, which lives as long as the app. Quotes around it stay, with a warning. */
const char *sf_setting_text(sf_settings *settings, const char *name, const char *fallback);

/*
 * The same for a secret, which may instead be in the file that NAME_FILE names. NULL if unset.
 * White space and a byte order mark around the file's text are dropped. A file that is empty,
 * unreadable, over 64 KiB or at odds with the variable stops start-up.
 */
const char *sf_setting_secret(sf_settings *settings, const char *name);

/* Accepts true/false, 1/0, yes/no and on/off, in any case. */
bool sf_setting_bool(sf_settings *settings, const char *name, bool fallback);

/* Accepts a whole number from `min` to `max`. */
int64_t sf_setting_int(sf_settings *settings, const char *name, int64_t fallback, int64_t min,
                       int64_t max);

/* Accepts a duration string or bare seconds, from `min_ms` to ten years. Returns milliseconds. */
int64_t sf_setting_duration(sf_settings *settings, const char *name, int64_t fallback_ms,
                            int64_t min_ms);

/*
 * The same for an age at which data is deleted, where a misread unit would lose data. "90" and "6m"
 * mean seconds and minutes, but the operator may have meant days and months. So a value that is
 * written in one of these ways and is below `doubtful_ms` stops start-up. Any other bare number of
 * less than a day is accepted with a warning.
 */
int64_t sf_setting_lifetime(sf_settings *settings, const char *name, int64_t fallback_ms,
                            int64_t min_ms, int64_t doubtful_ms);

/* Accepts one of `choices` (SF_NAMES) in any case. Returns its index. */
int sf_setting_choice(sf_settings *settings, const char *name, int fallback,
                      const char *const *choices);

/*
 * Returns the name of the variable with this index, counted from 0, or NULL past the last. It is
 * for settings whose names the operator chooses. A name may come twice, and its value may be empty.
 */
const char *sf_setting_name_at(const sf_settings *settings, size_t index);

SF_END_DECLS

#endif
