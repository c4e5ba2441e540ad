/* Language tags: how much a client wants a language, and which way it is written. */
#ifndef SF_I18N_LANGUAGE_H
#define SF_I18N_LANGUAGE_H

#include "base/span.h"

#include <sf/arena.h>

/*
 * Ranks `language`, such as "pt-BR", by an Accept-Language list: by weight, then by place in the
 * list, then by how closely it matches. Higher is better, and 0 is not wanted.
 */
int sf_language_rank(const char *language, sf_span accepted);

/* "rtl" for a language that is written from right to left, and else "ltr". */
const char *sf_language_direction(const char *language);

/* The tag of a gettext locale, such as "sr-Latn-RS" for "sr_RS@latin". */
const char *sf_language_of_locale(sf_arena *arena, sf_span locale);

#endif
