#include "dispatch/dispatch.h"

#include "base/clock.h"
#include "dispatch/origin.h"
#include "dispatch/phases.h"
#include "http/request.h"

#include <sf/crypto.h>

static sf_response *refuse_fault(sf_request *req)
{
    switch (req->in->fault) {
    case SF_FAULT_HEADER_FLOOD:
        return sf_reply_error(req, 431, NULL, SF_MSG("The request has too many header lines."));
    case SF_FAULT_BAD_HEADER:
        return sf_reply_error(req, 400, "invalid_header",
                              SF_MSG("The request has a malformed header line."));
    default:
        return sf_reply_error(
            req, 400, "invalid_framing",
            SF_MSG("The request's Content-Length or Transfer-Encoding is invalid or repeated."));
    }
}

static sf_response *refuse_unmatched(sf_request *req, const sf_table *table)
{
    const char *methods = sf_paths_allowed(&table->paths, req->arena, req->in->path);
    if (!*methods) {
        const char *accepted = sf_request_header(req, "Accept");
        req->page = accepted && strncmp(accepted, "text/html", 9) == 0;
        sf_headers_add(&req->reply_headers, "Vary", "Accept");
        return sf_response_not_found(req);
    }

    sf_response *response = sf_origin_preflight(req, methods);
    if (!response) {
        response =
            sf_reply_error(req, 405, NULL, SF_MSG("This address does not take that method."));
        sf_headers_add(&response->headers, "Allow", methods);
    }
    return response;
}

static void end_transaction(sf_request *req)
{
    if (req->db)
        sf_db_rollback(req->db);
}

/* Gives a refusal its body: the route's form with the error in it, or else an error of its own. */
static sf_response *draw(sf_request *req, sf_response *response)
{
    if (response->error && req->may_redraw && req->route->form) {
        req->redraw = response;
        response = req->route->form(req);
        end_transaction(req);
        if (!response)
            return sf_request_mistake(req, "the form returned NULL");
    }
    if (response->error)
        sf_error_draw(req, response);
    return response;
}

static bool gate_passes(const sf_site *site, sf_log_gate *gate, int64_t *skipped)
{
    return sf_log_gate_pass(gate, sf_clock_monotonic(site->options.clock), skipped);
}

/* Replaces all that the handler made, cookies too, since it may rest on what was never stored. */
static sf_response *report_failure(sf_request *req)
{
    sf_error cause = { SF_NO_MEMORY, "out of memory" };
    int64_t skipped;
    bool in_database = !sf_arena_failed(req->arena) && !req->scope.mistake && req->db &&
                       sf_db_status(req->db, &cause) != SF_OK;
    if ((in_database || sf_arena_failed(req->arena)) &&
        gate_passes(req->site, &req->site->failure_lines, &skipped))
        sf_request_log(req, SF_LOG_ERROR, "%s %s: %s", req->in->method, req->in->path,
                       cause.message);

    req->reply_headers = (sf_buffer){ .arena = req->arena };
    req->may_redraw = false;
    return draw(req,
                in_database && cause.status == SF_UNAVAILABLE
                    ? sf_reply_unavailable(req)
                    : sf_reply_error(req, 500, NULL, SF_MSG("Something went wrong on our side.")));
}

static void log_request(sf_request *req, int status, int64_t microseconds, int64_t skipped)
{
    const sf_log_field fields[] = {
        { .name = "id", .text = sf_scope_id(&req->scope, (char[SF_SCOPE_ID_SIZE]){ 0 }) },
        { .name = "method", .text = req->in->method },
        { .name = "path", .text = req->in->path },
        { .name = "status", .number = status },
        { .name = "us", .number = microseconds },
        { .name = "client", .text = sf_request_client(req) },
        { .name = skipped ? "skipped" : NULL, .number = skipped },
        { 0 },
    };
    sf_logger_write(&req->site->logger, SF_LOG_INFO, "request", fields);
}

static sf_response *answer(sf_request *req, const sf_table *table, const sf_entry *entry)
{
    req->route = entry ? entry->route : NULL;
    req->page = entry && entry->route->page;
    sf_response *response = req->in->fault ? refuse_fault(req)
                            : entry        ? sf_phases_run(req, entry)
                                           : refuse_unmatched(req, table);
    if (req->db && response->status < 400)
        sf_db_expect_committed(req->db);
    end_transaction(req);

    if (!sf_request_failed(req))
        response = draw(req, response);
    if (sf_request_failed(req))
        response = report_failure(req);
    sf_origin_share(req);
    return response;
}

/* An id is no secret, and random bytes are slow, so each thread counts on from a random start. */
static void open_scope(sf_request *req, const sf_route *route)
{
    static _Thread_local uint64_t last_id;
    if (!last_id && !sf_random_bytes(&last_id, sizeof last_id))
        last_id = (uint64_t)sf_clock_microseconds() << 16;
    req->scope = (sf_scope){
        .edition = &req->site->edition,
        .kind = route->method,
        .name = route->path,
        .file = route->file,
        .line = route->line,
        .id = ++last_id,
    };
    sf_arena_set_scope(req->arena, &req->scope);
}

void sf_dispatch(void *context, sf_arena *arena, const sf_incoming *in, sf_outgoing *out)
{
    const sf_dispatcher *dispatcher = context;
    sf_site *site = dispatcher->site;
    bool logged = site->logger.level <= SF_LOG_INFO;
    int64_t started = logged || dispatcher->traffic ? sf_clock_microseconds() : 0;

    sf_request *req = sf_arena_alloc(arena, sizeof *req);
    if (!req)
        return;
    req->site = site;
    req->arena = req->reply_headers.arena = arena;
    req->in = in;

    const sf_entry *entry =
        in->fault ? NULL
                  : sf_paths_match(&dispatcher->table.paths, in->method, in->path, &req->input);
    open_scope(req, entry ? entry->route : &(sf_route){ .method = "no", .path = "route" });
    sf_scope *outer = sf_scope_enter(&req->scope);
    const sf_response *response = answer(req, &dispatcher->table, entry);
    sf_scope_enter(outer);

    /* Anyone can cause refusals at will, so only a few a second are logged. */
    int64_t skipped = 0;
    logged =
        logged && (response->status < 400 || gate_passes(site, &site->refusal_lines, &skipped));
    req->scope.id_logged |= logged;
    sf_response_write(req, response, out);

    int status = sf_arena_failed(arena) ? 500 : response->status;
    int64_t elapsed = started ? sf_clock_microseconds() - started : 0;
    if (dispatcher->traffic)
        sf_traffic_count(dispatcher->traffic, entry, status, elapsed);
    if (logged)
        log_request(req, status, elapsed, skipped);
}
