#include "i18n/text.h"
#include "input/input.h"
#include "net/percent.h"

/* Takes over the reference to `value`. */
static sf_fault add(sf_sent *sent, sf_span name, json_t *value)
{
    sf_arena *arena = sent->arena;
    const char *key = sf_arena_copy(arena, name.data, name.size);
    if (!key || !sf_text_is_valid(name) || ++sent->count > SF_FORM_FIELD_CAP) {
        json_decref(value);
        return sent->count > SF_FORM_FIELD_CAP ? SF_FAULT_AT(TOO_MANY_FIELDS, SF_FORM_FIELD_CAP)
                                               : SF_FAULT(NOT_TEXT);
    }

    sent->form = true;
    if (!sent->values)
        sent->values = sf_json_keep(arena, json_object());
    if (!json_object_get(sent->values, key))
        sf_json_set(arena, sent->values, key, json_array());
    sf_json_append(arena, json_object_get(sent->values, key), value);
    return SF_FAULT(NONE);
}

sf_fault sf_form_add_text(sf_sent *sent, sf_span name, sf_span text)
{
    if (!text.data || !sf_text_is_valid(text))
        return SF_FAULT(NOT_TEXT);
    return add(sent, name, json_stringn_nocheck(text.data, text.size));
}

sf_fault sf_form_add_file(sf_sent *sent, sf_span name, sf_upload upload)
{
    json_t *value = sf_json_make(sent->arena, SF_JSON("filename", upload.filename, "type",
                                                      upload.type, "size", upload.size));
    sf_sent_file *file = sf_arena_alloc(sent->arena, sizeof *file);
    if (file && value) {
        *file = (sf_sent_file){ .next = sent->files, .value = value, .upload = upload };
        sent->files = file;
    }
    return add(sent, name, json_incref(value));
}

const sf_upload *sf_sent_upload(const sf_sent *sent, const json_t *value)
{
    for (const sf_sent_file *file = sent->files; file; file = file->next)
        if (file->value == value)
            return &file->upload;
    return NULL;
}

sf_fault sf_form_parse(sf_sent *sent, sf_span text)
{
    sf_fault fault = { 0 };
    while (text.size && !fault.code) {
        sf_span value = sf_span_cut(&text, '&');
        if (value.size == 0)
            continue;
        sf_span name = sf_percent_decode(sent->arena, sf_span_cut(&value, '='), true);
        value = sf_percent_decode(sent->arena, value.data ? value : sf_span_of(""), true);
        fault = sf_form_add_text(sent, name.data ? name : sf_span_of(""), value);
    }
    return fault;
}
