#include "dispatch/describe.h"

#include "base/arena.h"
#include "dispatch/origin.h"
#include "http/upload.h"

#include <ctype.h>

extern const sf_file sf_openapi_files[]; /* the components that every document shares */

/* The functions here return new references. */

/* `reply` is for what the app sends, to which the default `min` does not apply. */
static json_t *object_schema(sf_arena *arena, const sf_field *fields, bool reply);

static void set_range(sf_arena *arena, json_t *schema, const sf_field *field)
{
    sf_bound ends[2];
    sf_field_range(field, &ends[0], &ends[1]);
    for (size_t i = 0; i < 2; i++)
        if (ends[i].text.size)
            sf_json_set(arena, schema, i ? "maximum" : "minimum",
                        field->type == SF_INTEGER ? json_integer(ends[i].whole)
                                                  : json_real(ends[i].real));
}

static void set_bounds(sf_arena *arena, json_t *schema, const sf_field *field, const char *low,
                       const char *high, bool reply)
{
    if (field->min != 0 || (!reply && (field->type == SF_INTEGER || field->type == SF_NUMBER)))
        sf_json_set(arena, schema, low, json_integer(sf_whole_bound(field->min)));
    if (field->max != 0)
        sf_json_set(arena, schema, high, json_integer(sf_whole_bound(field->max)));
}

/* The fallback as the handler gets it, since "on" is true and "UP" may be the choice "up". */
static void set_default(sf_arena *arena, json_t *schema, const sf_field *field)
{
    json_t *typed = sf_json_keep(arena, json_string(field->fallback));
    json_t *value =
        sf_value_check(&(sf_sent){ .arena = arena }, field, typed, true, &(sf_fault){ 0 });
    if (value)
        sf_json_set(arena, schema, "default", value);
}

static json_t *value_schema(sf_arena *arena, const sf_field *field, bool reply)
{
    static const char *const types[][2] = {
        [SF_TEXT] = { "string" },
        [SF_PASSWORD] = { "string", "password" },
        [SF_EMAIL] = { "string", "email" },
        [SF_URL] = { "string", "uri" },
        [SF_INTEGER] = { "integer", "int64" },
        [SF_NUMBER] = { "number" },
        [SF_BOOLEAN] = { "boolean" },
        [SF_UPLOAD] = { "string", "binary" },
        [SF_ANY_JSON] = { NULL },
    };
    if (field->type == SF_OBJECT)
        return object_schema(arena, field->fields, reply);

    json_t *schema =
        json_pack("{s:O*, s:O*}", "type", sf_json_optional(arena, types[field->type][0]), "format",
                  sf_json_optional(arena, types[field->type][1]));
    bool text = sf_span_is(sf_span_of(types[field->type][0]), "string");
    if (field->range)
        set_range(arena, schema, field);
    else if (field->type != SF_BOOLEAN)
        set_bounds(arena, schema, field, text ? "minLength" : "minimum",
                   text ? "maxLength" : "maximum", reply);
    if (field->notBlank && text && field->min == 0)
        sf_json_set(arena, schema, "minLength", json_integer(1));
    if (field->notBlank && field->type == SF_TEXT)
        sf_json_set(arena, schema, "pattern", json_string("\\S"));
    if (field->choices)
        sf_json_set(arena, schema, "enum",
                    json_incref(sf_json_make(arena, SF_DATA(field->choices))));
    if (field->fallback)
        set_default(arena, schema, field);
    return schema;
}

static json_t *field_schema(sf_arena *arena, const sf_field *field, bool reply)
{
    json_t *schema = value_schema(arena, field, reply);
    if (field->many)
        schema = json_pack("{s:s, s:o}", "type", "array", "items", schema);
    if (field->maxItems)
        sf_json_set(arena, schema, "maxItems", json_integer((json_int_t)field->maxItems));

    json_t *type = json_object_get(schema, "type"), *choices = json_object_get(schema, "enum");
    if (field->nullable && type)
        sf_json_set(arena, schema, "type", json_pack("[O, s]", type, "null"));
    if (field->nullable && choices)
        sf_json_append(arena, choices, json_null());
    return schema;
}

static json_t *object_schema(sf_arena *arena, const sf_field *fields, bool reply)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const sf_field *field = fields; field->name; field++) {
        if (field->in != SF_BODY)
            continue;
        sf_json_set(arena, properties, field->name, field_schema(arena, field, reply));
        if (field->required)
            sf_json_append(arena, required, json_string(field->name));
    }
    return json_pack("{s:s, s:o, s:o}", "type", "object", "properties", properties, "required",
                     required);
}

static void set_body(sf_arena *arena, json_t *operation, const sf_field *fields)
{
    bool any = false, required = false, upload = false, nested = false;
    for (const sf_field *field = fields; field && field->name; field++) {
        any |= field->in == SF_BODY;
        required |= field->in == SF_BODY && field->required;
        upload |= field->type == SF_UPLOAD;
        nested |= field->type == SF_OBJECT;
    }
    if (!any)
        return;

    json_t *media =
        sf_json_keep(arena, json_pack("{s:o}", "schema", object_schema(arena, fields, false)));
    sf_json_set(arena, operation, "requestBody",
                json_pack("{s:b, s:{s:O*, s:O*, s:O*}}", "required", required, "content",
                          "application/json", upload ? NULL : media,
                          "application/x-www-form-urlencoded", upload || nested ? NULL : media,
                          "multipart/form-data", nested && !upload ? NULL : media));
}

static void set_raw_body(sf_arena *arena, json_t *operation)
{
    sf_json_set(arena, operation, "requestBody",
                json_pack("{s:{s:{}}}", "content", "application/octet-stream"));
}

static json_t *parameter(sf_arena *arena, const sf_field *field, const char *name)
{
    bool in_path = field->in == SF_PATH;
    return json_pack("{s:s, s:s, s:b, s:o}", "name", name, "in", in_path ? "path" : "query",
                     "required", in_path || field->required, "schema",
                     field_schema(arena, field, false));
}

/* The path's parameters take their names from `spelling`. */
static json_t *parameters(sf_arena *arena, const sf_entry *entry, const sf_entry *spelling)
{
    json_t *list = json_array();
    for (size_t i = 0; i < entry->parameter_count; i++) {
        const sf_field plain = { .name = entry->parameters[i], .in = SF_PATH };
        const sf_field *field = sf_field_named(entry->route->fields, plain.name);
        sf_json_append(arena, list,
                       parameter(arena, field ? field : &plain, spelling->parameters[i]));
    }
    for (const sf_field *field = entry->route->fields; field && field->name; field++)
        if (field->in == SF_QUERY)
            sf_json_append(arena, list, parameter(arena, field, field->name));
    return list;
}

static json_t *reference_if(bool wanted, const char *name)
{
    return wanted ? json_pack("{s:s+}", "$ref", "#/components/responses/", name) : NULL;
}

static json_t *success(sf_arena *arena, const sf_field *fields)
{
    json_t *content = fields ? json_pack("{s:{s:o}}", "application/json", "schema",
                                         object_schema(arena, fields, true))
                             : NULL;
    return json_pack("{s:s, s:o*}", "description", "Success.", "content", content);
}

static json_t *responses(sf_arena *arena, const sf_entry *entry, bool limited)
{
    const sf_route *route = entry->route;
    return json_pack(
        "{s:o, s:o*, s:o*, s:o*, s:o*, s:o*}", "2XX", success(arena, route->replyFields), "401",
        reference_if(entry->needs_user || route->authHeader, "Unauthorized"), "403",
        reference_if(route->requireFeatures || route->authorize.check ||
                         (!sf_method_is_safe(route->method) && !route->anyOrigin),
                     "Forbidden"),
        "422", reference_if(route->fields, "Invalid"), "429",
        reference_if(limited, "TooManyRequests"), "default", reference_if(true, "Error"));
}

static bool is_bearer(const char *header)
{
    return sf_span_is(sf_span_of(header), "Authorization");
}

static json_t *header_scheme(const char *header)
{
    return is_bearer(header)
               ? json_pack("{s:s, s:s}", "type", "http", "scheme", "bearer")
               : json_pack("{s:s, s:s, s:s}", "type", "apiKey", "in", "header", "name", header);
}

/* A route's own bearer token is no user's, so it has a scheme apart. */
static const char *own_scheme_name(const sf_route *route)
{
    return is_bearer(route->authHeader) ? "token" : route->authHeader;
}

/* An object with a member for each header or cookie that an authenticator reads. */
static json_t *schemes(sf_arena *arena, const sf_site *site)
{
    json_t *all = json_object();
    for (const sf_module **module = site->modules; *module; module++) {
        const char *header = (*module)->signIn.header, *cookie = (*module)->signIn.cookie;
        if (header)
            sf_json_set(arena, all, is_bearer(header) ? "bearer" : header, header_scheme(header));
        if (cookie)
            sf_json_set(arena, all, cookie,
                        json_pack("{s:s, s:s, s:s+}", "type", "apiKey", "in", "cookie", "name",
                                  site->cookie_prefix, cookie));
    }
    return all;
}

static json_t *security(sf_arena *arena, const sf_site *site, const sf_entry *entry)
{
    json_t *any_of = json_array();
    json_t *all = entry->needs_user ? sf_json_keep(arena, schemes(arena, site)) : NULL;
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        sf_json_append(arena, any_of, json_pack("{s:[]}", json_object_iter_key(at)));
    if (!entry->route->authHeader)
        return any_of;

    if (!json_array_size(any_of))
        sf_json_append(arena, any_of, json_object());
    for (size_t i = 0; i < json_array_size(any_of); i++)
        sf_json_set(arena, json_array_get(any_of, i), own_scheme_name(entry->route), json_array());
    return any_of;
}

static json_t *operation(sf_arena *arena, const sf_site *site, const sf_entry *entry,
                         const sf_entry *spelling)
{
    const sf_route *route = entry->route;
    const char *limits = sf_describe_limits(arena, site, entry);
    const char *description =
        sf_arena_printf(arena, "Access: %s. Limits: %s.", sf_describe_auth(arena, entry),
                        *limits ? limits : "none");
    json_t *result = json_pack(
        "{s:O*, s:s, s:o, s:o, s:o}", "summary", sf_json_optional(arena, route->summary),
        "description", description, "security", security(arena, site, entry), "parameters",
        parameters(arena, entry, spelling), "responses", responses(arena, entry, *limits));
    if (sf_upload_is_raw(route))
        set_raw_body(arena, result);
    else
        set_body(arena, result, route->fields);
    return result;
}

/* "/notes/:id" becomes "/notes/{id}", or without the names "/notes/{}". */
static const char *template_of(sf_arena *arena, const char *path, bool names)
{
    sf_buffer text = { .arena = arena };
    for (sf_span rest = sf_span_of(path + 1); rest.data;) {
        sf_span segment = sf_span_cut(&rest, '/');
        if (*segment.data == ':' || *segment.data == '*')
            sf_buffer_printf(&text, "/{%.*s}", names ? (int)segment.size - 1 : 0, segment.data + 1);
        else
            sf_buffer_printf(&text, "/%.*s", (int)segment.size, segment.data);
    }
    return sf_buffer_text(&text);
}

/*
 * OpenAPI takes paths that differ only in their parameters' names for one, so all are spelled as
 * the first. `firsts` remembers the index of each.
 */
static const sf_entry *spelling_of(sf_arena *arena, json_t *firsts, const sf_table *table,
                                   const sf_entry *entry)
{
    const char *shape = template_of(arena, entry->route->path, false);
    const json_t *first = json_object_get(firsts, shape);
    if (first && !sf_arena_failed(arena))
        return &table->entries[json_integer_value(first)];
    sf_json_set(arena, firsts, shape, json_integer((json_int_t)entry->index));
    return entry;
}

static void add_operation(sf_arena *arena, json_t *paths, const sf_site *site,
                          const sf_entry *entry, const sf_entry *spelling)
{
    const char *path = template_of(arena, spelling->route->path, true);
    char method[sizeof "OPTIONS"] = { 0 };
    for (size_t i = 0; entry->route->method[i]; i++)
        method[i] = (char)tolower(entry->route->method[i]);

    if (!json_object_get(paths, path))
        sf_json_set(arena, paths, path, json_object());
    /* A parameter of OpenAPI's is one segment, which `:name` takes before `*name` can. */
    json_t *operations = json_object_get(paths, path);
    if (!json_object_get(operations, method) || !strstr(entry->route->path, "/*"))
        sf_json_set(arena, operations, method, operation(arena, site, entry, spelling));
}

json_t *sf_describe_openapi(sf_arena *arena, const sf_site *site, const sf_table *table)
{
    json_t *paths = json_object();
    json_t *firsts = sf_json_keep(arena, json_object());
    json_t *all_schemes = schemes(arena, site);
    for (const sf_entry *entry = table->entries; entry < table->entries + table->count; entry++) {
        const sf_route *route = entry->route;
        if (route->page)
            continue;
        add_operation(arena, paths, site, entry, spelling_of(arena, firsts, table, entry));
        if (route->authHeader)
            sf_json_set(arena, all_schemes, own_scheme_name(route),
                        header_scheme(route->authHeader));
    }

    json_t *components = sf_json_parse(arena, sf_openapi_files->data, sf_openapi_files->size, NULL);
    sf_json_set(arena, components, "securitySchemes", all_schemes);
    if (site->options.onError)
        sf_json_set(arena, json_object_get(components, "schemas"), "Error",
                    json_pack("{s:s}", "description", "An error, in the app's own shape."));
    return sf_json_keep(arena, json_pack("{s:s, s:{s:s, s:s}, s:[{s:s}], s:o, s:O}", "openapi",
                                         "3.1.0", "info", "title", site->options.name, "version",
                                         site->options.version, "servers", "url",
                                         (const char *)site->base_url, "paths", paths, "components",
                                         components));
}
