/* How forms wrap the dispatcher's phases and its HTML. An app without pages has no wrapper. */
#ifndef SF_HTTP_WRAPPER_H
#define SF_HTTP_WRAPPER_H

#include "http/request.h"

typedef struct sf_wrapper {
    /* These run the phases before the body and the rest, in the dispatcher's place. */
    sf_response *(*admit)(sf_request *req);
    sf_response *(*run)(sf_request *req);

    /* Whether the route's `form` is to show this refusal, for which it needs the body. */
    bool (*redraws)(const sf_request *req, const sf_response *refusal);

    /* Is told of the request's final response. */
    void (*settle)(sf_request *req, const sf_response *response);

    /* Renders error.html with what the user had typed. */
    sf_bytes (*render_error)(sf_request *req, json_t *data);

    /* Returns the HTML with a token in each form that posts to this site. */
    sf_bytes (*add_tokens)(sf_request *req, sf_bytes html);
} sf_wrapper;

/* Returns HTML of the app's own with a token in each form. If it cannot, that is a mistake. */
sf_bytes sf_page_add_tokens(sf_request *req, sf_bytes html);

#endif
