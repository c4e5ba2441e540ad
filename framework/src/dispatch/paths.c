#include "dispatch/paths.h"

#include "base/arena.h"
#include "base/status.h"

enum { GET, HEAD };
static const char *const methods[SF_METHOD_COUNT] = { "GET",   "HEAD",   "POST",   "PUT",
                                                      "PATCH", "DELETE", "OPTIONS" };

static size_t method_index(const char *method)
{
    size_t index = 0;
    while (index < SF_METHOD_COUNT && strcmp(methods[index], method) != 0)
        index++;
    return index;
}

/* The link to the literal child with this segment, or else the empty link at which it belongs. */
static sf_paths *const *literal(const sf_paths *node, sf_span segment)
{
    uint32_t turns = 0;
    for (size_t i = 0; i < segment.size; i++)
        turns = (turns ^ (unsigned char)segment.data[i]) * 0x9e3779b1;
    sf_paths *const *link = &node->literals;
    for (; *link && !sf_span_equal((*link)->segment, segment); turns <<= 1)
        link = &(*link)->siblings[turns >> 31];
    return link;
}

static sf_status check_spelling(const char *path, sf_error *error)
{
    if (*path != '/')
        return sf_fail(error, SF_INVALID, "a path starts with \"/\"");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        if (*c <= ' ' || *c >= 0x7f || strchr("?#{}\"\\", *c))
            return sf_fail(
                error, SF_INVALID,
                "write the path as a client sends it: percent-encoded, with no query, and with parameters as :name");
    return SF_OK;
}

static sf_status add_parameter(sf_entry *entry, sf_arena *arena, sf_span segment, sf_error *error)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const char *name = sf_arena_copy(arena, segment.data + 1, segment.size - 1);
    if (!name)
        return sf_no_memory(error);
    if (!*name || name[strspn(name, word)])
        return sf_fail(error, SF_INVALID,
                       "a parameter's name is a whole segment of letters, digits, \"_\" and \"-\"");
    if (sf_names_find(entry->parameters, entry->parameter_count, name))
        return sf_fail(error, SF_INVALID, "the parameter \"%s\" appears twice", name);
    if (entry->parameter_count == SF_PARAMETER_CAP)
        return sf_fail(error, SF_INVALID, "a path may have up to %d parameters", SF_PARAMETER_CAP);
    entry->parameters[entry->parameter_count++] = name;
    return SF_OK;
}

/* The child for a segment of a pattern, made if need be. NULL when memory has run out. */
static sf_paths *child_for(sf_paths *node, sf_arena *arena, sf_span segment)
{
    sf_paths **link = *segment.data == ':'   ? &node->parameter
                      : *segment.data == '*' ? &node->wildcard
                                             : (sf_paths **)literal(node, segment);
    if (!*link && (*link = sf_arena_alloc(arena, sizeof **link)))
        (*link)->segment = segment;
    return *link;
}

sf_status sf_paths_add(sf_paths *paths, sf_arena *arena, sf_entry *entry, sf_error *error)
{
    size_t method = method_index(entry->route->method);
    if (method == SF_METHOD_COUNT)
        return sf_fail(error, SF_INVALID,
                       "the method must be GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS");
    SF_TRY(check_spelling(entry->route->path, error));

    for (sf_span rest = sf_span_of(entry->route->path + 1); rest.data;) {
        sf_span segment = sf_span_cut(&rest, '/');
        if (*segment.data == '*' && rest.data)
            return sf_fail(error, SF_INVALID, "only the last segment may be a *name");
        if (*segment.data == ':' || *segment.data == '*')
            SF_TRY(add_parameter(entry, arena, segment, error));
        paths = child_for(paths, arena, segment);
        if (!paths)
            return sf_no_memory(error);
    }

    const sf_entry *other = paths->entries[method];
    if (other)
        return sf_fail(error, SF_INVALID, "this is a duplicate of the route at %s:%d",
                       other->route->file, other->route->line);
    paths->entries[method] = entry;
    return SF_OK;
}

bool sf_paths_alike(const char *a, const char *b)
{
    sf_span first = sf_span_of(a), second = sf_span_of(b);
    while (first.data && second.data) {
        sf_span one = sf_span_cut(&first, '/'), other = sf_span_cut(&second, '/');
        bool named = *one.data == ':' || *one.data == '*';
        if (named ? *one.data != *other.data : !sf_span_equal(one, other))
            return false;
    }
    return !first.data && !second.data;
}

static const sf_entry *entry_at(const sf_paths *node, size_t method)
{
    return !node->entries[method] && method == HEAD ? node->entries[GET] : node->entries[method];
}

/* It recurses no deeper than the app's longest pattern, whatever the client sends. */
static const sf_entry *descend(const sf_paths *node, size_t method, sf_span path,
                               sf_parameter *found)
{
    if (!path.data)
        return entry_at(node, method);

    sf_span rest = path;
    sf_span segment = sf_span_cut(&rest, '/');
    const sf_paths *child = *literal(node, segment);
    const sf_entry *entry = child ? descend(child, method, rest, found) : NULL;
    if (!entry && node->parameter && segment.size) {
        found->value = segment;
        entry = descend(node->parameter, method, rest, found + 1);
    }
    if (!entry && node->wildcard) {
        found->value = path;
        entry = entry_at(node->wildcard, method);
    }
    return entry;
}

const sf_entry *sf_paths_match(const sf_paths *paths, const char *method, const char *path,
                               sf_parameters *parameters)
{
    size_t index = method_index(method);
    if (index == SF_METHOD_COUNT || *path != '/')
        return NULL;

    const sf_entry *entry = descend(paths, index, sf_span_of(path + 1), parameters->items);
    parameters->count = entry ? entry->parameter_count : 0;
    for (size_t i = 0; i < parameters->count; i++)
        parameters->items[i].name = entry->parameters[i];
    return entry;
}

const char *sf_paths_allowed(const sf_paths *paths, sf_arena *arena, const char *path)
{
    sf_buffer list = { .arena = arena };
    sf_parameters unused;
    for (size_t i = 0; i < SF_METHOD_COUNT; i++)
        if (sf_paths_match(paths, methods[i], path, &unused))
            sf_buffer_printf(&list, "%s%s", list.size ? ", " : "", methods[i]);
    return sf_buffer_text(&list);
}
