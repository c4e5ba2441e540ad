/* The languages that an app speaks, through libintl. */
#ifndef SF_I18N_CATALOGUE_H
#define SF_I18N_CATALOGUE_H

#include "base/logger.h"
#include <sf/arena.h>
#include <sf/error.h>

typedef struct sf_catalogues sf_catalogues;

/*
 * Loads every catalogue in `folder`, or with NULL in the folder that belongs to this program. Call
 * it before any thread starts. The arena owns the result, which is NULL on failure.
 */
sf_catalogues *sf_catalogues_load(sf_arena *arena, const char *folder, const sf_logger *logger,
                                  sf_error *error);

/* The tags of all languages, such as "pt-BR", with "en" first and NULL last. */
const char *const *sf_catalogues_languages(const sf_catalogues *catalogues);

/* The language for a `locale` cookie and an Accept-Language header, either NULL; else "en". */
const char *sf_catalogues_choose(const sf_catalogues *catalogues, const char *cookie,
                                 const char *accept_language);

/* The app's own catalogues are asked first. Without a translation the result is the English. */
const char *sf_catalogues_translate(const sf_catalogues *catalogues, const char *language,
                                    const char *sentence);
const char *sf_catalogues_plural(const sf_catalogues *catalogues, const char *language,
                                 const char *one, const char *many, int64_t count);

/*
 * sf_catalogues_translate for a sentence that will be asked for again. It keeps each one that has a
 * translation, so the catalogues' size bounds its memory.
 */
const char *sf_catalogues_recall(const sf_catalogues *catalogues, const char *language,
                                 const char *sentence);

#endif
