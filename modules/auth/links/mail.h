/* Mailed links, and the job that answers a request for one. */
#ifndef SF_AUTH_MAIL_H
#define SF_AUTH_MAIL_H

#include "letters.h"
#include "links/tokens.h"

#include <sf/queue.h>

/* Someone is waiting for a link, so its mail goes ahead of any backlog. */
enum { SF_AUTH_LINK_PRIORITY = 10 };

/* The key of a cap on mail to any address. All those that differ in a "+tag" reach one person. */
const char *sf_auth_mailbox_key(sf_arena *arena, const char *email);

/* A hint grants nothing: it only fills in the reset form. */
extern const sf_auth_purpose sf_auth_reset_link, sf_auth_signup_link, sf_auth_hint_link;

/*
 * Queues a reset or sign-up link for `email`, unless `per_recipient` is spent. It looks nothing up,
 * so neither its answer nor its time depends on whether there is an account.
 */
SF_MUST_USE sf_auth_result sf_auth_link_request(sf_request *req, const sf_auth_purpose *purpose,
                                                const sf_limit *per_recipient, const char *email,
                                                const char *next);

/*
 * Turns a queued request into mail. It runs on a tick and no request wakes it, since its work for a
 * real account would slow the very next request.
 */
extern const sf_queue_job sf_auth_link_job;

#endif
