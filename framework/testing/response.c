#include "test.h"

#include "json/json.h"

const char *sf_test_header(const sf_test_response *response, const char *name)
{
    for (sf_span lines = sf_span_of(response->head); lines.data;) {
        sf_span line = sf_span_cut(&lines, '\n');
        if (sf_span_is(sf_span_cut(&line, ':'), name)) {
            line = sf_span_trim(line);
            return sf_test_need(sf_arena_copy(response->arena, line.data, line.size));
        }
    }
    return NULL;
}

const char *sf_test_json(const sf_test_response *response, const char *path)
{
    json_t *value = sf_json_find(response->json, path);
    if (!value || json_is_string(value))
        return json_string_value(value);
    sf_buffer text = { .arena = response->arena };
    sf_json_write(&text, value);
    return sf_buffer_text(&text);
}
