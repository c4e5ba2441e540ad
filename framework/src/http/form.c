#include "http/request.h"
#include "i18n/text.h"
#include "net/percent.h"
#include "json/json.h"

sf_response *sf_input_not_text(sf_request *req)
{
    return sf_reply_error(req, 400, "invalid_text",
                          SF_MSG("The request has a NUL character or text that is not UTF-8."));
}

sf_response *sf_input_too_many(sf_request *req, int cap)
{
    const char *format = sf_translate(req, "The request has more fields than the limit of %d.");
    return sf_reply_error(req, 400, "too_many_fields", sf_arena_printf(req->arena, format, cap));
}

/* Takes over the reference to `value`. */
static sf_response *add(sf_request *req, sf_sent *sent, sf_span name, json_t *value)
{
    const char *key = sf_arena_copy(req->arena, name.data, name.size);
    if (!key || !sf_text_is_valid(name) || ++sent->count > SF_FORM_FIELD_CAP) {
        json_decref(value);
        return sent->count > SF_FORM_FIELD_CAP ? sf_input_too_many(req, SF_FORM_FIELD_CAP)
                                               : sf_input_not_text(req);
    }

    sent->form = true;
    if (!sent->values)
        sent->values = sf_json_keep(req->arena, json_object());
    if (!json_object_get(sent->values, key))
        sf_json_set(req->arena, sent->values, key, json_array());
    sf_json_append(req->arena, json_object_get(sent->values, key), value);
    return NULL;
}

sf_response *sf_form_add_text(sf_request *req, sf_sent *sent, sf_span name, sf_span text)
{
    if (!text.data || !sf_text_is_valid(text))
        return sf_input_not_text(req);
    return add(req, sent, name, json_stringn_nocheck(text.data, text.size));
}

sf_response *sf_form_add_file(sf_request *req, sf_sent *sent, sf_span name, sf_upload upload)
{
    json_t *value =
        sf_json_keep(req->arena, json_pack("{s:s, s:s, s:I}", "filename", upload.filename, "type",
                                           upload.type, "size", (json_int_t)upload.content.size));
    sf_sent_file *file = sf_arena_alloc(req->arena, sizeof *file);
    if (file && value) {
        *file = (sf_sent_file){ .next = req->input.files, .value = value, .upload = upload };
        req->input.files = file;
    }
    return add(req, sent, name, json_incref(value));
}

sf_response *sf_form_parse(sf_request *req, sf_span text, sf_sent *sent)
{
    sf_response *refusal = NULL;
    while (text.size && !refusal) {
        sf_span value = sf_span_cut(&text, '&');
        if (value.size == 0)
            continue;
        sf_span name = sf_percent_decode(req->arena, sf_span_cut(&value, '='), true);
        value = sf_percent_decode(req->arena, value.data ? value : sf_span_of(""), true);
        refusal = sf_form_add_text(req, sent, name.data ? name : sf_span_of(""), value);
    }
    return refusal;
}
