/*
 * Loading templates. Each is compiled at start-up, with its partials and translations, so that
 * faults show then. That result is thrown away, and only the templates that get used are kept.
 */
#include "base/arena.h"
#include "base/status.h"
#include "i18n/text.h"
#include "template/tree.h"

typedef struct loader {
    sf_arena *arena;
    const sf_templates *templates;
    const char *path; /* of the template in hand */
    sf_error *error;
} loader;

sf_template *sf_template_find(const sf_templates *templates, sf_span name)
{
    for (size_t i = 0; i < templates->count; i++)
        if (sf_span_equal(templates->items[i].name, name))
            return (sf_template *)&templates->items[i];
    return NULL;
}

bool sf_template_has_text(const sf_templates *templates, const char *name, const char *text)
{
    const sf_template *template = sf_template_find(templates, sf_span_of(name));
    return template && memmem(template->file->data, template->file->size, text, strlen(text));
}

/* Drops a byte order mark and the CR of each CRLF. */
static sf_status read_source(const loader *l, const sf_file *file, sf_buffer *source)
{
    sf_span rest = sf_span_without_mark((sf_span){ file->data, file->size });
    sf_buffer_reserve(source, rest.size);
    for (int number = 1; rest.data; number++) {
        sf_span line = sf_span_cut(&rest, '\n');
        if (!sf_text_is_valid(line))
            return sf_fail(l->error, SF_INVALID, "%s:%d: the text is not UTF-8", l->path, number);
        sf_buffer_add(source, line.data,
                      line.size - (line.size && line.data[line.size - 1] == '\r'));
        sf_buffer_add_text(source, rest.data ? "\n" : "");
    }
    return SF_OK;
}

/* The sentence as catalogues hold it, on one line. Translate.cmake does the same. */
static const char *unwrap(sf_arena *arena, sf_span text)
{
    sf_buffer sentence = { .arena = arena };
    while (text.data) {
        sf_span line = sf_span_trim(sf_span_cut(&text, '\n'));
        sf_buffer_add_text(&sentence, line.size && sentence.size ? " " : "");
        sf_buffer_add(&sentence, line.data, line.size);
    }
    return sf_buffer_text(&sentence);
}

static bool has_tag(const sf_node *nodes, const sf_node *tag)
{
    while (nodes && (nodes->kind != tag->kind || !sf_span_equal(nodes->text, tag->text)))
        nodes = nodes->next;
    return nodes;
}

/*
 * A translation may do no more than its English: it uses the same tags, and it is HTML only if
 * that is, so a quotation mark in it cannot end an attribute.
 */
static bool confine(sf_node *translation, const sf_node *english, bool html)
{
    for (sf_node *node = translation; node; node = node->next) {
        if (node->kind == SF_NODE_MARKUP)
            node->kind = html ? SF_NODE_MARKUP : SF_NODE_PROSE;
        else if (!has_tag(english, node))
            return false;
    }
    return true;
}

/* A sentence continues the line that it is on. */
static sf_status parse_sentence(const loader *l, const char *text, int line, sf_node **nodes)
{
    sf_status status = sf_template_parse(l->arena, text, l->path, line, nodes, l->error);
    if (*nodes)
        (*nodes)->starts_line = false;
    return status;
}

const char *sf_static_query(sf_arena *arena, const sf_file *file)
{
    const char *digest = file->etag ? file->etag + strspn(file->etag, "\"") : "";
    return sf_arena_printf(arena, "v=%.*s", (int)strcspn(digest, "\""), digest);
}

static bool names_static_file(const sf_node *node)
{
    return node->kind == SF_NODE_VALUE && strncmp(node->text.data, "static/", 7) == 0;
}

/* Turns {{static/a.css}} into the text "static/a.css?v=DIGEST". */
static sf_status link_static_file(const loader *l, sf_node *node)
{
    const sf_file *found = NULL;
    for (const sf_file *const *table = l->templates->tables; *table; table++)
        for (const sf_file *file = *table; file->path; file++)
            if (sf_span_equal(sf_span_of(file->path), node->text))
                found = file;
    if (!found)
        return sf_fail(l->error, SF_INVALID, "%s:%d: there is no file \"%.*s\"", l->path,
                       node->line, (int)node->text.size, node->text.data);
    node->kind = SF_NODE_PROSE;
    node->text = sf_span_of(
        sf_arena_printf(l->arena, "%s?%s", found->path, sf_static_query(l->arena, found)));
    return SF_OK;
}

static sf_status resolve(const loader *l, sf_node *nodes);

static sf_status translate(const loader *l, sf_node *node)
{
    const char *const *languages = l->templates->languages;
    size_t count = sf_names_count(languages);
    const char *sentence = unwrap(l->arena, node->text);
    sf_node *english = NULL;
    node->versions = sf_arena_alloc(l->arena, count * sizeof *node->versions);
    sf_status status = parse_sentence(l, sentence, node->line, &english);

    for (size_t i = 0; status == SF_OK && i < count; i++) {
        const char *text =
            sf_catalogues_translate(l->templates->catalogues, languages[i], sentence);
        if (text == sentence)
            node->versions[i] = english;
        else if (parse_sentence(l, text, node->line, &node->versions[i]) != SF_OK ||
                 !confine(node->versions[i], english, strpbrk(sentence, "<&")))
            status =
                sf_fail(l->error, SF_INVALID,
                        "%s:%d: the translation into \"%s\" has a tag that the English lacks: %s",
                        l->path, node->line, languages[i], text);
    }
    for (size_t i = 0; status == SF_OK && i < count; i++)
        status = resolve(l, node->versions[i]);
    return status;
}

static sf_status resolve(const loader *l, sf_node *nodes)
{
    sf_status status = SF_OK;
    for (sf_node *node = nodes; node && status == SF_OK; node = node->next) {
        if (node->kind == SF_NODE_SENTENCE)
            status = translate(l, node);
        else if (names_static_file(node))
            status = link_static_file(l, node);
        else if (node->kind != SF_NODE_PARTIAL)
            status = resolve(l, node->children);
        else if (*node->text.data != '*' &&
                 !(node->target = sf_template_find(l->templates, node->text)))
            status = sf_fail(l->error, SF_INVALID, "%s:%d: there is no template \"%.*s\"", l->path,
                             node->line, (int)node->text.size, node->text.data);
    }
    return status;
}

/* Returns the arena of the nodes, or NULL on failure. */
static sf_arena *compile(const sf_templates *templates, const sf_file *file, sf_node **nodes,
                         sf_error *error)
{
    const loader l = { sf_arena_new(), templates, file->path, error };
    sf_buffer source = { .arena = l.arena };
    *nodes = NULL;
    sf_status status = l.arena ? read_source(&l, file, &source) : SF_NO_MEMORY;
    if (status == SF_OK)
        status = sf_template_parse(l.arena, sf_buffer_text(&source), l.path, 1, nodes, error);
    if (status == SF_OK)
        status = resolve(&l, *nodes);
    if (!l.arena || sf_arena_failed(l.arena))
        status = sf_no_memory(error);
    if (status == SF_OK)
        return l.arena;
    sf_arena_free(l.arena);
    return NULL;
}

sf_status sf_template_prepare(const sf_templates *templates, const sf_template *template,
                              sf_error *error)
{
    if (template->arena)
        return SF_OK;
    pthread_mutex_t *lock = (pthread_mutex_t *)&templates->lock;
    sf_template *own = (sf_template *)template;
    pthread_mutex_lock(lock);
    if (!own->arena)
        own->arena = compile(templates, own->file, &own->nodes, NULL);
    pthread_mutex_unlock(lock);
    return own->arena ? SF_OK : sf_no_memory(error);
}

static void release(void *thing)
{
    sf_templates *templates = thing;
    for (size_t i = 0; i < templates->count; i++)
        sf_arena_free(templates->items[i].arena);
}

static sf_templates *collect(sf_arena *arena, const sf_file *const *tables)
{
    static const char folder[] = "templates/";
    size_t most = 0;
    for (const sf_file *const *table = tables; *table; table++)
        for (const sf_file *file = *table; file->path; file++)
            most++;
    sf_templates *templates = sf_arena_alloc(arena, sizeof *templates + most * sizeof(sf_template));

    for (const sf_file *const *table = tables; templates && *table; table++) {
        for (const sf_file *file = *table; file->path; file++) {
            if (strncmp(file->path, folder, strlen(folder)) != 0)
                continue;
            sf_span name = sf_span_of(file->path + strlen(folder));
            sf_template *slot = sf_template_find(templates, name);
            if (!slot)
                slot = &templates->items[templates->count++];
            *slot = (sf_template){ .file = file, .name = name };
        }
    }
    return templates;
}

sf_templates *sf_templates_load(sf_arena *arena, const sf_file *const *tables,
                                const sf_catalogues *catalogues, sf_error *error)
{
    sf_templates *templates = sf_arena_defer(arena, release, collect(arena, tables));
    if (!templates) {
        sf_no_memory(error);
        return NULL;
    }
    templates->tables = tables;
    templates->catalogues = catalogues;
    templates->languages = sf_catalogues_languages(catalogues);
    pthread_mutex_init(&templates->lock, NULL);
    for (size_t i = 0; i < templates->count; i++) {
        sf_node *nodes;
        sf_arena *trial = compile(templates, templates->items[i].file, &nodes, error);
        if (!trial)
            return NULL;
        sf_arena_free(trial);
    }
    return templates;
}
