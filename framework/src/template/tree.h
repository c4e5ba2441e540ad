/* A template after parsing. */
#ifndef SF_TEMPLATE_TREE_H
#define SF_TEMPLATE_TREE_H

#include "base/span.h"
#include "template/template.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum sf_node_kind {
    SF_NODE_MARKUP,    /* text that is written as it is */
    SF_NODE_PROSE,     /* translated text that is escaped as a value is */
    SF_NODE_VALUE,     /* {{name}} */
    SF_NODE_RAW_VALUE, /* {{{name}}} or {{&name}} */
    SF_NODE_SECTION,   /* {{#name}} */
    SF_NODE_INVERTED,  /* {{^name}} */
    SF_NODE_PARTIAL,   /* {{>name}} */
    SF_NODE_SENTENCE   /* {{#t}} */
} sf_node_kind;

typedef struct sf_node {
    struct sf_node *next;
    sf_node_kind kind;
    int line;
    bool starts_line;                 /* of text, which a partial's indentation then precedes */
    sf_span text;                     /* the text, the name or the English sentence */
    size_t first_size;                /* of a name, up to its first dot */
    struct sf_node *children;         /* of a section */
    struct sf_node **versions;        /* of a sentence, one for each language */
    const struct sf_template *target; /* of a partial; NULL for {{>*name}} */
    sf_span indent;                   /* of a partial; no data unless it has its line to itself */
} sf_node;

typedef struct sf_template {
    const sf_file *file;
    sf_span name;
    sf_node *nodes;
    _Atomic size_t room;     /* for the next page, going by the last one */
    sf_arena *_Atomic arena; /* of the nodes; NULL until the template is first used */
} sf_template;

struct sf_templates {
    const sf_file *const *tables;
    const sf_catalogues *catalogues;
    pthread_mutex_t lock; /* for compiling */
    const char *const *languages;
    size_t count;
    sf_template items[];
};

/* Parses `source`, which the nodes point into. Errors start with `path` and count from `line`. */
sf_status sf_template_parse(sf_arena *arena, const char *source, const char *path, int line,
                            sf_node **nodes, sf_error *error);

/* Gives the template its nodes, if it has none yet. Only a lack of memory can fail that. */
sf_status sf_template_prepare(const sf_templates *templates, const sf_template *template,
                              sf_error *error);

/* The template with this name, or NULL. */
sf_template *sf_template_find(const sf_templates *templates, sf_span name);

#endif
