/*
 * Bytes in, values or a fault out. Nothing here knows a request or a response. When memory runs
 * out the arena is marked, and any fault that follows means nothing.
 */
#ifndef SF_INPUT_INPUT_H
#define SF_INPUT_INPUT_H

#include "input/fault.h"
#include "json/json.h"

#include <sf/request.h>
#include <sf/route.h>

enum { SF_FORM_FIELD_CAP = 1000, SF_LIST_FAULT_CAP = 100 };

typedef struct sf_sent_file {
    struct sf_sent_file *next;
    const json_t *value; /* stands for the file among the fields */
    sf_upload upload;
} sf_sent_file;

/* One source's values by name. In a form each is an array of what was sent under that name. */
typedef struct sf_sent {
    sf_arena *arena;
    json_t *values;
    bool form;
    size_t count;
    sf_sent_file *files;
} sf_sent;

/* Parses a body by its Content-Type, which may be NULL. */
sf_fault sf_body_parse(sf_sent *sent, const char *content_type, sf_span body);

/* Parses a query or a URL-encoded body. */
sf_fault sf_form_parse(sf_sent *sent, sf_span text);

/* `parameters` are those of the media type. */
sf_fault sf_multipart_parse(sf_sent *sent, sf_span parameters, sf_span body);

/* Adds decoded text to a form. */
sf_fault sf_form_add_text(sf_sent *sent, sf_span name, sf_span text);

/* Adds a file to a form. */
sf_fault sf_form_add_file(sf_sent *sent, sf_span name, sf_upload upload);

/* The file that a value stands for, or NULL. */
const sf_upload *sf_sent_upload(const sf_sent *sent, const json_t *value);

typedef struct sf_field_fault {
    const sf_field *field;
    const char *path; /* such as "address.city" */
    sf_fault fault;
} sf_field_fault;

/*
 * Checks what was sent against the `fields` of `source`. It sets those that pass in `clean`, and
 * appends an sf_field_fault to `faults` for each of the rest. Returns a fault that spoils them all.
 */
sf_fault sf_fields_check(const sf_field *fields, sf_field_source source, const sf_sent *sent,
                         json_t *clean, sf_buffer *faults);

/* Returns a new reference to the value in its clean form, or NULL and the `fault`. */
json_t *sf_value_check(const sf_sent *sent, const sf_field *field, json_t *value, bool form,
                       sf_fault *fault);

/* A field's `min` or `max`. Where a long double is only a double, INT64_MAX rounds up. */
static inline int64_t sf_whole_bound(long double bound)
{
    return bound >= 0x1p63L ? INT64_MAX : bound > -0x1p63L ? (int64_t)bound : INT64_MIN;
}

/* One end of a field's range. */
typedef struct sf_bound {
    sf_span text;  /* empty if this end is open */
    int64_t whole; /* for SF_INTEGER */
    double real;   /* for SF_NUMBER */
} sf_bound;

/* Reads `field->range`. False unless it is a range of the field's type that holds some number. */
bool sf_field_range(const sf_field *field, sf_bound *low, sf_bound *high);

/* The one of `fields` that `name`, perhaps a dotted path, starts with; or NULL. */
const sf_field *sf_field_named(const sf_field *fields, const char *name);

#endif
