#include "base/arena.h"
#include "base/status.h"
#include "template/tree.h"
#include "json/json.h"

#include <float.h>
#include <limits.h>

typedef struct renderer {
    const sf_templates *templates;
    sf_buffer *out;
    size_t language;
    bool html;
    sf_error *error;
} renderer;

/* One level of nesting: a section or a partial. */
typedef struct scope {
    const struct scope *outer;
    const json_t *data; /* NULL if this level adds none */
    const sf_template *template;
    const sf_span *indent; /* set for a partial */
    bool indented;         /* whether write_indent writes anything */
    int depth;
} scope;

/* Only the first part of a dotted name is looked for in outer scopes. */
static const json_t *look_up(const scope *in, sf_span name)
{
    bool itself = name.size == 1 && *name.data == '.';
    sf_span first = sf_span_cut(&name, '.');
    const json_t *value = NULL;
    for (; in && !value; in = in->outer)
        value = itself ? in->data : sf_json_member(in->data, first);
    while (!itself && name.data)
        value = sf_json_member(value, sf_span_cut(&name, '.'));
    return value;
}

static bool is_truthy(const json_t *value)
{
    return json_is_object(value) || json_is_true(value) || json_array_size(value) ||
           json_string_length(value) || json_number_value(value) != 0;
}

static void write_text(sf_buffer *out, sf_span text, bool escape)
{
    static const char *const entities[UCHAR_MAX + 1] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
    };
    size_t written = 0;
    for (size_t i = 0; escape && i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (entities[c]) {
            sf_buffer_add(out, text.data + written, i - written);
            sf_buffer_add_text(out, entities[c]);
            written = i + 1;
        }
    }
    sf_buffer_add(out, text.data + written, text.size - written);
}

static void write_value(sf_buffer *out, const json_t *value, bool escape)
{
    if (json_is_string(value))
        write_text(out, (sf_span){ json_string_value(value), json_string_length(value) }, escape);
    else if (json_is_integer(value))
        sf_json_write_integer(out, json_integer_value(value));
    else if (json_is_real(value))
        sf_buffer_add_real(out, json_real_value(value), DBL_DIG);
    else if (json_is_boolean(value))
        sf_buffer_add_text(out, json_is_true(value) ? "true" : "false");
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

static sf_status enter(const renderer *r, const scope *in, const sf_node *node, const json_t *data)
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
        const sf_span variable = { node->text.data + 1, node->text.size - 1 };
        const char *name = json_string_value(look_up(in, variable));
        if (!name || !(inner.template = sf_template_find(r->templates, sf_span_of(name))))
            return sf_fail(r->error, SF_INVALID, "%s:%d: there is no template \"%.80s\"",
                           in->template->file->path, node->line, name ? name : "");
    }
    SF_TRY(sf_template_prepare(r->templates, inner.template, r->error));
    return render(r, &inner, inner.template->nodes);
}

static sf_status render_section(const renderer *r, const scope *in, const sf_node *node)
{
    const json_t *value = look_up(in, node->text);
    if (!json_is_array(value))
        return is_truthy(value) ? enter(r, in, node, value) : SF_OK;
    sf_status status = SF_OK;
    for (size_t i = 0; status == SF_OK && i < json_array_size(value); i++)
        status = enter(r, in, node, json_array_get(value, i));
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
            write_value(r->out, look_up(in, node->text), r->html && node->kind == SF_NODE_VALUE);
            break;
        case SF_NODE_SECTION:
            status = render_section(r, in, node);
            break;
        case SF_NODE_INVERTED:
            status = is_truthy(look_up(in, node->text)) ? SF_OK : enter(r, in, node, NULL);
            break;
        case SF_NODE_PARTIAL:
            status = enter(r, in, node, NULL);
            break;
        case SF_NODE_SENTENCE:
            status = render(r, in, node->versions[r->language]);
            break;
        }
    }
    return status;
}

sf_status sf_templates_render(const sf_templates *templates, sf_buffer *out, const char *name,
                              const char *language, const json_t *data, sf_error *error)
{
    const sf_template *template = sf_template_find(templates, sf_span_of(name));
    if (!template)
        return sf_fail(error, SF_NOT_FOUND, "There is no template \"%s\"", name);
    SF_TRY(sf_template_prepare(templates, template, error));

    const char *extension = strrchr(name, '.');
    renderer r = { .templates = templates,
                   .out = out,
                   .html = !extension || strcmp(extension, ".txt") != 0,
                   .error = error };
    for (size_t i = 0; language && templates->languages[i]; i++)
        if (strcmp(templates->languages[i], language) == 0)
            r.language = i;

    sf_status status = render(&r, &(scope){ .data = data, .template = template }, template->nodes);
    return sf_arena_failed(out->arena) ? sf_no_memory(error) : status;
}
