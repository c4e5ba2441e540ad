/*
 * JSON for responses. json_dump keeps a hash table of addresses to find circles, which costs more
 * than all the rest of a small response; here the cap on depth ends one. It also prints 19.99 as
 * 19.989999999999998 up to Jansson 2.14, and from 2.14.1 its doubles are not thread-safe.
 */
#include "base/arena.h"
#include "base/scope.h"
#include "i18n/text.h"
#include "json/json.h"

#include <float.h>
#include <math.h>

enum { DEPTH_CAP = 128 };

static void write_escape(sf_buffer *out, unsigned char c)
{
    static const char *const escapes['\\' + 1] = {
        ['\b'] = "\\b", ['\t'] = "\\t", ['\n'] = "\\n",  ['\f'] = "\\f",
        ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\",
    };
    if (escapes[c])
        sf_buffer_add_text(out, escapes[c]);
    else
        sf_buffer_printf(out, "\\u%04X", c);
}

void sf_json_write_text(sf_buffer *out, sf_span text)
{
    sf_buffer_add_text(out, "\"");
    for (;;) {
        size_t plain = sf_span_count_in(text, (sf_byte_set){ ' ', 0xff, { '"', '\\' } });
        sf_buffer_append(out, text.data, plain);
        if (plain == text.size)
            break;
        write_escape(out, (unsigned char)text.data[plain]);
        text = (sf_span){ text.data + plain + 1, text.size - plain - 1 };
    }
    sf_buffer_add_text(out, "\"");
}

void sf_json_write_integer(sf_buffer *out, int64_t number)
{
    if (number < 0)
        sf_buffer_add_text(out, "-");
    sf_buffer_add_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* A whole number keeps its ".0", so that a reader which tells the two types apart still can. */
static void write_real(sf_buffer *out, double number)
{
    size_t start = out->size;
    sf_buffer_add_real(out, number, DBL_DECIMAL_DIG);
    if (!strpbrk(sf_buffer_text(out) + start, ".e"))
        sf_buffer_add_text(out, ".0");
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
    else if (json_is_integer(value))
        sf_json_write_integer(out, json_integer_value(value));
    else if (json_is_real(value))
        write_real(out, json_real_value(value));
    else if (value)
        sf_buffer_add_text(out, "null");
    else
        sf_arena_fail(out->arena);
    return true;
}

bool sf_json_write(sf_buffer *out, json_t *value)
{
    sf_buffer_reserve(out, 128);
    return write_value(out, value, 0);
}

int sf_data_checked_kind(sf_arena *arena, sf_data data)
{
    if (data.kind != SF_DATA_WRONG_ && (data.kind != SF_DATA_REAL_ || isfinite(data.real)))
        return data.kind;
    sf_mistake(arena, "SF_JSON was given a void pointer, or a number that JSON cannot hold");
    return SF_DATA_NULL_;
}

const char *sf_data_checked_text(sf_arena *arena, const char *text)
{
    if (text && sf_text_is_valid(sf_span_of(text)))
        return text;
    sf_mistake(arena, "SF_JSON was given a NULL name, or text that is not UTF-8");
    return "";
}

static void write_checked_text(sf_buffer *out, const char *text)
{
    sf_json_write_text(out, sf_span_of(sf_data_checked_text(out->arena, text)));
}

static void write_texts(sf_buffer *out, const char *const *texts)
{
    sf_buffer_add_text(out, "[");
    for (size_t i = 0; texts[i]; i++) {
        sf_buffer_add_text(out, i ? "," : "");
        write_checked_text(out, texts[i]);
    }
    sf_buffer_add_text(out, "]");
}

static void write_pairs(sf_buffer *out, const sf_data *pairs, int64_t count)
{
    sf_buffer_add_text(out, "{");
    for (int64_t i = 0; i < count; i++) {
        sf_buffer_add_text(out, i ? "," : "");
        write_checked_text(out, pairs[2 * i].pointer);
        sf_buffer_add_text(out, ":");
        sf_json_write_data(out, pairs[2 * i + 1]);
    }
    sf_buffer_add_text(out, "}");
}

void sf_json_write_data(sf_buffer *out, sf_data data)
{
    int kind = sf_data_checked_kind(out->arena, data);
    if (kind == SF_DATA_BOOL_)
        sf_buffer_add_text(out, data.integer ? "true" : "false");
    else if (kind == SF_DATA_INT_)
        sf_json_write_integer(out, data.integer);
    else if (kind == SF_DATA_REAL_)
        write_real(out, data.real);
    else if (kind == SF_DATA_TEXT_)
        write_checked_text(out, data.pointer);
    else if (kind == SF_DATA_TEXTS_)
        write_texts(out, data.pointer);
    else if (kind == SF_DATA_OBJECT_)
        write_pairs(out, data.pointer, data.integer);
    else if (kind == SF_DATA_DEFERRED_)
        ((const sf_deferred_data *)data.pointer)->write(data.pointer, out);
    else if (kind != SF_DATA_JSON_)
        sf_buffer_add_text(out, "null");
    else if (!sf_json_write(out, (json_t *)data.pointer))
        sf_mistake(out->arena, "a JSON value nests too deeply, or contains itself");
}
