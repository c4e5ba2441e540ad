/* A response from the inside. */
#ifndef SF_HTTP_RESPONSE_H
#define SF_HTTP_RESPONSE_H

#include "http/exchange.h"

#include <sf/reply.h>

struct sf_response {
    int status;
    sf_buffer headers; /* whole lines */
    const char *type;  /* NULL if there is no body, or none yet */
    sf_bytes body;

    /* An error keeps its parts until the end, when it becomes JSON or a page. */
    const char *error; /* translated */
    const char *code;
    json_t *field_errors;
    int64_t retry_after; /* seconds */
};

/* Never NULL. */
sf_response *sf_response_new(sf_request *req, int status);

/* An error whose sentence is translated already. */
sf_response *sf_response_error(sf_request *req, int status, const char *sentence);

sf_response *sf_response_not_found(sf_request *req);

/* The 422 for an object from field name to sentence. */
sf_response *sf_response_invalid(sf_request *req, json_t *field_errors);

/* These append a header line whose parts are known to be safe. */
void sf_headers_add(sf_buffer *lines, const char *name, const char *value);
void sf_headers_add_number(sf_buffer *lines, const char *name, int64_t value);

/* Appends a header line that came from the app. One that is not valid is a mistake. */
void sf_headers_add_checked(sf_request *req, sf_buffer *lines, const char *name, const char *value);

/* Whether the text is an HTTP token, as the name of a method, header or cookie must be. */
bool sf_is_token(const char *text);

/* Whether the text has no control character. False for NULL. */
bool sf_is_header_value(const char *text);

/* The mistake of a format that would take over a reference, or NULL. */
sf_response *sf_format_check(sf_request *req, const char *format);

/* Gives an error its body: JSON, or error.html on a page. */
void sf_error_draw(sf_request *req, sf_response *response);

/* Draws the template `name` as the response's body. `data` gains what every page sees. */
void sf_page_draw(sf_request *req, sf_response *response, const char *name, json_t *data);

/* Writes the response with the request's own headers. */
void sf_response_write(sf_request *req, const sf_response *response, sf_outgoing *out);

#endif
