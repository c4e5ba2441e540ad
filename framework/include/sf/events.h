/*
 * Server-sent events, for an app that loads sf_events_module. A topic is any text of up to 200
 * bytes. With REDIS_URL set, an event also reaches the streams of other processes.
 */
#ifndef SF_EVENTS_H
#define SF_EVENTS_H

#include <sf/data.h>
#include <sf/module.h>

SF_BEGIN_DECLS

extern const sf_module sf_events_module;

/*
 * A stream of what is published to `topics` (SF_NAMES, up to 32) from here on, or a 503 if the
 * process has no room for another. The stream ends within 10 s once the authenticators cease to
 * know its user, or the route's middleware, `requireFeatures` or `authorize` would refuse it.
 */
SF_MUST_USE sf_response *sf_reply_events(sf_request *req, const char *const *topics);

/*
 * Publishes an event once the request's open transaction commits, and never if it does not. With
 * none, it does so now. `name` is NULL for a plain message. Text, as in `SF_DATA("hello")`, is sent
 * as it is, and any other data as JSON. An event of more than 512 KiB is a mistake.
 */
void sf_request_publish(sf_request *req, const char *topic, const char *name, sf_data data);

/* The same from a job or a command. */
void sf_task_publish(const sf_task *task, const char *topic, const char *name, sf_data data);

/*
 * For middleware, an authenticator or an authorizer: whether this is an open stream's request being
 * checked again. That is no activity of the user's, so it must not extend a session. Such a request
 * has no body, spends nothing under the request's limits, and runs no hook afterwards.
 */
bool sf_request_is_recheck(const sf_request *req);

SF_END_DECLS

#endif
