/* The work that happens off the request. */
#ifndef SF_AUTH_JOBS_H
#define SF_AUTH_JOBS_H

#include "flows.h"

#include <sf/queue.h>

#define SF_AUTH_SWEEP_JOB "auth-sweep"

/*
 * Queues a link for the request's `email`, unless `per_recipient` is spent. It looks nothing up, so
 * neither its answer nor its time depends on whether there is an account.
 */
SF_MUST_USE sf_response *sf_auth_link_request(sf_request *req, sf_auth_purpose purpose,
                                              const sf_limit *per_recipient, const char *next);

/*
 * Turns a queued request into mail. It runs on a tick and no request wakes it, since its work for a
 * real account would slow the very next request.
 */
extern const sf_queue_job sf_auth_link_job;

/* Deletes expired rows. */
sf_status sf_auth_sweep(const sf_task *task, sf_error *error);

#endif
