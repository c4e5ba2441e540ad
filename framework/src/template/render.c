#include "base/arena.h"
#include "base/status.h"
#include "template/tree.h"
#include "json/json.h"

#include <float.h>

enum { MOST_ROOM = 16 * 1024 }; /* that a page gets before it has been drawn */

/* What a name stands for: a part of the data's tree, of one of its tables, or of the defaults. */
typedef struct value {
    enum { MISSING, TREE, TABLE, ROW, PAIRS, INTEGER, TEXT } kind;
    uint32_t number; /* which row, or how many pairs */
    union {
        const json_t *tree;
        const sf_data_table *table; /* also of a row */
        const sf_data *pairs;
        const char *text;
        int64_t integer;
    };
} value;

static const value missing = { .kind = MISSING };

typedef struct renderer {
    const sf_templates *templates;
    sf_buffer *out;
    size_t language;
    bool html;
    const sf_data_table *tables;
    sf_error *error;
} renderer;

/* One level of nesting: a section or a partial. */
typedef struct scope {
    const struct scope *outer;
    value data; /* missing if this level adds none */
    const sf_template *template;
    const sf_span *indent; /* set for a partial */
    bool indented;         /* whether write_indent writes anything */
    int depth;
} scope;

static value of_tree(const renderer *r, const json_t *tree)
{
    for (const sf_data_table *table = json_is_array(tree) ? r->tables : NULL; table;
         table = table->next)
        if (table->stand_in == tree)
            return (value){ TABLE, .table = table };
    return (value){ tree ? TREE : MISSING, .tree = tree };
}

static value of_data(sf_data data)
{
    if (data.kind == SF_DATA_OBJECT_)
        return (value){ PAIRS, (uint32_t)data.integer, .pairs = data.pointer };
    if (data.kind == SF_DATA_TEXT_)
        return (value){ TEXT, .text = data.pointer };
    if (data.kind == SF_DATA_INT_)
        return (value){ INTEGER, .integer = data.integer };
    return (value){ TREE,
                    .tree = data.kind == SF_DATA_BOOL_ ? json_boolean(data.integer) : json_null() };
}

static value among_pairs(value object, sf_span name)
{
    const sf_data *end = object.pairs + 2 * (size_t)object.number;
    for (const sf_data *pair = object.pairs; name.size && pair < end; pair += 2) {
        const char *key = pair->pointer;
        if (*key == *name.data && pair[1].kind != SF_DATA_NULL_ &&
            sf_span_equal(sf_span_of(key), name))
            return of_data(pair[1]);
    }
    return missing;
}

static inline value member_of(const renderer *r, value parent, sf_span name)
{
    sf_data cell;
    int64_t row;
    if (parent.kind == TREE)
        return of_tree(r, sf_json_member(parent.tree, name));
    if (parent.kind == PAIRS)
        return among_pairs(parent, name);
    if (parent.kind == ROW && parent.table->read(parent.table->rows, parent.number, name, &cell))
        return of_data(cell);
    if (parent.kind == TABLE && sf_span_to_int(name, &row) && (uint64_t)row < parent.table->count)
        return (value){ ROW, (uint32_t)row, .table = parent.table };
    return missing;
}

/* Only the first part of a dotted name is looked for in outer scopes. */
static value look_up(const renderer *r, const scope *in, const sf_node *node)
{
    /* A partial's name is in the data if it starts with "*". */
    size_t star = node->kind == SF_NODE_PARTIAL, size = node->first_size;
    sf_span first = { node->text.data + star, size - star }, name = { 0 };
    if (size < node->text.size)
        name = (sf_span){ node->text.data + size + 1, node->text.size - size - 1 };
    bool itself = name.data && !first.size && !name.size;
    value found = missing;
    for (; in && !found.kind; in = in->outer)
        if (in->data.kind)
            found = itself ? in->data : member_of(r, in->data, first);
    while (!itself && name.data)
        found = member_of(r, found, sf_span_cut(&name, '.'));
    return found;
}

static bool is_truthy(value it)
{
    switch (it.kind) {
    case TREE:
        return json_is_object(it.tree) || json_is_true(it.tree) || json_array_size(it.tree) ||
               json_string_length(it.tree) || json_number_value(it.tree) != 0;
    case INTEGER:
        return it.integer;
    case TEXT:
        return *it.text;
    default:
        return it.kind != MISSING;
    }
}

static void write_escaped(sf_buffer *out, sf_span text)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
    };
    while (text.size) {
        size_t plain =
            sf_span_count_in(text, (sf_byte_set){ 0, 0xff, { '"', '&', '\'', '<', '>' } });
        sf_buffer_append(out, text.data, plain);
        if (plain == text.size)
            return;
        sf_buffer_add_text(out, entities[(unsigned char)text.data[plain]]);
        text = (sf_span){ text.data + plain + 1, text.size - plain - 1 };
    }
}

static inline void write_text(sf_buffer *out, sf_span text, bool escape)
{
    if (escape)
        write_escaped(out, text);
    else
        sf_buffer_append(out, text.data, text.size);
}

static void write_value(sf_buffer *out, value it, bool escape)
{
    const json_t *tree = it.kind == TREE ? it.tree : NULL;
    if (it.kind == TEXT)
        write_text(out, sf_span_of(it.text), escape);
    else if (it.kind == INTEGER)
        sf_json_write_integer(out, it.integer);
    else if (json_is_string(tree))
        write_text(out, (sf_span){ json_string_value(tree), json_string_length(tree) }, escape);
    else if (json_is_integer(tree))
        sf_json_write_integer(out, json_integer_value(tree));
    else if (json_is_real(tree))
        sf_buffer_add_real(out, json_real_value(tree), DBL_DIG);
    else if (json_is_boolean(tree))
        sf_buffer_add_text(out, json_is_true(tree) ? "true" : "false");
}

static void write_indent(sf_buffer *out, const scope *in)
{
    if (!in->indented)
        return;
    write_indent(out, in->outer);
    if (in->indent)
        sf_buffer_add(out, in->indent->data, in->indent->size);
}

static void write_lines(const renderer *r, const scope *in, const sf_node *node)
{
    bool escape = r->html && node->kind == SF_NODE_PROSE;
    if (!in->indented) {
        write_text(r->out, node->text, escape);
        return;
    }
    if (node->starts_line)
        write_indent(r->out, in);
    for (sf_span rest = node->text; rest.size;) {
        sf_span line = sf_span_cut(&rest, '\n');
        line.size += rest.data != NULL;
        write_text(r->out, line, escape);
        if (rest.size)
            write_indent(r->out, in);
    }
}

static sf_status render(const renderer *r, const scope *in, const sf_node *nodes);

static sf_status enter(const renderer *r, const scope *in, const sf_node *node, value data)
{
    if (in->depth == SF_TEMPLATE_DEPTH)
        return sf_fail(r->error, SF_INVALID,
                       "%s:%d: sections and partials nest deeper than %d levels",
                       in->template->file->path, node->line, SF_TEMPLATE_DEPTH);
    scope inner = { .outer = in,
                    .data = data,
                    .template = in->template,
                    .indented = in->indented,
                    .depth = in->depth + 1 };
    if (node->kind != SF_NODE_PARTIAL)
        return render(r, &inner, node->children);

    /* A partial that shares its line with other text is not indented at all. */
    inner.indent = &node->indent;
    inner.indented = node->indent.data && (node->indent.size || in->indented);
    inner.template = node->target;
    if (!inner.template) {
        const value it = look_up(r, in, node);
        const char *name =
            it.kind == TEXT ? it.text : json_string_value(it.kind == TREE ? it.tree : NULL);
        if (!name || !(inner.template = sf_template_find(r->templates, sf_span_of(name))))
            return sf_fail(r->error, SF_INVALID, "%s:%d: there is no template \"%.80s\"",
                           in->template->file->path, node->line, name ? name : "");
    }
    SF_TRY(sf_template_prepare(r->templates, inner.template, r->error));
    return render(r, &inner, inner.template->nodes);
}

static sf_status render_section(const renderer *r, const scope *in, const sf_node *node)
{
    const value it = look_up(r, in, node);
    if (it.kind != TABLE && !(it.kind == TREE && json_is_array(it.tree)))
        return is_truthy(it) ? enter(r, in, node, it) : SF_OK;
    size_t count = it.kind == TABLE ? it.table->count : json_array_size(it.tree);
    sf_status status = SF_OK;
    for (size_t i = 0; status == SF_OK && i < count; i++)
        status = enter(r, in, node,
                       it.kind == TABLE ? (value){ ROW, (uint32_t)i, .table = it.table }
                                        : of_tree(r, json_array_get(it.tree, i)));
    return status;
}

static sf_status render(const renderer *r, const scope *in, const sf_node *nodes)
{
    sf_status status = SF_OK;
    for (const sf_node *node = nodes; node && status == SF_OK; node = node->next) {
        switch (node->kind) {
        case SF_NODE_MARKUP:
        case SF_NODE_PROSE:
            write_lines(r, in, node);
            break;
        case SF_NODE_VALUE:
        case SF_NODE_RAW_VALUE:
            write_value(r->out, look_up(r, in, node), r->html && node->kind == SF_NODE_VALUE);
            break;
        case SF_NODE_SECTION:
            status = render_section(r, in, node);
            break;
        case SF_NODE_INVERTED:
            status = is_truthy(look_up(r, in, node)) ? SF_OK : enter(r, in, node, missing);
            break;
        case SF_NODE_PARTIAL:
            status = enter(r, in, node, missing);
            break;
        case SF_NODE_SENTENCE:
            status = render(r, in, node->versions[r->language]);
            break;
        }
    }
    return status;
}

sf_status sf_templates_render(const sf_templates *templates, sf_buffer *out, const char *name,
                              const char *language, const json_t *data, const sf_page_parts *parts,
                              sf_error *error)
{
    sf_template *template = sf_template_find(templates, sf_span_of(name));
    if (!template)
        return sf_fail(error, SF_NOT_FOUND, "There is no template \"%s\"", name);
    SF_TRY(sf_template_prepare(templates, template, error));

    const char *extension = strrchr(name, '.');
    renderer r = { .templates = templates,
                   .out = out,
                   .html = !extension || strcmp(extension, ".txt") != 0,
                   .tables = parts ? parts->tables : NULL,
                   .error = error };
    for (size_t i = 0; language && templates->languages[i]; i++)
        if (strcmp(templates->languages[i], language) == 0)
            r.language = i;

    /* The arena keeps, and at last wipes, all that a buffer outgrows. */
    size_t start = out->size, room = template->room;
    if (room)
        sf_buffer_reserve(out, room);
    const scope defaults = { .data = parts ? of_data(parts->defaults) : missing };
    const scope top = { .outer = &defaults, .data = of_tree(&r, data), .template = template };
    sf_status status = render(&r, &top, template->nodes);
    size_t next = ((out->size - start) | 255) + 256;
    next = next < MOST_ROOM ? next : MOST_ROOM;
    if (next != room)
        template->room = next;
    return sf_arena_failed(out->arena) ? sf_no_memory(error) : status;
}
