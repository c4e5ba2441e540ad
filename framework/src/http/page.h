/* What all pages share, the error page included. */
#ifndef SF_HTTP_PAGE_H
#define SF_HTTP_PAGE_H

#include "http/response.h"

/* The request's address if a browser can come back to it, else NULL. */
const char *sf_page_address(sf_request *req);

/* The redirect to the sign-in page, which leads on to `next` unless that is NULL. */
sf_response *sf_page_to_sign_in(sf_request *req, const char *next);

/* The sentence that says how long to wait. */
const char *sf_page_wait(sf_request *req, int64_t seconds);

/* A template's own data, joined with `sf`. It also sets the request's `page_parts.defaults`. */
json_t *sf_page_data(sf_request *req, json_t *own);

sf_bytes sf_page_render(sf_request *req, const char *name, const json_t *data);

/* Gives the response this body, and the headers of a page. */
void sf_page_send(sf_request *req, sf_response *response, sf_bytes html);

/* Gives an error its body, as error.html. That shows the user only if one is known already. */
void sf_error_draw_page(sf_request *req, sf_response *response);

#endif
