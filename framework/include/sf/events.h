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
 * process has no room for another. Once its user is signed out, or the route's middleware,
 * `requireFeatures` or `authorize` would refuse it, it gets no further event, and ends within 10 s.
 */
SF_MUST_USE sf_response *sf_reply_events(sf_request *req, const char *const *topics);

/*
 * Publishes an event once the request's open transaction commits, and never if it does not. If no
 * transaction is open, it publishes at once. `name` is NULL for a plain message. Text, as in
 * `SF_DATA("hello")`, is sent as it is, and any other data as JSON. An event of more than 512 KiB
 * is a mistake.
 */
void sf_request_publish(sf_request *req, const char *topic, const char *name, sf_data data);

/* The same from a job or a command. */
void sf_task_publish(const sf_task *task, const char *topic, const char *name, sf_data data);

/*
 * Whether the framework is checking an open stream's request again. Middleware, an authenticator or
 * an authorizer may need to know, because such a check is no activity of the user's and must not
 * extend a session. The request then has no body, spends no points of a limit, and runs no
 * sf_request_after hook.
 */
bool sf_request_is_recheck(const sf_request *req);

SF_END_DECLS

#endif
