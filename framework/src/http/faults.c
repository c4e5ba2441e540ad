/* The status, code and sentence of each fault. */
#include "http/response.h"

typedef struct wording {
    int status;
    const char *code;
    const char *sentence; /* takes the fault's text, or else its number and column */
} wording;

/* clang-format off */
static const wording wordings[] = {
    [SF_FAULT_HEADER_FLOOD] = { 431, NULL, SF_MSG("The request has too many header lines.") },
    [SF_FAULT_HEAD_TOO_LARGE] = { 431, NULL, SF_MSG("The request's address and headers are larger than the limit of %lld bytes.") },
    [SF_FAULT_BAD_HEADER] = { 400, "invalid_header", SF_MSG("The request has a malformed header line.") },
    [SF_FAULT_NO_HOST] = { 400, "invalid_header", SF_MSG("The request needs a Host header.") },
    [SF_FAULT_BAD_FRAMING] = { 400, "invalid_framing", SF_MSG("The request's Content-Length or Transfer-Encoding is invalid or repeated.") },

    [SF_FAULT_BODY_TOO_LARGE] = { 413, NULL, SF_MSG("The request body is larger than the limit of %zu bytes.") },
    [SF_FAULT_BODY_TIMED_OUT] = { 408, NULL, SF_MSG("The request body took too long to arrive.") },
    [SF_FAULT_BODY_INCOMPLETE] = { 400, "incomplete_body", SF_MSG("The request body is incomplete.") },
    [SF_FAULT_COMPRESSED] = { 415, NULL, SF_MSG("Send the body without compression.") },
    [SF_FAULT_MEDIA_TYPE] = { 415, NULL, SF_MSG("Send the body as application/json, application/x-www-form-urlencoded or multipart/form-data.") },
    [SF_FAULT_NOT_TEXT] = { 400, "invalid_text", SF_MSG("The request has a NUL character or text that is not UTF-8.") },
    [SF_FAULT_TOO_MANY_FIELDS] = { 400, "too_many_fields", SF_MSG("The request has more fields than the limit of %d.") },
    [SF_FAULT_REPEATED_FIELD] = { 400, "repeated_field", SF_MSG("The field \"%s\" was sent more than once.") },
    [SF_FAULT_BAD_MULTIPART] = { 400, "invalid_multipart", SF_MSG("The multipart body is malformed or does not match its boundary.") },
    [SF_FAULT_BAD_JSON] = { 400, "invalid_json", SF_MSG("The body is not valid JSON: see line %d, column %d.") },
    [SF_FAULT_JSON_TOO_DEEP] = { 400, "too_deep", SF_MSG("The JSON is nested more than %d levels deep.") },
    [SF_FAULT_JSON_REPEATS_NAME] = { 400, "repeated_field", SF_MSG("The JSON has the same name twice in one object.") },
    [SF_FAULT_JSON_OVERFLOW] = { 400, "invalid_json", SF_MSG("The JSON has a number that is too large.") },
    [SF_FAULT_JSON_NOT_OBJECT] = { 400, "invalid_json", SF_MSG("The JSON body must be an object.") },

    [SF_FAULT_UPLOAD_TOO_LARGE] = { 413, NULL, SF_MSG("The file is larger than the limit of %s.") },
    [SF_FAULT_OVER_QUOTA] = { 413, "over_quota", SF_MSG("The file is larger than the %s left of your storage.") },
    [SF_FAULT_FORM_TOO_LARGE] = { 413, NULL, SF_MSG("Apart from its files, the form is larger than the limit of %s.") },
    [SF_FAULT_TOO_MANY_FILES] = { 400, "too_many_files", SF_MSG("The request has more files than the limit of %lld.") },
    [SF_FAULT_PARTIAL_UPLOAD] = { 400, "partial_upload", SF_MSG("Send the whole file, without Content-Range.") },
    [SF_FAULT_DISK_FULL] = { 507, "disk_full", SF_MSG("The server has no room to store the file.") },
    [SF_FAULT_DISK_FAILED] = { 500, NULL, SF_MSG("Something went wrong on our side.") },

    [SF_FAULT_REQUIRED] = { 422, "required", SF_MSG("This field is required.") },
    [SF_FAULT_REQUIRED_BLANK] = { 422, "blank", SF_MSG("This field is required.") },
    [SF_FAULT_BLANK] = { 422, "blank", SF_MSG("This may not be blank.") },
    [SF_FAULT_NEEDS_LIST] = { 422, "wrong_type", SF_MSG("This must be a list.") },
    [SF_FAULT_NEEDS_OBJECT] = { 422, "wrong_type", SF_MSG("This must be a JSON object.") },
    [SF_FAULT_NEEDS_JSON] = { 422, "invalid_json", SF_MSG("This must be valid JSON.") },
    [SF_FAULT_NEEDS_TEXT] = { 422, "wrong_type", SF_MSG("This must be text.") },
    [SF_FAULT_NEEDS_EMAIL] = { 422, "invalid_email", SF_MSG("Enter a valid email address.") },
    [SF_FAULT_NEEDS_URL] = { 422, "invalid_url", SF_MSG("Enter a web address that starts with http:// or https://.") },
    [SF_FAULT_NEEDS_CHOICE] = { 422, "invalid_choice", SF_MSG("Choose one of: %s.") },
    [SF_FAULT_NEEDS_INTEGER] = { 422, "wrong_type", SF_MSG("Enter a whole number.") },
    [SF_FAULT_NEEDS_NUMBER] = { 422, "wrong_type", SF_MSG("Enter a number, with a point before any decimals.") },
    [SF_FAULT_NEEDS_BOOLEAN] = { 422, "wrong_type", SF_MSG("This must be true or false.") },
    [SF_FAULT_NEEDS_FILE] = { 422, "wrong_type", SF_MSG("Send a file, in a multipart form.") },
    [SF_FAULT_TOO_LOW] = { 422, "too_low", SF_MSG("This must be at least %lld.") },
    [SF_FAULT_TOO_HIGH] = { 422, "too_high", SF_MSG("This must be at most %lld.") },
    [SF_FAULT_BELOW_RANGE] = { 422, "too_low", SF_MSG("This must be at least %s.") },
    [SF_FAULT_ABOVE_RANGE] = { 422, "too_high", SF_MSG("This must be at most %s.") },
    [SF_FAULT_FILE_TOO_SMALL] = { 422, "too_small", SF_MSG("The file is smaller than the minimum of %s.") },
    [SF_FAULT_FILE_TOO_LARGE] = { 422, "too_large", SF_MSG("The file is larger than the limit of %s.") },

    /* format_of has these sentences, which depend on the number. */
    [SF_FAULT_TOO_SHORT] = { 422, "too_short", NULL },
    [SF_FAULT_TOO_LONG] = { 422, "too_long", NULL },
    [SF_FAULT_TOO_MANY_ITEMS] = { 422, "too_many", NULL },
};
/* clang-format on */

static const char *format_of(sf_request *req, sf_fault fault)
{
    if (fault.code == SF_FAULT_TOO_SHORT)
        return sf_translate_plural(req, "Use at least %lld character.",
                                   "Use at least %lld characters.", fault.number);
    if (fault.code == SF_FAULT_TOO_LONG)
        return sf_translate_plural(req, "Use at most %lld character.",
                                   "Use at most %lld characters.", fault.number);
    if (fault.code == SF_FAULT_TOO_MANY_ITEMS)
        return sf_translate_plural(req, "Give at most %lld item.", "Give at most %lld items.",
                                   fault.number);
    return sf_translate(req, wordings[fault.code].sentence);
}

const char *sf_translate_size(sf_request *req, int64_t bytes)
{
    static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
    bytes = bytes > 0 ? bytes : 0;
    if (bytes < 1024)
        return sf_arena_printf(req->arena,
                               sf_translate_plural(req, "%lld byte", "%lld bytes", bytes),
                               (long long)bytes);
    size_t unit = 0;
    for (; bytes >= 1 << 20 && unit < SF_COUNT(units) - 1; unit++)
        bytes /= 1024;
    int whole = (int)(bytes / 1024), tenths = (int)(bytes % 1024 * 10 / 1024);
    if (whole >= 100 || !tenths)
        return sf_arena_printf(req->arena, "%d %s", whole, units[unit]);
    /* Translators: a size such as "1.5 MiB". Put your language's decimal mark between the numbers.
     */
    return sf_arena_printf(req->arena, sf_translate(req, "%d.%d %s"), whole, tenths, units[unit]);
}

static bool tells_a_size(sf_fault fault)
{
    return fault.code == SF_FAULT_UPLOAD_TOO_LARGE || fault.code == SF_FAULT_OVER_QUOTA ||
           fault.code == SF_FAULT_FORM_TOO_LARGE || fault.code == SF_FAULT_FILE_TOO_SMALL ||
           fault.code == SF_FAULT_FILE_TOO_LARGE;
}

/* Apps' catalogues are keyed by these sentences, so each keeps its released conversion. */
static const char *sentence_of(sf_request *req, sf_fault fault)
{
    const char *english = wordings[fault.code].sentence;
    const char *format = format_of(req, fault);
    if (tells_a_size(fault))
        fault.text = sf_translate_size(req, fault.number);
    if (fault.text)
        return sf_arena_printf(req->arena, format, fault.text);
    if (english && strstr(english, "%d"))
        return sf_arena_printf(req->arena, format, (int)fault.number, (int)fault.column);
    if (english && strstr(english, "%zu"))
        return sf_arena_printf(req->arena, format, (size_t)fault.number);
    return sf_arena_printf(req->arena, format, (long long)fault.number);
}

sf_checked sf_request_check(sf_request *req, const sf_field *fields, json_t *values)
{
    sf_checked checked = { .values = sf_json_keep(req->arena, json_object()) };
    sf_buffer faults = { .arena = req->arena };
    const sf_sent sent = { .arena = req->arena, .values = values };
    sf_field_fault first = { .path = "",
                             .fault =
                                 sf_fields_check(fields, SF_BODY, &sent, checked.values, &faults) };
    if (faults.size)
        first = *(const sf_field_fault *)(const void *)faults.data;
    if (first.fault.code) {
        checked.field = first.path;
        checked.sentence = first.field && first.field->message
                               ? sf_translate(req, first.field->message)
                               : sentence_of(req, first.fault);
    }
    return checked;
}

sf_response *sf_fault_response(sf_request *req, sf_fault fault)
{
    sf_response *response =
        sf_response_error(req, wordings[fault.code].status, sentence_of(req, fault));
    response->code = wordings[fault.code].code;
    return response;
}

sf_response *sf_field_faults_response(sf_request *req, const sf_buffer *faults)
{
    const sf_field_fault *all = (const void *)faults->data;
    size_t count = faults->size / sizeof *all;
    sf_field_problem *problems = sf_arena_alloc(req->arena, count * sizeof *problems);
    for (size_t i = 0; problems && i < count; i++) {
        const sf_field *field = all[i].field;
        /* Nobody typed a page's path into a field: it names something that is not there. */
        if (req->route->page && field->in == SF_PATH)
            return sf_response_not_found(req);
        problems[i] = (sf_field_problem){
            .path = all[i].path,
            .name = field->name,
            .code = wordings[all[i].fault.code].code,
            .sentence =
                field->message ? sf_translate(req, field->message) : sentence_of(req, all[i].fault),
        };
    }
    return sf_response_invalid(req, problems, problems ? count : 0);
}
