/* Language tags: which language a client wants, and which way it is written. */
#ifndef SF_I18N_LANGUAGE_H
#define SF_I18N_LANGUAGE_H

#include "base/span.h"

#include <sf/arena.h>

/* In lower case and padded with NULs, so that tags compare as bytes. */
typedef struct sf_language_parts {
    char language[4], script[5], region[4];
} sf_language_parts;

typedef struct sf_language {
    sf_span tag; /* such as "pt-BR" */
    sf_language_parts parts;
} sf_language;

/* The result borrows the tag. */
sf_language sf_language_read(sf_span tag);

/*
 * The offered language that an Accept-Language list wants most: by weight, then by place in the
 * list, then by how closely it matches, and else the first. NULL if it wants none.
 */
const sf_language *sf_language_choose(const sf_language *offered, size_t count, sf_span accepted);

/* "rtl" for a language that is written from right to left, and else "ltr". */
const char *sf_language_direction(const char *language);

/* The tag of a gettext locale, such as "sr-Latn-RS" for "sr_RS@latin". */
const char *sf_language_of_locale(sf_arena *arena, sf_span locale);

#endif
