/* How much a client wants a language. */
#ifndef SF_I18N_LANGUAGE_H
#define SF_I18N_LANGUAGE_H

#include "base/span.h"

/*
 * Ranks `language`, such as "pt-BR", by an Accept-Language list: by weight, then by place in the
 * list, then by how closely it matches. Higher is better, and 0 is not wanted.
 */
int sf_language_rank(const char *language, sf_span accepted);

#endif
