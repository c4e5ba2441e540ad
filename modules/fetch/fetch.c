/* The module, the checks on a request, and the way through its redirects. */
#include "wire.h"

#include <stdatomic.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MAX_REDIRECTS = 5, DEFAULT_MAX_SIZE = 1 << 20, LONGEST_TIMEOUT_MS = 24 * 60 * 60 * 1000 };

typedef struct fetcher {
    sf_wire wire;
    sf_fetch_peer *peer;
    void *peer_data;
    _Atomic int64_t calls;
    _Atomic int64_t failures;
} fetcher;

/* One call, as it stands after the redirects so far. */
typedef struct journey {
    const fetcher *fetcher;
    sf_arena *arena;
    sf_fetch_request request;
    sf_wire_url url;
    int64_t deadline;
} journey;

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
    return sf_wire_start(arena, error);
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

/* The network keeps real time, whatever the app's clock says. */
static int64_t real_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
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
static sf_status prepare(journey *call, sf_error *error)
{
    sf_fetch_request *request = &call->request;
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
    if (!request->maxSize)
        request->maxSize = DEFAULT_MAX_SIZE;

    int64_t ms = 0;
    if (sf_duration_parse(request->timeout ? request->timeout : "10s", &ms, NULL) != SF_OK ||
        ms < 1 || ms > LONGEST_TIMEOUT_MS)
        return sf_fail(error, SF_INVALID, ".timeout must be a duration from \"1ms\" to \"1d\"");
    call->deadline = real_ms() + ms;
    return gather_headers(call->arena, request, error);
}

static sf_status exchange(journey *call, sf_fetch_response *response, sf_error *error)
{
    const fetcher *self = call->fetcher;
    call->request.url = call->url.whole;
    *response = (sf_fetch_response){ .body = "" };
    if (self->peer) {
        sf_status status =
            self->peer(self->peer_data, call->arena, &call->request, response, error);
        if (status == SF_OK && response->size > call->request.maxSize)
            return sf_fail(error, SF_INVALID, "the answer is over %zu bytes",
                           call->request.maxSize);
        return status;
    }
    /* No address could pass, so no name server needs to hear of the host. */
    if (self->wire.rule.listed_only && !self->wire.rule.allowed)
        return sf_fail(error, SF_INVALID,
                       "SF_HTTP_PUBLIC is off and SF_HTTP_ALLOW is empty. In a test, answer the "
                       "call with sf_test_answer");
    int64_t left = call->deadline - real_ms();
    if (left < 1)
        return sf_fail(error, SF_UNAVAILABLE, "the time ran out");
    return sf_wire_exchange(&self->wire, call->arena, &call->request, left, response, error);
}

/*
 * Where a redirect leads, or NULL if the response is the answer. A POST that went on as a GET would
 * look delivered though its body was dropped, so only 307 and 308 redirect a write.
 */
static const char *redirect_of(const sf_fetch_request *request, const sf_fetch_response *response)
{
    int status = response->status;
    bool follows = status == 307 || status == 308 ||
                   (status >= 301 && status <= 303 && only_reads(request->method));
    return follows ? sf_fetch_header(response->headers, "Location") : NULL;
}

static sf_status turn_to(journey *call, const char *location, sf_error *error)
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

static sf_status travel(journey *call, sf_fetch_response *response, sf_error *error)
{
    sf_status status = prepare(call, error);
    for (int redirects = 0; status == SF_OK && !sf_arena_failed(call->arena); redirects++) {
        status = exchange(call, response, error);
        const char *location = status == SF_OK ? redirect_of(&call->request, response) : NULL;
        if (!location)
            break;
        status = redirects < MAX_REDIRECTS
                     ? turn_to(call, location, error)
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

sf_status sf_fetch(sf_app *app, sf_db *db, const sf_fetch_request *request,
                   sf_fetch_response *response, sf_error *error)
{
    if (response)
        *response = (sf_fetch_response){ .body = "" };
    /* What is about to be sent may rest on a query that failed. */
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_db_status(db, error);

    fetcher *self = sf_app_state(app, &sf_fetch_module);
    journey call = { .fetcher = self, .arena = sf_db_arena(db), .request = *request };
    if (!self || sf_db_in_transaction(db)) {
        const char *mistake = self ? "sf_fetch was called inside a transaction, which would hold "
                                     "its locks while another server answers: commit first, or "
                                     "add a job to the queue"
                                   : lacks_module;
        sf_mistake(call.arena, "%s", mistake);
        return sf_fail(error, SF_INVALID, "%s", mistake);
    }

    sf_error cause = { .message = "no reason was given" };
    sf_fetch_response answer = { 0 };
    sf_status status = travel(&call, &answer, &cause);
    if (status == SF_OK && response)
        *response = answer;
    if (status == SF_OK)
        status = judge(answer.status, &cause);
    self->calls++;
    if (status == SF_OK)
        return SF_OK;
    self->failures++;
    return sf_fail(error, status, "the call to %s failed: %s",
                   call.url.origin ? call.url.origin : "another server", cause.message);
}
