/*
 * JSON for responses. json_dump keeps a hash table of addresses to find circles, which costs more
 * than all the rest of a small response; here the cap on depth ends one.
 */
#include "base/arena.h"
#include "http/json.h"

enum { DEPTH_CAP = 128 };

void sf_json_write_text(sf_buffer *out, sf_span text)
{
    static const char *const escapes['\\' + 1] = {
        ['\b'] = "\\b", ['\t'] = "\\t", ['\n'] = "\\n",  ['\f'] = "\\f",
        ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\",
    };
    size_t written = 0;
    sf_buffer_add_text(out, "\"");
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        sf_buffer_add(out, text.data + written, i - written);
        if (escapes[c])
            sf_buffer_add_text(out, escapes[c]);
        else
            sf_buffer_printf(out, "\\u%04X", c);
        written = i + 1;
    }
    sf_buffer_add(out, text.data + written, text.size - written);
    sf_buffer_add_text(out, "\"");
}

static int append(const char *text, size_t size, void *out)
{
    sf_buffer_add(out, text, size);
    return 0;
}

static bool write_value(sf_buffer *out, json_t *value, int depth);

static bool write_object(sf_buffer *out, json_t *object, int depth)
{
    const char *separator = "";
    sf_buffer_add_text(out, "{");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        sf_buffer_add_text(out, separator);
        sf_json_write_text(out,
                           (sf_span){ json_object_iter_key(at), json_object_iter_key_len(at) });
        sf_buffer_add_text(out, ":");
        if (!write_value(out, json_object_iter_value(at), depth))
            return false;
        separator = ",";
    }
    sf_buffer_add_text(out, "}");
    return true;
}

static bool write_array(sf_buffer *out, json_t *array, int depth)
{
    sf_buffer_add_text(out, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        sf_buffer_add_text(out, i ? "," : "");
        if (!write_value(out, json_array_get(array, i), depth))
            return false;
    }
    sf_buffer_add_text(out, "]");
    return true;
}

static bool write_value(sf_buffer *out, json_t *value, int depth)
{
    if (json_is_object(value))
        return depth < DEPTH_CAP && write_object(out, value, depth + 1);
    if (json_is_array(value))
        return depth < DEPTH_CAP && write_array(out, value, depth + 1);
    if (json_is_string(value))
        sf_json_write_text(out, (sf_span){ json_string_value(value), json_string_length(value) });
    else if (json_is_boolean(value))
        sf_buffer_add_text(out, json_is_true(value) ? "true" : "false");
    else if (json_is_integer(value) && json_integer_value(value) >= 0)
        sf_buffer_add_number(out, (uint64_t)json_integer_value(value));
    else if (json_dump_callback(value, append, out, JSON_ENCODE_ANY) != 0)
        sf_arena_fail(out->arena);
    return true;
}

bool sf_json_write(sf_buffer *out, json_t *value)
{
    sf_buffer_reserve(out, 128);
    return write_value(out, value, 0);
}
