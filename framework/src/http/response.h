/* A response from the inside. */
#ifndef SF_HTTP_RESPONSE_H
#define SF_HTTP_RESPONSE_H

#include "http/request.h"

#include <sf/reply.h>

struct sf_response {
    int status;
    sf_headers headers;
    const char *type; /* NULL if there is no body, or none yet */
    sf_body body;
    bool to_sign_in; /* it sends a stranger to the sign-in page */
    bool sandboxed;  /* a user may have written the body, so no browser may run it */

    /* An error keeps its parts until the end, when it becomes JSON or a page. */
    const char *error; /* translated */
    const char *code;
    const sf_field_problem *fields;
    size_t field_count;
    json_t *field_errors; /* the same, as an object from path to sentence */
    json_t *members;      /* any more, for its JSON */
    int64_t retry_after;  /* seconds */
    const char *limit;    /* that gave a 429 */
    sf_decision decision;
};

/* What holds for whichever response a request gets. */
typedef struct sf_answer {
    sf_headers headers;
    bool personal;                   /* no cache may keep it, even though nobody is signed in */
    bool page;                       /* errors are HTML */
    bool flashed;                    /* it carries a flash for the next page */
    bool outdated;                   /* the client started from another version than `version` */
    const char *version;             /* of the row that it is about, or NULL */
    const struct sf_rows *versioned; /* the first of these is that row */
    const sf_response *refusal;      /* the one that the route's form is being drawn around */
    sf_response spare;               /* stands in for a response that could not be allocated */
    struct sf_place *places;         /* held under caps on requests in flight */
} sf_answer;

/* response.c */

/* Never NULL. */
sf_response *sf_response_new(sf_request *req, int status);

/* sf_mistake, which returns a response for the caller to return. */
SF_PRINTF(2) sf_response *sf_request_mistake(sf_request *req, const char *format, ...);

/* Whether the response depends on who asks. */
bool sf_answer_is_personal(const sf_request *req);

/* Joins the response with the request's answer. */
sf_outgoing sf_response_finish(sf_request *req, const sf_response *response);

/* errors.c */

/* An error whose sentence is translated already. */
sf_response *sf_response_error(sf_request *req, int status, const char *sentence);

sf_response *sf_response_not_found(sf_request *req);

/* The 422 for these fields, which it borrows. */
sf_response *sf_response_invalid(sf_request *req, const sf_field_problem *fields, size_t count);

/* Gives an error its body, in JSON. */
void sf_error_draw_json(sf_request *req, sf_response *response);

/* Whether the response is an error, drawn as JSON, that the app's onError has to see. */
bool sf_error_is_for_app(sf_request *req, const sf_response *response);

/*
 * Returns what onError makes of such an error. The hook starts clean, so sf_request_failed then
 * tells whether the hook itself failed.
 */
sf_response *sf_error_shape(sf_request *req, sf_response *response);

/* faults.c */

/* The translated refusal for a fault of the whole request. */
sf_response *sf_fault_response(sf_request *req, sf_fault fault);

/* The 422 for a buffer of sf_field_fault. */
sf_response *sf_field_faults_response(sf_request *req, const sf_buffer *faults);

#endif
