/*
 * Calls to other servers by HTTP and HTTPS, through libcurl 7.71 or later. A call blocks its thread
 * and opens a connection of its own. With libcurl before 7.87, it can outlast its timeout while it
 * waits for a name server. TLS is 1.2 or later and always verified, against the system's
 * authorities or SSL_CERT_FILE. libcurl is loaded at the first call, but a version before 7.84 at
 * start-up, since it cannot be started beside other threads.
 *
 * A URL may come from a user, so only public addresses are reached, and proxy variables are
 * ignored. An address is judged as its socket opens, so after the name is resolved and again for
 * each redirect. All special-purpose ranges of IPv4 and IPv6 are refused, and a mapped, NAT64
 * (64:ff9b::/96) or 6to4 address is judged by the IPv4 address in it. That cannot protect a public
 * address which your firewall treats as internal, or a NAT64 prefix of your own. What SF_HTTP_ALLOW
 * lists is open on every port and to every call, also one to a user's URL. With
 * SF_HTTP_PUBLIC=false nothing else is.
 *
 * A GET or HEAD follows up to five redirects, but never from https to http. If the scheme, host or
 * port changes, your headers and the URL's password are not sent on. Other methods follow only a
 * 307 or 308 within the origin, so that a body is neither dropped nor handed to someone else.
 */
#ifndef SF_FETCH_H
#define SF_FETCH_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/*
 * List it in the `needs` of a module that calls sf_fetch. The metrics `sf_fetch_calls_total` and
 * `sf_fetch_failures_total` count its calls.
 */
extern const sf_module sf_fetch_module;

/* A call. Only `url` is needed, which may have 8 KiB. */
typedef struct sf_fetch_request {
    const char *url;
    const char *method;         /* NULL for POST if there is a body, else GET */
    const char *const *headers; /* SF_NAMES of "Name: value" */
    const char *type;           /* NULL for JSON if the body starts with "{" or "[", else a form */
    const char *body;
    size_t size;         /* 0 if the body ends at its NUL */
    const char *timeout; /* for the whole call with its redirects, up to "1d"; NULL for "10s" */
    size_t maxSize;      /* of the answer's body; 0 for 1 MiB */
} sf_fetch_request;

/*
 * An answer, whose headers may have 64 KiB. A compressed one is inflated, within `maxSize`, and
 * then has no Content-Encoding or Content-Length. To ask for one, send `Accept-Encoding: gzip`.
 */
typedef struct sf_fetch_response {
    int status;                 /* 0 if no whole answer came */
    const char *const *headers; /* "Name: value", ending in NULL */
    const char *body;           /* followed by a NUL */
    size_t size;
    struct sf_fetch_call *rest; /* after sf_fetch_open: the body that is still to be read */
} sf_fetch_response;

/*
 * Makes the call and fills `response`, which may be NULL, in the arena of `db`. The result is SF_OK
 * for a 2xx, SF_UNAVAILABLE for a 408, a 429, a 5xx or no answer in time, and SF_FAILED for any
 * other status. It is SF_INVALID where another try would not help: a bad URL or header, a refused
 * address or redirect, or too large an answer. The error names the URL's host and port and no other
 * part, and has the Retry-After of a 429 or a 503 in `retryAfter`. Nothing is sent once `db` has
 * failed. A call while `db` has a transaction open is a mistake.
 */
SF_MUST_USE sf_status sf_fetch(sf_app *app, sf_db *db, const sf_fetch_request *request,
                               sf_fetch_response *response, sf_error *error);

/*
 * The same in a handler, but for a 2xx it returns as soon as the headers have come, and leaves the
 * body to sf_reply_fetched. `timeout` and `maxSize` still bound the whole answer. The call ends
 * with the request, and gives SF_UNAVAILABLE if the client leaves before the other server has
 * answered. It holds four descriptors, and its worker until the headers have come, so cap the
 * route's requests in flight.
 */
SF_MUST_USE sf_status sf_fetch_open(sf_request *req, const sf_fetch_request *request,
                                    sf_fetch_response *response, sf_error *error);

/*
 * Hears of each piece of a body once it has been written to the client's connection. A piece is
 * whatever arrived together, so it may end within a line. It runs under the rules of an
 * sf_producer.
 */
typedef void sf_fetch_sent(sf_request *req, sf_bytes piece);

/*
 * A 200 that passes on the body of a successful sf_fetch_open, and none of its headers. A piece is
 * read only when the client has taken the last, so memory does not grow, and a client that leaves
 * ends the call. If the answer breaks off or passes a cap, the cause is logged and the response is
 * cut. While it is silent, it holds a worker only on CivetWeb. `sent` may be NULL.
 *
 * ```c
 * static sf_response *stream_report(sf_request *req)
 * {
 *     sf_fetch_request call = { .url = "https://example.com/today.csv", .timeout = "5m" };
 *     sf_fetch_response answer;
 *     if (sf_fetch_open(req, &call, &answer, NULL) != SF_OK)
 *         return sf_reply_unavailable(req);
 *     return sf_reply_fetched(req, "text/csv", &answer, NULL);
 * }
 * ```
 */
SF_MUST_USE sf_response *sf_reply_fetched(sf_request *req, const char *type,
                                          const sf_fetch_response *response, sf_fetch_sent *sent);

/* The value of the first of `headers` that has this name, in any case. NULL if there is none. */
const char *sf_fetch_header(const char *const *headers, const char *name);

/*
 * Whether the text is an http or https URL that sf_fetch can read. It does not check whether the
 * host may be reached.
 */
bool sf_fetch_is_url(sf_arena *arena, const char *text);

/*
 * A function that answers in place of the network. It is called again for each redirect. `request`
 * has its method and size filled in, and its type among its headers. What it puts in `response`
 * must last as long as `arena`.
 */
typedef sf_status sf_fetch_peer(void *data, sf_arena *arena, const sf_fetch_request *request,
                                sf_fetch_response *response, sf_error *error);

/*
 * For tests that need more than sf_test_answer: sends the app's calls to `peer`, or with NULL to
 * the network again. Call it while no call is under way. SF_INVALID if the app lacks
 * sf_fetch_module.
 */
sf_status sf_fetch_stand_in(sf_app *app, sf_fetch_peer *peer, void *data, sf_error *error);

SF_END_DECLS

#endif
