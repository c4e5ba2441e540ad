/* Puts a hidden value into the forms of a finished page. */
#ifndef SF_TEMPLATE_MARK_H
#define SF_TEMPLATE_MARK_H

#include "base/span.h"

#include <sf/arena.h>

typedef struct sf_mark {
    const char *name;
    const char *(*value)(void *context); /* called at most once; it must need no escaping */
    void *context;
    const char *const *hosts; /* the site's own, each as "host" or "host:port"; ends in NULL */
    const char *attributes;   /* for each marked form that has no `autocomplete`, or NULL */
    const char *query;        /* of the page's address, or NULL */
} sf_mark;

/*
 * Returns the HTML, changed so that each post to this site carries the mark and nothing else does.
 * The mark is a hidden field, unless the form has that field already. If a form can also be sent
 * by GET or to another site, the mark goes into the queries of its local addresses instead.
 */
sf_span sf_mark_forms(sf_arena *arena, sf_span html, const sf_mark *mark);

#endif
