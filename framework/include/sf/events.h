/*
 * Server-sent events, for an app that loads sf_events_module. A topic is any text of up to 200
 * bytes. Nothing is stored, so a client misses what is published while it is away, and should read
 * the current state when it connects. The module's script takes care of that:
 *
 *     import { follow } from '/static/sf-events.js';
 *     follow('/events', { on: { shipped: (data) => mark(JSON.parse(data)) }, catchUp: reload });
 *
 * A plain event is named "message" there. The script reconnects after any failure, with pauses of
 * up to 30 seconds, and calls `catchUp` whenever events may have been missed, and again if that
 * fails. All visible windows share one stream and hidden ones hold none, since a browser opens only
 * six connections to a site.
 *
 * With REDIS_URL set, an event also reaches the streams of the app's other processes, once. Without
 * it, what a command publishes reaches nobody. The channel is `PREFIX:sf-events:DATABASE`, from
 * RATE_LIMIT_KEY_PREFIX and the database number in the URL, and the Redis user needs PUBLISH,
 * SUBSCRIBE and PING. Each event names the app's database, so apps that share a Redis never get
 * each other's events, and neither does a restored copy.
 *
 * While Redis is down or fails over, events reach only the streams of their own process. A
 * publisher waits about half a second for it, and then none tries it for two seconds.
 */
#ifndef SF_EVENTS_H
#define SF_EVENTS_H

#include <sf/data.h>
#include <sf/module.h>

SF_BEGIN_DECLS

/*
 * List it in the `needs` of a module that has events. Its metrics are:
 *
 *     sf_event_streams                 streams that are open, WebSockets among them
 *     sf_event_streams_dropped_total   streams whose reader fell behind
 *     sf_event_streams_refused_total   streams that got a 503
 *     sf_events_published_total        events that this process published
 *     sf_events_unrelayed_total        those of them that Redis did not take
 */
extern const sf_module sf_events_module;

/*
 * A stream of what is published to `topics` (SF_NAMES, up to 32) from here on, or a 503 if the
 * process has no room for another. On CivetWeb a stream holds a worker, so streams may take only
 * half of SF_THREADS. On the event transport it holds none.
 *
 * The route's middleware, sign-in, `requireFeatures` and `authorize` run again before events are
 * sent, and after 5 quiet seconds. If one refuses, the stream gets no further event and ends, and
 * if one fails it is cut. They see the request's headers, except Accept-Encoding, Cache-Control,
 * Connection, Pragma, Priority and those that start with Sec-CH-.
 *
 * A heartbeat after 15 quiet seconds keeps proxies from closing the stream, and `X-Accel-Buffering:
 * no` has nginx pass each event on at once. A reader is dropped and logged when it is 4,096 events
 * or 4 MiB behind, or past its client's share of memory.
 */
SF_MUST_USE sf_response *sf_reply_events(sf_request *req, const char *const *topics);

/*
 * Publishes an event once the request's open transaction commits, and never if it does not. If no
 * transaction is open, it publishes at once. `name` is NULL for a plain message. Text, as in
 * `SF_DATA("hello")`, is sent as it is, and any other data as JSON. An event of more than 512 KiB
 * is a mistake. Each line break in a text arrives as a line feed.
 *
 * On SQLite, the streams of this process get events in the order of the transactions that published
 * them. On PostgreSQL and through Redis, the events of two that commit together may change places.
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
