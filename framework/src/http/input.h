/* What a request sent: its path parameters, query and body, and the fields declared in them. */
#ifndef SF_HTTP_INPUT_H
#define SF_HTTP_INPUT_H

#include "json/json.h"

#include <sf/request.h>
#include <sf/route.h>

enum {
    SF_BODY_CAP = 1 << 20, /* bytes, unless the route says otherwise */
    SF_FORM_FIELD_CAP = 1000,
    SF_PARAMETER_CAP = 8
};

typedef struct sf_parameter {
    const char *name;
    sf_span value; /* not decoded */
} sf_parameter;

typedef struct sf_sent_file {
    struct sf_sent_file *next;
    const json_t *value; /* stands for the file among the fields */
    sf_upload upload;
} sf_sent_file;

/* One source's values by name. In a form each is an array of what was sent under that name. */
typedef struct sf_sent {
    json_t *values;
    bool form;
    size_t count;
} sf_sent;

typedef struct sf_input {
    sf_parameter parameters[SF_PARAMETER_CAP];
    size_t parameter_count;

    bool body_read;
    sf_span body;
    sf_sent_file *files;

    bool checked[3]; /* by sf_field_source, as the next two are */
    sf_sent sent[3];
    json_t *clean[3];

    json_t *field_errors;
    sf_response *refusal; /* for input that cannot be read at all */
} sf_input;

/* The functions that return a response give the refusal, or NULL if all is well. */

/* Parses the body by its media type. */
sf_response *sf_body_parse(sf_request *req, sf_span body, sf_sent *sent);

/* Parses a query or a URL-encoded body. */
sf_response *sf_form_parse(sf_request *req, sf_span text, sf_sent *sent);

sf_response *sf_multipart_parse(sf_request *req, sf_span body, sf_span parameters, sf_sent *sent);

/* Adds decoded text to a form. */
sf_response *sf_form_add_text(sf_request *req, sf_sent *sent, sf_span name, sf_span text);

/* Adds a file to a form. */
sf_response *sf_form_add_file(sf_request *req, sf_sent *sent, sf_span name, sf_upload upload);

/* The 400s that several parsers give. */
sf_response *sf_input_not_text(sf_request *req);
sf_response *sf_input_too_many(sf_request *req, int cap);

/* Checks what was sent against the fields declared for `source`, and sets what passes in `clean`.
 */
sf_response *sf_fields_check(sf_request *req, sf_field_source source, const sf_sent *sent,
                             json_t *clean);

/* Returns a new reference to the value in its clean form, or NULL and the translated `fault`. */
json_t *sf_value_check(sf_request *req, const sf_field *field, json_t *value, bool form,
                       const char **fault);

/* The declared field that `name`, perhaps a dotted path, starts with; or NULL. */
const sf_field *sf_field_named(const sf_route *route, const char *name);

/* The file that a value stands for, or NULL. */
const sf_upload *sf_input_upload(const sf_input *input, const json_t *value);

/* What was typed into the form, passwords left out, for drawing it again. */
json_t *sf_input_echo(sf_request *req);

#endif
