/* A request from the inside. Most of it is worked out on first use. */
#ifndef SF_HTTP_REQUEST_H
#define SF_HTTP_REQUEST_H

#include "http/exchange.h"
#include "http/input.h"
#include "http/response.h"
#include "http/site.h"

struct sf_request {
    sf_site *site;
    sf_arena *arena;
    sf_scope scope;
    const sf_incoming *in;
    const sf_route *route; /* NULL until one matches */
    sf_input input;

    sf_db *db;
    const sf_user *user;
    bool user_known;
    sf_client client;
    const char *language;

    sf_buffer reply_headers;   /* lines for whichever response it gets */
    const sf_response *redraw; /* the refusal that the route's form is being drawn around */
    bool may_redraw;           /* it has passed the guards that the form relies on */
    bool page;                 /* errors are HTML */
    bool translated;
    bool private_reply; /* it depends on who asks, so no cache may keep it */
    sf_response spare;  /* stands in for a response that could not be allocated */
};

const sf_client *sf_request_identify(sf_request *req);

/* sf_mistake, which returns a response for the caller to return. */
SF_PRINTF(2) sf_response *sf_request_mistake(sf_request *req, const char *format, ...);

/* Whether memory, the database or the app has let the request down. */
bool sf_request_failed(const sf_request *req);

#endif
