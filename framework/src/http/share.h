/* A request's place in the budget of base/budget.h: whose it is, and when it can be refused. */
#ifndef SF_HTTP_SHARE_H
#define SF_HTTP_SHARE_H

#include "base/budget.h"
#include "http/request.h"

/* From here on the request's arena counts toward the share of its address. */
void sf_share_open(sf_request *req, sf_budget *budget);

/* Moves it to its user's share, if it has a user. Returns the number that stands for the client. */
uint64_t sf_share_settle(sf_request *req);

/*
 * For the moment before a handler that may change something. Its client would repeat the change
 * after a 503, so it is refused for want of memory now or not at all. Returns whether it may go on.
 */
bool sf_share_commit(sf_request *req);

/* For the moment after the app's code has run: from here on memory is only counted. */
void sf_share_close(sf_request *req);

/* Whether the budget has failed the request, which is then logged, and fit to be given its 503. */
bool sf_share_was_refused(sf_request *req);

#endif
