#include "fuzz.h"

#include "app/app.h"

/* A value is never written as markup unless the template asks for that. */
static void fuzz(sf_arena *arena, sf_span input)
{
    const sf_file files[] = {
        { .path = "templates/a", .data = input.data, .size = input.size },
        { .path = "templates/b", .data = "{{x}}\n{{#l}}{{.}}{{/l}}", .size = 23 },
        { 0 },
    };
    const sf_catalogues *catalogues = app_with(&(sf_module){ 0 })->site.catalogues;
    sf_error error;
    const sf_templates *templates =
        sf_templates_load(arena, (const sf_file *[]){ files, NULL }, catalogues, &error);
    if (!templates)
        return;
    json_t *data = json_pack("{s:s, s:[s], s:{s:i, s:f, s:b}}", "x", "<", "l", "<", "o", "i", 1,
                             "f", 0.5, "b", false);
    sf_buffer out = { .arena = arena };
    sf_templates_render(templates, &out, "a", "de", data, NULL, &error);
    json_decref(data);
    bool may_be_raw = strpbrk(input.data, "<&") || strstr(input.data, "}}}");
    REQUIRE(may_be_raw || !strchr(sf_buffer_text(&out), '<'));
}
