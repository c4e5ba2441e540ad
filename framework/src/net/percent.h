/* Percent-encoding, as URLs and forms use it. */
#ifndef SF_NET_PERCENT_H
#define SF_NET_PERCENT_H

#include "base/span.h"
#include <sf/arena.h>

/*
 * Decodes into the arena, with a NUL after the result, which may hold NULs of its own. A "%" that
 * starts no escape stays as it is. In a form "+" is a space. The data is NULL on failure.
 */
sf_span sf_percent_decode(sf_arena *arena, sf_span encoded, bool form);

#endif
