#include "dispatch/dispatch.h"

#include "base/clock.h"
#include "dispatch/origin.h"
#include "dispatch/phases.h"
#include "dispatch/route_limits.h"
#include "http/body.h"
#include "http/fields.h"
#include "http/meter.h"
#include "http/page.h"
#include "http/share.h"
#include "http/wrapper.h"
#include "limit/in_flight.h"

#include <sf/crypto.h>

/* A request, with what the dispatcher keeps for it. */
typedef struct dispatch {
    sf_request request; /* first, so that a pointer to it leads here */
    sf_answer answer;
    sf_response *response; /* NULL unless it was refused before its body */

    const sf_dispatcher *dispatcher;
    int64_t started; /* in microseconds; 0 if nothing records the time */
    int64_t elapsed;
    bool logged;
    int64_t skipped; /* lines that the log held back before this one */
} dispatch;

static const sf_route no_route = { .method = "no", .path = "route" };

/* An id is no secret, and random bytes are slow, so each thread counts on from a random start. */
static uint64_t next_id(void)
{
    static _Thread_local uint64_t last;
    if (!last && !sf_random_bytes(&last, sizeof last))
        last = (uint64_t)sf_clock_microseconds() << 16;
    return ++last;
}

static dispatch *open_request(const sf_dispatcher *dispatcher, sf_exchange *exchange)
{
    sf_site *site = dispatcher->site;
    const sf_incoming *in = &exchange->in;
    dispatch *self = sf_arena_alloc(exchange->arena, sizeof *self);
    if (!self)
        return NULL;
    self->dispatcher = dispatcher;
    self->logged = site->logger.level <= SF_LOG_INFO;
    self->started = self->logged || dispatcher->traffic ? sf_clock_microseconds() : 0;

    sf_request *req = exchange->request = &self->request;
    req->site = site;
    req->in = in;
    req->answer = &self->answer;
    req->arena = req->answer->headers.arena = req->intake.bytes.arena = exchange->arena;
    if (!in->fault.code)
        req->entry =
            sf_paths_match(&dispatcher->table.paths, in->method, in->path, &req->parameters);
    req->route = req->entry ? req->entry->route : &no_route;
    req->middleware = req->entry ? req->entry->middleware : NULL;
    req->answer->page = req->route->page;
    if (req->route->page && !sf_method_is_safe(in->method)) {
        const sf_entry *get =
            sf_paths_match(&dispatcher->table.paths, "GET", in->path, &(sf_parameters){ 0 });
        req->has_page = get && get->route->page;
    }
    req->scope = (sf_scope){
        .logger = &site->logger,
        .kind = req->route->method,
        .name = req->route->path,
        .file = req->route->file,
        .line = req->route->line,
        .id = next_id(),
    };
    sf_arena_set_scope(req->arena, &req->scope);
    return self;
}

static sf_response *refuse_unmatched(sf_request *req, const sf_table *table)
{
    const char *methods = sf_paths_allowed(&table->paths, req->arena, req->in->path);
    if (!*methods) {
        const char *accepted = sf_request_header(req, "Accept");
        req->answer->page = accepted && strncmp(accepted, "text/html", 9) == 0;
        sf_headers_add(&req->answer->headers, "Vary", "Accept");
        return sf_response_not_found(req);
    }

    sf_response *response = sf_origin_preflight(req, &table->paths, methods);
    if (!response) {
        response =
            sf_reply_error(req, 405, NULL, SF_MSG("This address does not take that method."));
        sf_headers_add(&response->headers, "Allow", methods);
    }
    return response;
}

static bool will_redraw(const sf_request *req, const sf_response *response)
{
    return req->site->wrapper && req->site->wrapper->redraws(req, response);
}

static sf_response *run_before_body(sf_request *req)
{
    const sf_wrapper *wrapper = req->site->wrapper;
    return wrapper ? wrapper->admit(req) : sf_phases_run(req, SF_PHASE_INPUT);
}

static sf_response *run_from_body(sf_request *req)
{
    const sf_wrapper *wrapper = req->site->wrapper;
    return wrapper ? wrapper->run(req) : sf_phases_run(req, SF_PHASE_END);
}

static bool admit(void *context, sf_exchange *exchange)
{
    sf_dispatcher *dispatcher = context;
    dispatch *self = open_request(dispatcher, exchange);
    if (!self)
        return false;

    sf_request *req = &self->request;
    sf_scope *outer = sf_scope_enter(&req->scope);
    sf_share_open(req, &dispatcher->budget);
    sf_response *refusal = req->in->fault.code ? sf_fault_response(req, req->in->fault)
                           : req->entry        ? run_before_body(req)
                                               : refuse_unmatched(req, &dispatcher->table);
    sf_scope_enter(outer);
    self->response = refusal;
    exchange->client = sf_share_settle(req);
    exchange->route = refusal ? NULL : req->route;
    return (!refusal || will_redraw(req, refusal)) && sf_body_wanted(req);
}

static bool feed(sf_exchange *exchange, const char *data, ssize_t count)
{
    return sf_body_feed(exchange->request, data, count);
}

/* Has the route's form show the refusal. */
static sf_response *redraw(sf_request *req, const sf_response *refusal)
{
    req->answer->refusal = refusal;
    sf_response *response = req->route->form(req);
    sf_request_end_transaction(req, false);
    return response ? response : sf_request_mistake(req, "the form returned NULL");
}

/* Gives an error its body. */
static sf_response *draw(sf_request *req, sf_response *response)
{
    if (response->error && !req->answer->page && !sf_request_is_navigation(req)) {
        sf_error_draw_json(req, response);
    } else if (response->error) {
        /* The top of every page says who is signed in. */
        if (!sf_request_failed(req))
            sf_request_user(req);
        sf_error_draw_page(req, response);
    }
    return response;
}

/* Anyone can cause refusals and cuts at will, so only a few a second are logged. */
static bool may_log_refusal(dispatch *self)
{
    sf_site *site = self->request.site;
    return sf_log_gate_pass(&site->refusal_lines, sf_clock_monotonic(site->options.clock),
                            &self->skipped);
}

/* Logs why the request failed, unless that was a mistake, which is logged when it is made. */
static sf_status report_failure(sf_request *req)
{
    if (req->scope.mistake && !sf_arena_failed(req->arena))
        return SF_INVALID;
    sf_error cause = sf_request_failure(req);
    if (sf_request_may_log_failure(req))
        sf_request_log(req, SF_LOG_ERROR, "%s %s: %s", req->in->method, req->in->path,
                       cause.message);
    return cause.status;
}

/* Replaces all that the handler made, cookies too, since it may rest on what was never stored. */
static sf_response *replace_failed(sf_request *req)
{
    sf_status cause = sf_share_was_refused(req) ? SF_UNAVAILABLE : report_failure(req);
    req->answer->headers.count = 0;
    sf_response *response =
        cause == SF_UNAVAILABLE
            ? sf_reply_unavailable(req)
            : sf_reply_error(req, 500, NULL, SF_MSG("Something went wrong on our side."));
    if (req->route->failure)
        response->error = sf_translate(req, req->route->failure);
    return draw(req, response);
}

static sf_response *respond(dispatch *self, bool turned_away)
{
    sf_request *req = &self->request;
    sf_response *response = turned_away      ? sf_reply_unavailable(req)
                            : self->response ? self->response
                                             : run_from_body(req);
    sf_request_end_transaction(req, response->status < 400);

    /* A request that has had its verdict pays for it, even if the page for that cannot be drawn. */
    bool judged = !sf_request_failed(req) && response->status != 503;
    if (!sf_request_failed(req) && !turned_away && will_redraw(req, response))
        response = redraw(req, response);
    if (!sf_request_failed(req))
        response = draw(req, response);
    sf_share_close(req);
    if (sf_request_failed(req))
        response = replace_failed(req);
    if (response->status == 503 && !judged)
        sf_gate_give_back(req);
    if (sf_error_is_for_app(req, response)) {
        response = sf_error_shape(req, response);
        if (sf_request_failed(req))
            response = replace_failed(req);
    }

    if (req->site->wrapper)
        req->site->wrapper->settle(req, response);
    sf_origin_share(req);
    sf_limit_tell(req, response);
    return response;
}

static sf_outgoing run_request(dispatch *self, bool turned_away)
{
    sf_request *req = &self->request;
    sf_scope *outer = sf_scope_enter(&req->scope);
    const sf_response *response = respond(self, turned_away);
    sf_scope_enter(outer);

    if (self->logged && response->status >= 400)
        self->logged = may_log_refusal(self);
    req->scope.id_logged |= self->logged;
    sf_outgoing out = sf_response_finish(req, response);
    if (sf_arena_failed(req->arena))
        out = sf_out_of_memory;

    self->elapsed = self->started ? sf_clock_microseconds() - self->started : 0;
    if (self->dispatcher->traffic)
        sf_traffic_count(self->dispatcher->traffic, req->entry, out.status, self->elapsed);
    return out;
}

static void leave_places(sf_exchange *exchange)
{
    sf_places_leave(&exchange->request->answer->places);
}

static void run(sf_exchange *exchange)
{
    sf_outgoing *out = &exchange->out;
    *out = exchange->request ? run_request((dispatch *)exchange->request, exchange->turned_away)
                             : sf_out_of_memory;
    out->head_only =
        out->status == 204 || out->status == 304 || strcmp(exchange->in.method, "HEAD") == 0;
    exchange->finish_blocks =
        exchange->request && (exchange->request->extras.hooks || exchange->request->meter);
    if (exchange->request && (!out->body.source || out->head_only))
        sf_meter_end(exchange->request, (sf_outcome){ .status = out->status }, false);
    if (out->body.source && out->body.source->detach)
        out->body.source->detach(out->body.source, exchange->request);
    if (exchange->request && exchange->request->answer->places)
        exchange->before_end = leave_places;
}

static void log_request(dispatch *self, int status, sf_ending ending)
{
    sf_request *req = &self->request;
    char id[SF_SCOPE_ID_SIZE];
    sf_log_field fields[9] = {
        { .name = "id", .text = sf_scope_id(&req->scope, id) },
        { .name = "method", .text = req->in->method },
        { .name = "path", .text = req->in->path },
        { .name = "status", .number = status },
        { .name = "us", .number = self->elapsed },
        { .name = "client", .text = sf_request_client(req) },
    };
    sf_log_field *next = fields + 6;
    if (ending)
        *next++ = (sf_log_field){ .name = "cut", .text = sf_ending_name(ending) };
    if (self->skipped)
        *next = (sf_log_field){ .name = "skipped", .number = self->skipped };
    sf_logger_write(&req->site->logger, ending ? SF_LOG_WARN : SF_LOG_INFO,
                    ending ? "response cut" : "request", fields);
}

static void finish(sf_exchange *exchange, sf_ending ending)
{
    dispatch *self = (dispatch *)exchange->request;
    if (!self)
        return;
    if (ending && self->dispatcher->traffic)
        sf_traffic_count_cut(self->dispatcher->traffic, self->request.entry, ending);
    if (self->logged || (ending && may_log_refusal(self)))
        log_request(self, exchange->out.status, ending);
    if (self->request.extras.hooks)
        sf_extras_run_hooks(&self->request,
                            (sf_outcome){ exchange->out.status, ending != SF_ENDED_WHOLE });
    bool broke_off = ending == SF_ENDED_FAILED || ending == SF_ENDED_STOPPING;
    sf_meter_end(&self->request, (sf_outcome){ exchange->out.status, broke_off }, true);
}

sf_responder sf_dispatcher_responder(sf_dispatcher *dispatcher)
{
    return (sf_responder){ admit, feed, run, finish, dispatcher };
}
