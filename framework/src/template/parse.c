#include "template/tree.h"

typedef struct parser {
    sf_arena *arena;
    const char *source;
    const char *at;
    const char *path;
    int line;
    sf_node **tail; /* where the next node goes */
    sf_node *open[SF_TEMPLATE_DEPTH];
    size_t depth;
    sf_error *error;
} parser;

typedef struct mustache {
    char sigil; /* 0 for a plain value */
    sf_span name;
    const char *start;
    const char *end;
} mustache;

static sf_span between(const char *start, const char *end)
{
    return (sf_span){ start, (size_t)(end - start) };
}

static sf_status reject(const parser *p, const mustache *tag, const char *fault)
{
    size_t size = strcspn(tag->start, "\n");
    if (tag->end && between(tag->start, tag->end).size < size)
        size = between(tag->start, tag->end).size;
    return sf_fail(p->error, SF_INVALID, "%s:%d: %.*s %s", p->path, p->line,
                   size < 60 ? (int)size : 60, tag->start, fault);
}

static bool starts_line(const parser *p, const char *place)
{
    return place == p->source || place[-1] == '\n';
}

static void skip_to(parser *p, const char *end)
{
    for (; p->at < end; p->at++)
        p->line += *p->at == '\n';
}

static sf_node *add(parser *p, sf_node_kind kind, sf_span text)
{
    sf_node *node = sf_arena_alloc(p->arena, sizeof *node);
    if (node) {
        *node = (sf_node){ .kind = kind, .line = p->line, .text = text };
        const char *dot = kind == SF_NODE_MARKUP ? NULL : memchr(text.data, '.', text.size);
        node->first_size = dot ? between(text.data, dot).size : text.size;
        *p->tail = node;
        p->tail = &node->next;
    }
    return node;
}

/* The text before a tag that starts a line is empty, but has a node for the indentation. */
static void add_text(parser *p, const char *end)
{
    sf_node *node = add(p, SF_NODE_MARKUP, between(p->at, end));
    if (node)
        node->starts_line = starts_line(p, p->at);
    skip_to(p, end);
}

/* Reads the tag whose "{{" is at `start`. Returns what is wrong with it, or NULL. */
static const char *read_tag(const char *start, mustache *tag)
{
    const char *inside = start + 2 + strspn(start + 2, " \t");
    *tag = (mustache){ .start = start };
    if (*inside && strchr("#^/>!&{=", *inside))
        tag->sigil = *inside++;

    const char *closer = tag->sigil == '{' ? "}}}" : "}}";
    const char *close = strstr(inside, closer);
    if (!close)
        return "lacks its closing braces";
    tag->end = close + strlen(closer);
    tag->name = sf_span_trim(between(inside, close));
    if (tag->sigil == '=')
        return "changes the delimiters, which is not supported";
    if (tag->sigil != '!' &&
        (!tag->name.size || strcspn(tag->name.data, " \t\n{}") < tag->name.size))
        return "must hold one name";
    return NULL;
}

static bool is_value(const mustache *tag)
{
    return !tag->sigil || tag->sigil == '&' || tag->sigil == '{';
}

static bool is_t(const mustache *tag, char sigil)
{
    return tag->sigil == sigil && sf_span_equal(tag->name, sf_span_of("t"));
}

/* The tag's whole line if only spaces share it, since such a line leaves no trace. */
static sf_span own_line(const parser *p, const mustache *tag)
{
    const char *start = tag->start;
    while (start > p->at && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    const char *end = tag->end + strspn(tag->end, " \t");
    if (is_value(tag) || is_t(tag, '#') || !starts_line(p, start) || (*end && *end != '\n'))
        return (sf_span){ 0 };
    return between(start, *end ? end + 1 : end);
}

/* Takes all up to {{/t}} as one tag. */
static sf_status add_sentence(parser *p, mustache *tag)
{
    mustache inner = *tag;
    do {
        const char *start = strstr(inner.end, "{{");
        const char *fault = start ? read_tag(start, &inner) : NULL;
        if (!start)
            return reject(p, tag, "is never closed");
        if (!fault && !is_value(&inner) && !is_t(&inner, '/'))
            fault = "is inside {{#t}}, which holds only text and values";
        if (fault) {
            skip_to(p, start);
            return reject(p, &inner, fault);
        }
    } while (is_value(&inner));
    add(p, SF_NODE_SENTENCE, between(tag->end, inner.start));
    tag->end = inner.end;
    return SF_OK;
}

static sf_status open_section(parser *p, const mustache *tag)
{
    if (p->depth == SF_TEMPLATE_DEPTH)
        return reject(p, tag, "nests deeper than 64 levels");
    sf_node *section = add(p, tag->sigil == '#' ? SF_NODE_SECTION : SF_NODE_INVERTED, tag->name);
    if (section) {
        p->open[p->depth++] = section;
        p->tail = &section->children;
    }
    return SF_OK;
}

static sf_status close_section(parser *p, const mustache *tag)
{
    if (!p->depth || !sf_span_equal(p->open[p->depth - 1]->text, tag->name))
        return reject(p, tag, "does not close the innermost open section");
    p->tail = &p->open[--p->depth]->next;
    return SF_OK;
}

static sf_status add_tag(parser *p, mustache *tag, sf_span line)
{
    if (is_t(tag, '#'))
        return add_sentence(p, tag);
    if (tag->sigil == '#' || tag->sigil == '^')
        return open_section(p, tag);
    if (tag->sigil == '/')
        return close_section(p, tag);
    if (is_value(tag))
        add(p, tag->sigil ? SF_NODE_RAW_VALUE : SF_NODE_VALUE, tag->name);
    sf_node *partial = tag->sigil == '>' ? add(p, SF_NODE_PARTIAL, tag->name) : NULL;
    if (partial && line.data)
        partial->indent = between(line.data, tag->start);
    return SF_OK;
}

sf_status sf_template_parse(sf_arena *arena, const char *source, const char *path, int line,
                            sf_node **nodes, sf_error *error)
{
    parser p = { arena, source, source, path, line, nodes, .error = error };
    for (const char *start; (start = strstr(p.at, "{{")) && !sf_arena_failed(arena);) {
        mustache tag;
        const char *fault = read_tag(start, &tag);
        sf_span whole = fault ? (sf_span){ 0 } : own_line(&p, &tag);
        const char *text_end = whole.data ? whole.data : start;
        if (p.at < text_end)
            add_text(&p, text_end);
        if (!whole.data && starts_line(&p, start))
            add_text(&p, start);
        sf_status status = fault ? reject(&p, &tag, fault) : add_tag(&p, &tag, whole);
        if (status != SF_OK)
            return status;
        skip_to(&p, whole.data ? whole.data + whole.size : tag.end);
    }
    if (*p.at)
        add_text(&p, p.at + strlen(p.at));

    if (sf_arena_failed(arena))
        return SF_NO_MEMORY;
    if (!p.depth)
        return SF_OK;
    const sf_node *open = p.open[p.depth - 1];
    return sf_fail(error, SF_INVALID, "%s:%d: the section \"%.*s\" is never closed", path,
                   open->line, (int)open->text.size, open->text.data);
}
