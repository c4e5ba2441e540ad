/* Core Mustache, and a `t` section that translates its text. */
#ifndef SF_TEMPLATE_TEMPLATE_H
#define SF_TEMPLATE_TEMPLATE_H

#include "base/scope.h"
#include "i18n/catalogue.h"
#include "json/json.h"
#include <sf/file.h>

/* How deep sections and partials may nest, together. */
enum { SF_TEMPLATE_DEPTH = 64 };

typedef struct sf_templates sf_templates;

/*
 * Checks the `templates/` files of all the tables (which end in NULL); a later file replaces an
 * earlier one with its path. The arena owns the result. NULL, naming file and line, for a bad one.
 * The result borrows the tables and the catalogues.
 */
sf_templates *sf_templates_load(sf_arena *arena, const sf_file *const *tables,
                                const sf_catalogues *catalogues, sf_error *error);

/* The query, without its "?", by which a URL names this version of a static file. */
const char *sf_static_query(sf_arena *arena, const sf_file *file);

/* Whether the template's own file, without its partials, has this text. */
bool sf_template_has_text(const sf_templates *templates, const char *name, const char *text);

/* What a page's template sees beside the tree of its data, at less cost than a tree. */
typedef struct sf_page_parts {
    const sf_data_table *tables; /* from sf_json_make_for_template */
    sf_data defaults; /* an object of texts, booleans and such objects; a null is no member */
} sf_page_parts;

/*
 * Values are escaped for HTML unless `name` ends in ".txt". `parts` may be NULL. sf_app_render
 * states the errors.
 */
sf_status sf_templates_render(const sf_templates *templates, sf_buffer *out, const char *name,
                              const char *language, const json_t *data, const sf_page_parts *parts,
                              sf_error *error);

#endif
