/* A request from the inside. Most of it is worked out on first use. */
#ifndef SF_HTTP_REQUEST_H
#define SF_HTTP_REQUEST_H

#include "http/exchange.h"
#include "http/extras.h"
#include "http/gate.h"
#include "http/site.h"
#include "input/input.h"

enum { SF_PARAMETER_CAP = 8 };

typedef struct sf_parameter {
    const char *name;
    sf_span value; /* not decoded */
} sf_parameter;

typedef struct sf_parameters {
    sf_parameter items[SF_PARAMETER_CAP];
    size_t count;
} sf_parameters;

typedef struct sf_receiver sf_receiver;

/* As much of the body as has arrived. */
typedef struct sf_intake {
    int64_t size;
    sf_buffer bytes;
    sf_receiver *receiver; /* takes an upload to disk, in place of `bytes` */
    bool admitted;         /* the upload has passed the route's checks */
    bool ended;
    sf_fault fault;
} sf_intake;

/* What each sf_field_source holds, once it has been parsed and checked. */
typedef struct sf_input {
    bool checked[3];
    sf_sent sent[3];
    json_t *clean[3];
    sf_fault fault;         /* for input that cannot be read at all */
    sf_buffer field_faults; /* of sf_field_fault */
} sf_input;

struct sf_request {
    sf_site *site;
    sf_arena *arena;
    sf_scope scope;
    const sf_incoming *in;
    struct sf_answer
        *answer; /* what the sf_reply functions add to; nothing that reads touches it */

    const sf_route *route;        /* never NULL; one that declares nothing if none matched */
    const struct sf_entry *entry; /* NULL if no route matched */
    const sf_middleware *const *middleware; /* of a matched route, in order; ends in NULL */
    sf_parameters parameters;
    sf_intake intake;
    sf_input input;

    unsigned phase;     /* the sf_phase that comes next, or that gave the response */
    bool limits_met[2]; /* the gate has its route's limits before sign-in, and those after */
    bool handled;       /* it has reached the route's handler */

    bool has_page;            /* it posts to a page, and a GET of the same path gives one */
    struct sf_form *form;     /* NULL until a form is posted or drawn */
    const char *form_version; /* of the row that the posted form was drawn from, or NULL */
    sf_page_parts page_parts; /* of the page that is being drawn */

    /* The code that runs serves every route, so it may ask for fields that this one lacks. */
    bool in_shared_code;

    /* It came to an `anyOrigin` route from a site that is not trusted. */
    bool foreign;

    sf_extras extras;
    const sf_meter *meter; /* NULL until the request has met a quota */
    sf_gate gate;
    sf_db *db;
    const sf_user *user;
    bool user_known;
    sf_client client;
    const char *language;
    bool translated; /* some text depends on the language */
};

/* Whether the header is a credential that a browser adds unasked, and the request is foreign. */
bool sf_request_ignores(const sf_request *req, const sf_header *header);

const sf_client *sf_request_identify(sf_request *req);

/* The cap on the bytes of a body that are held in memory. */
int64_t sf_body_cap(const sf_route *route);

bool sf_body_is_compressed(sf_request *req);

/* The name under which a browser keeps the cookie. */
const char *sf_cookie_name(const sf_request *req, const char *name);

/* Whether the user, who may be NULL, has every feature that the route requires. */
bool sf_route_admits(const sf_route *route, const sf_user *user);

/* Whether memory, the database or the app has let the request down. */
bool sf_request_failed(const sf_request *req);

/* Why a request has failed. */
sf_error sf_request_failure(const sf_request *req);

/* Whether a failure may be logged. Under a flood of them, only a few a second are. */
bool sf_request_may_log_failure(const sf_request *req);

/* Rolls back what the app's code has left open. If that code `succeeded`, a change is a failure. */
void sf_request_end_transaction(sf_request *req, bool succeeded);

/* Whether a browser will show the response as a page, and not hand it to a script. */
bool sf_request_is_navigation(sf_request *req);

bool sf_method_is_safe(const char *method);

#endif
