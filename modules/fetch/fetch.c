/* The module, the checks on a request, the way through its redirects, and its answer. */
#include "wire.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_REDIRECTS = 5, DEFAULT_MAX_SIZE = 1 << 20, LONGEST_TIMEOUT_MS = 24 * 60 * 60 * 1000 };

/* How often a handler that waits for an answer looks whether its client is still there. */
enum { GLANCE_MS = 100 };

typedef struct fetcher {
    sf_wire wire;
    sf_fetch_peer *peer;
    void *peer_data;
    _Atomic int64_t calls;
    _Atomic int64_t failures;
} fetcher;

/* One call, as it stands after the redirects so far. */
typedef struct sf_fetch_call {
    fetcher *fetcher;
    sf_arena *arena;
    const sf_request *caller; /* whose client's leaving ends the call, or NULL */
    sf_fetch_request request;
    sf_wire_url url;
    int64_t deadline;
    sf_wire_exchange *exchange; /* NULL for a stand-in's answer */
    sf_wire_answer answer;
} sf_fetch_call;

/* The socket, an epoll set, and the pair with which libcurl wakes itself. */
enum { OPEN_CALL_DESCRIPTORS = 4 };

static const char lacks_module[] = "the app lacks sf_fetch_module: add it to a module's .needs";

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_wire *wire = &((fetcher *)state)->wire;
    sf_arena *arena = sf_app_arena(app);
    sf_settings *settings = sf_app_settings(app);
    wire->trusted = sf_setting_text(settings, "SSL_CERT_FILE", NULL);
    wire->rule.listed_only = !sf_setting_bool(settings, "SF_HTTP_PUBLIC", true);
    const char *allowed = sf_setting_text(settings, "SF_HTTP_ALLOW", NULL);
    if (allowed)
        wire->rule.allowed = sf_ranges_parse(arena, "SF_HTTP_ALLOW", allowed, error);
    if ((allowed && !wire->rule.allowed) ||
        sf_address_rule_prepare(&wire->rule, arena, error) != SF_OK)
        return error->status;
    return sf_wire_check(error);
}

static void add_metrics(sf_metrics *metrics, void *state)
{
    fetcher *self = state;
    sf_metrics_counter(metrics, "sf_fetch_calls_total", "Calls to other servers.", self->calls);
    sf_metrics_counter(metrics, "sf_fetch_failures_total", "Calls that did not end in a 2xx.",
                       self->failures);
}

const sf_module sf_fetch_module = {
    .name = "steadfast-fetch",
    .replaceable = true,
    .stateSize = sizeof(fetcher),
    .configure = configure,
    .metrics = add_metrics,
};

sf_status sf_fetch_stand_in(sf_app *app, sf_fetch_peer *peer, void *data, sf_error *error)
{
    fetcher *self = sf_app_state(app, &sf_fetch_module);
    if (!self)
        return sf_fail(error, SF_INVALID, "%s", lacks_module);
    self->peer = peer;
    self->peer_data = data;
    return SF_OK;
}

const char *sf_fetch_header(const char *const *headers, const char *name)
{
    size_t size = strlen(name);
    for (; headers && *headers; headers++)
        if (strncasecmp(*headers, name, size) == 0 && (*headers)[size] == ':')
            return *headers + size + 1 + strspn(*headers + size + 1, " \t");
    return NULL;
}

bool sf_fetch_is_url(sf_arena *arena, const char *text)
{
    sf_wire_url url;
    return sf_wire_url_parse(arena, NULL, sf_text_trim(arena, text), &url);
}

/* How much of the text could be a method or a header's name. */
static size_t token_size(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                        "!#$%&'*+-.^_`|~");
}

static bool is_header(const char *line)
{
    for (const char *each = line; *each; each++)
        if (((unsigned char)*each < ' ' && *each != '\t') || *each == '\x7f')
            return false;
    return token_size(line) && line[token_size(line)] == ':';
}

static bool only_reads(const char *method)
{
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
}

/* Replaces the request's headers with a checked list that has the body's type in it. */
static sf_status gather_headers(sf_arena *arena, sf_fetch_request *request, sf_error *error)
{
    size_t count = 0;
    while (request->headers && request->headers[count])
        count++;
    const char **lines = (const char **)sf_arena_alloc(arena, (count + 2) * sizeof *lines);
    if (!lines)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    for (size_t i = 0; i < count; i++)
        lines[i] = request->headers[i];
    if (request->body && !sf_fetch_header(lines, "Content-Type")) {
        bool json = *request->body == '{' || *request->body == '[';
        const char *usual = json ? "application/json" : "application/x-www-form-urlencoded";
        lines[count++] =
            sf_arena_printf(arena, "Content-Type: %s", request->type ? request->type : usual);
    }

    for (size_t i = 0; i < count; i++)
        if (!is_header(lines[i]))
            return sf_fail(error, SF_INVALID, "header %zu is not one line of \"Name: value\"",
                           i + 1);
    if (sf_fetch_header(lines, "Content-Length") || sf_fetch_header(lines, "Transfer-Encoding"))
        return sf_fail(error, SF_INVALID,
                       "Content-Length and Transfer-Encoding follow from the body");
    request->headers = lines;
    return SF_OK;
}

/* Checks the request, and fills in what it leaves out. */
static sf_status prepare(sf_fetch_call *call, sf_error *error)
{
    sf_fetch_request *request = &call->request;
    sf_status status = sf_wire_start(error);
    if (status != SF_OK)
        return status;
    if (!sf_wire_url_parse(call->arena, NULL, sf_text_trim(call->arena, request->url), &call->url))
        return sf_fail(error, SF_INVALID, "the URL is not a valid http or https URL");

    if (!request->method)
        request->method = request->body ? "POST" : "GET";
    if (!*request->method || request->method[token_size(request->method)])
        return sf_fail(error, SF_INVALID, "the method is not one word");
    if (request->body && only_reads(request->method))
        return sf_fail(error, SF_INVALID, "a %s has no body", request->method);
    /* Servers want a length with these methods, even if that is 0. */
    if (!request->body && !only_reads(request->method) && strcmp(request->method, "DELETE") != 0)
        request->body = "";
    if (request->body && !request->size)
        request->size = strlen(request->body);
    /* A server may answer before it has read it all, so it may be sent after the handler ends. */
    if (request->body && call->caller)
        request->body = sf_arena_copy(call->arena, request->body, request->size);
    if (!request->maxSize)
        request->maxSize = DEFAULT_MAX_SIZE;

    int64_t ms = 0;
    if (sf_duration_parse(request->timeout ? request->timeout : "10s", &ms, NULL) != SF_OK ||
        ms < 1 || ms > LONGEST_TIMEOUT_MS)
        return sf_fail(error, SF_INVALID, ".timeout must be a duration from \"1ms\" to \"1d\"");
    call->deadline = sf_time_monotonic() + ms;
    return gather_headers(call->arena, request, error);
}

static void give_up(sf_fetch_call *call, sf_status status, const char *reason)
{
    sf_wire_close(call->exchange);
    call->answer.ended = true;
    sf_fail(&call->answer.failure, status, "%s", reason);
}

static void ask_stand_in(sf_fetch_call *call)
{
    const fetcher *self = call->fetcher;
    sf_wire_answer *answer = &call->answer;
    sf_fetch_response given = { .body = "" };
    sf_error cause = { .message = "no reason was given" };
    sf_status status = self->peer(self->peer_data, call->arena, &call->request, &given, &cause);
    if (status != SF_OK) {
        give_up(call, status, cause.message);
        return;
    }

    answer->status = given.status;
    answer->headers = given.headers;
    answer->ended = true;
    if (given.size > call->request.maxSize) {
        sf_fail(&answer->failure, SF_INVALID, "the answer is over %zu bytes",
                call->request.maxSize);
        return;
    }
    if (given.body)
        sf_buffer_add(&answer->body, given.body, given.size ? given.size : strlen(given.body));
    const char *length = sf_fetch_header(given.headers, "Content-Length");
    if (length && strtoull(length, NULL, 10) > answer->body.size &&
        strcmp(call->request.method, "HEAD") != 0)
        give_up(call, SF_UNAVAILABLE, "the answer is short of its length");
}

/* Sends the request to the present URL, in place of any earlier exchange. */
static void send_request(sf_fetch_call *call)
{
    const fetcher *self = call->fetcher;
    sf_wire_close(call->exchange);
    call->request.url = call->url.whole;
    call->answer = (sf_wire_answer){ .body.arena = call->arena };
    int64_t left = call->deadline - sf_time_monotonic();
    if (self->peer)
        ask_stand_in(call);
    /* No address could pass, so no name server needs to hear of the host. */
    else if (self->wire.rule.listed_only && !self->wire.rule.allowed)
        give_up(call, SF_INVALID,
                "SF_HTTP_PUBLIC is off and SF_HTTP_ALLOW is empty. In a test, answer the call with "
                "sf_test_answer");
    else if (left < 1)
        give_up(call, SF_UNAVAILABLE, "the time ran out");
    else
        call->exchange = sf_wire_open(&self->wire, &call->request, left, &call->answer);
}

/* Blocks until the answer's headers are in, or with `whole` until all of it is. */
static sf_status await_answer(sf_fetch_call *call, bool whole, sf_error *error)
{
    const sf_wire_answer *answer = &call->answer;
    int64_t glance_at = sf_time_monotonic() + GLANCE_MS;
    while (!answer->ended && (whole || !answer->status)) {
        poll(&(struct pollfd){ .fd = answer->descriptor, .events = POLLIN }, 1,
             call->caller && answer->wait_ms > GLANCE_MS ? GLANCE_MS : answer->wait_ms);
        if (call->caller && sf_time_monotonic() >= glance_at &&
            sf_request_is_abandoned(call->caller))
            give_up(call, SF_UNAVAILABLE, "the client left before the answer came");
        else
            sf_wire_step(call->exchange);
    }
    if (answer->failure.status == SF_OK || (answer->status && !whole))
        return SF_OK;
    *error = answer->failure;
    return error->status;
}

/*
 * Where a redirect leads, or NULL if the response is the answer. A POST that went on as a GET would
 * look delivered though its body was dropped, so only 307 and 308 redirect a write.
 */
static const char *redirect_of(const sf_fetch_request *request, const sf_wire_answer *response)
{
    int status = response->status;
    bool follows = status == 307 || status == 308 ||
                   (status >= 301 && status <= 303 && only_reads(request->method));
    return follows ? sf_fetch_header(response->headers, "Location") : NULL;
}

static sf_status take_redirect(sf_fetch_call *call, const char *location, sf_error *error)
{
    static const char *const no_headers[] = { NULL };
    sf_wire_url next;
    if (!sf_wire_url_parse(call->arena, call->url.whole, location, &next))
        return sf_fail(error, SF_INVALID, "it redirects to what is no http or https URL");
    if (strncmp(call->url.origin, "https:", 6) == 0 && strncmp(next.origin, "https:", 6) != 0)
        return sf_fail(error, SF_INVALID, "it redirects from https to %s", next.origin);

    /* Any header may be a credential or a signature, and a body may hold one too. */
    if (strcmp(next.origin, call->url.origin) != 0) {
        if (!only_reads(call->request.method))
            return sf_fail(error, SF_INVALID, "it redirects a %s to another origin, %s",
                           call->request.method, next.origin);
        call->request.headers = no_headers;
    }
    call->url = next;
    return SF_OK;
}

/* Sends the request, and goes on until the headers of the last answer are in. */
static sf_status follow_redirects(sf_fetch_call *call, sf_error *error)
{
    sf_status status = prepare(call, error);
    for (int redirects = 0; status == SF_OK && !sf_arena_failed(call->arena); redirects++) {
        send_request(call);
        status = await_answer(call, false, error);
        const char *location = status == SF_OK ? redirect_of(&call->request, &call->answer) : NULL;
        if (!location)
            break;
        status = redirects < MAX_REDIRECTS
                     ? take_redirect(call, location, error)
                     : sf_fail(error, SF_INVALID, "it redirects more than %d times", MAX_REDIRECTS);
    }
    return sf_arena_failed(call->arena) ? sf_fail(error, SF_NO_MEMORY, "out of memory") : status;
}

static sf_status judge(int status, sf_error *error)
{
    if (status >= 200 && status < 300)
        return SF_OK;
    bool passing = status == 408 || status == 429 || status >= 500;
    return sf_fail(error, passing ? SF_UNAVAILABLE : SF_FAILED, "it answered %d", status);
}

/* The seconds in Retry-After, or 0. A date there counts from the answer's Date, if it has one. */
static int wait_asked_for(const sf_app *app, const sf_wire_answer *answer)
{
    const char *text = sf_fetch_header(answer->headers, "Retry-After");
    const char *date = sf_fetch_header(answer->headers, "Date");
    if (!text)
        return 0;
    int64_t sent = date ? sf_wire_date_parse(date) : -1;
    int64_t seconds =
        text[strspn(text, "0123456789 \t")]
            ? sf_wire_date_parse(text) - (sent < 0 ? sf_app_system_time(app) / 1000 : sent)
            : strtoll(text, NULL, 10);
    return seconds < 0 ? 0 : seconds < INT_MAX ? (int)seconds : INT_MAX;
}

/* Counts the call as failed, and names its server in the error. */
static sf_status report(sf_fetch_call *call, sf_status status, const char *reason, sf_error *error)
{
    sf_wire_close(call->exchange);
    call->fetcher->failures++;
    return sf_fail(error, status, "the call to %s failed: %s",
                   call->url.origin ? call->url.origin : "another server", reason);
}

/* With a `caller`, the body of a 2xx is left for its reply to read. Any other is read whole. */
static sf_status make_call(sf_app *app, sf_db *db, const sf_request *caller,
                           const sf_fetch_request *request, sf_fetch_response *response,
                           sf_error *error)
{
    if (response)
        *response = (sf_fetch_response){ .body = "" };
    /* What is about to be sent may rest on a query that failed. */
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_db_status(db, error);

    fetcher *self = sf_app_state(app, &sf_fetch_module);
    sf_arena *arena = sf_db_arena(db);
    if (!self || sf_db_in_transaction(db)) {
        const char *mistake = self ? "sf_fetch was called inside a transaction, which would hold "
                                     "its locks while another server answers: commit first, or "
                                     "add a job to the queue"
                                   : lacks_module;
        sf_mistake(arena, "%s", mistake);
        return sf_fail(error, SF_INVALID, "%s", mistake);
    }
    if (caller && !sf_arena_reserve_files(arena, OPEN_CALL_DESCRIPTORS))
        return sf_fail(error, SF_UNAVAILABLE, "the client has its share of open files");
    sf_fetch_call *call = sf_arena_alloc(arena, sizeof *call);
    if (!call)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    *call =
        (sf_fetch_call){ .fetcher = self, .arena = arena, .caller = caller, .request = *request };
    self->calls++;

    const sf_wire_answer *answer = &call->answer;
    sf_error cause;
    sf_status status = follow_redirects(call, &cause);
    bool streams = status == SF_OK && caller && judge(answer->status, NULL) == SF_OK;
    if (status == SF_OK && !streams)
        status = await_answer(call, true, &cause);
    if (sf_arena_failed(arena))
        status = sf_fail(&cause, SF_NO_MEMORY, "out of memory");
    if (status == SF_OK && response)
        *response = (sf_fetch_response){
            .status = answer->status,
            .headers = answer->headers,
            .body = streams ? "" : sf_buffer_text(&answer->body),
            .size = streams ? 0 : answer->body.size,
            .rest = streams ? call : NULL,
        };
    if (status == SF_OK)
        status = judge(answer->status, &cause);
    if (status == SF_OK)
        return SF_OK;
    report(call, status, cause.message, error);
    if (error && (answer->status == 429 || answer->status == 503))
        error->retryAfter = wait_asked_for(app, answer);
    return status;
}

sf_status sf_fetch(sf_app *app, sf_db *db, const sf_fetch_request *request,
                   sf_fetch_response *response, sf_error *error)
{
    return make_call(app, db, NULL, request, response, error);
}

sf_status sf_fetch_open(sf_request *req, const sf_fetch_request *request,
                        sf_fetch_response *response, sf_error *error)
{
    return make_call(sf_request_app(req), sf_request_db(req), req, request, response, error);
}

typedef struct relay {
    sf_fetch_call *call;
    sf_fetch_sent *sent;
    bool sending; /* the answer's body holds the piece that was produced last */
} relay;

/* A producer is called again once its piece has been sent, so the last piece is always empty. */
static bool relay_piece(sf_request *req, sf_buffer *out, void *state)
{
    relay *self = state;
    sf_wire_answer *answer = &self->call->answer;
    sf_buffer *body = &answer->body;
    if (self->sending && self->sent)
        self->sent(req, (sf_bytes){ body->data, body->size });
    if (self->sending)
        body->size = 0;
    if (!body->size && !answer->ended)
        sf_wire_step(self->call->exchange);

    sf_buffer_add(out, body->data, body->size);
    self->sending = body->size > 0;
    if (!self->sending && !answer->ended) {
        sf_request_await(req, answer->descriptor, answer->wait_ms);
    } else if (!self->sending && answer->failure.status != SF_OK) {
        sf_error error;
        report(self->call, answer->failure.status, answer->failure.message, &error);
        sf_request_log(req, SF_LOG_WARN, "%s", error.message);
        sf_request_cut(req);
    }
    return self->sending || !answer->ended;
}

sf_response *sf_reply_fetched(sf_request *req, const char *type, const sf_fetch_response *response,
                              sf_fetch_sent *sent)
{
    if (!response->rest) {
        sf_mistake(sf_request_arena(req), "sf_reply_fetched needs an sf_fetch_open that succeeded");
        return sf_reply_empty(req, 500);
    }
    sf_reply_header(req, "X-Accel-Buffering", "no"); /* or nginx gathers the pieces */
    const relay state = { .call = response->rest, .sent = sent };
    return sf_reply_produced(req, type, relay_piece, &state, sizeof state);
}
