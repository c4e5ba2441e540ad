#include "i18n/text.h"
#include "input/input.h"

enum { BOUNDARY_CAP = 70 }; /* RFC 2046 */

static sf_span after(sf_span span, size_t count)
{
    return (sf_span){ span.data + count, span.size - count };
}

/* Takes a value off `rest`, with the semicolon after it. Quotes may hold semicolons. */
static sf_span take_value(sf_span *rest)
{
    *rest = sf_span_trim(*rest);
    if (!rest->size || *rest->data != '"')
        return sf_span_trim(sf_span_cut(rest, ';'));

    size_t end = 1;
    while (end < rest->size && (rest->data[end] != '"' || rest->data[end - 1] == '\\'))
        end++;
    sf_span value = { rest->data + 1, end - 1 };
    *rest = after(*rest, end);
    sf_span_cut(rest, ';');
    return value;
}

/* Finds `name` in `a=1; name="b"`. The data is NULL if it is not there. */
static sf_span parameter(sf_span parameters, const char *name)
{
    while (parameters.size) {
        bool wanted = sf_span_is(sf_span_trim(sf_span_cut(&parameters, '=')), name);
        sf_span value = take_value(&parameters);
        if (wanted)
            return value;
    }
    return (sf_span){ 0 };
}

static sf_span without_folders(sf_span filename)
{
    size_t start = filename.size;
    while (start && filename.data[start - 1] != '/' && filename.data[start - 1] != '\\')
        start--;
    return after(filename, start);
}

static sf_fault add_file(sf_sent *sent, sf_span name, sf_span filename, sf_span type,
                         sf_span content)
{
    if (filename.size + content.size == 0)
        return SF_FAULT(NONE); /* how a browser sends a file input that was left empty */
    if (!sf_text_is_valid(filename) || !sf_text_is_valid(type))
        return SF_FAULT(NOT_TEXT);

    filename = without_folders(filename);
    return sf_form_add_file(
        sent, name,
        (sf_upload){
            .filename = sf_arena_copy(sent->arena, filename.data, filename.size),
            .type = sf_arena_copy(sent->arena, type.data, type.size),
            .content = { content.data, content.size },
        });
}

static sf_fault add_part(sf_sent *sent, sf_span part)
{
    sf_span disposition = { 0 };
    sf_span type = sf_span_of("application/octet-stream");

    for (sf_span line; (line = sf_span_trim(sf_span_cut(&part, '\n'))).size;) {
        sf_span header = sf_span_trim(sf_span_cut(&line, ':'));
        if (sf_span_is(header, "Content-Disposition"))
            disposition = line;
        else if (sf_span_is(header, "Content-Type") && line.data)
            type = sf_span_trim(line);
    }
    bool is_field = sf_span_is(sf_span_trim(sf_span_cut(&disposition, ';')), "form-data");
    sf_span name = parameter(disposition, "name");
    sf_span filename = parameter(disposition, "filename");
    if (!is_field || !name.data || !part.data)
        return SF_FAULT(BAD_MULTIPART);
    return filename.data ? add_file(sent, name, filename, type, part)
                         : sf_form_add_text(sent, name, part);
}

/* Takes what comes before `delimiter` off `rest`. The data is NULL if there is no delimiter. */
static sf_span take_until(sf_span *rest, sf_span delimiter)
{
    const char *found =
        rest->data ? memmem(rest->data, rest->size, delimiter.data, delimiter.size) : NULL;
    if (!found)
        return (sf_span){ 0 };
    sf_span before = { rest->data, (size_t)(found - rest->data) };
    *rest = after(*rest, before.size + delimiter.size);
    return before;
}

sf_fault sf_multipart_parse(sf_sent *sent, sf_span parameters, sf_span body)
{
    sf_span boundary = parameter(parameters, "boundary");
    if (boundary.size == 0 || boundary.size > BOUNDARY_CAP)
        return SF_FAULT(BAD_MULTIPART);

    char text[BOUNDARY_CAP + 4] = { '\r', '\n', '-', '-' };
    memcpy(text + 4, boundary.data, boundary.size);
    sf_span delimiter = { text, boundary.size + 4 };
    if (!take_until(&body, after(delimiter, 2)).data)
        return SF_FAULT(BAD_MULTIPART);

    while (body.size < 2 || memcmp(body.data, "--", 2) != 0) {
        sf_span padding = sf_span_trim(sf_span_cut(&body, '\n'));
        sf_span part = take_until(&body, delimiter);
        sf_fault fault =
            padding.size || !part.data ? SF_FAULT(BAD_MULTIPART) : add_part(sent, part);
        if (fault.code)
            return fault;
    }
    return SF_FAULT(NONE);
}
