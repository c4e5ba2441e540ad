#include "http/forms.h"

#include "base/clock.h"
#include "http/fields.h"
#include "template/mark.h"

#include "forms.sql.h"

#include <sf/crypto.h>
#include <sf/reply.h>
#include <sf/text.h>

#define BROWSER_COOKIE "sf_browser"
#define TOKEN_FIELD "sf_form"
#define LANGUAGE_FIELD "sf_locale"
#define TOKEN_PURPOSE "sf form token"

enum { SMALL_BODY = 1 << 20, BROWSER_ID_LENGTH = 43, YEAR_SECONDS = 365 * 24 * 60 * 60 };

static const char *browser_id(sf_request *req)
{
    const char *id = sf_request_cookie(req, BROWSER_COOKIE);
    return id && strlen(id) == BROWSER_ID_LENGTH ? id : req->post.new_browser;
}

void sf_form_mark_browser(sf_request *req)
{
    if (browser_id(req))
        return;
    req->post.new_browser = sf_random_token(req->arena);
    sf_reply_cookie(req, &(sf_cookie){ .name = BROWSER_COOKIE, .value = req->post.new_browser });
}

static bool is_from_browser(sf_request *req)
{
    return browser_id(req) || sf_request_is_navigation(req);
}

bool sf_form_is_posted(sf_request *req)
{
    return (req->route->form || req->route->once) && !sf_method_is_safe(req->in->method) &&
           is_from_browser(req);
}

static bool has_type(sf_request *req, const char *wanted)
{
    sf_span type = sf_span_of(sf_request_header(req, "Content-Type"));
    return sf_span_is(sf_span_trim(sf_span_cut(&type, ';')), wanted);
}

bool sf_form_may_be_posted(sf_request *req, bool needs_user)
{
    /* A public route that defers its body wants its own limits to come before any reading. */
    return !sf_method_is_safe(req->in->method) &&
           (has_type(req, "application/x-www-form-urlencoded") ||
            has_type(req, "multipart/form-data") || has_type(req, "text/plain")) &&
           (!req->route->deferBody || needs_user || is_from_browser(req));
}

bool sf_form_is_small(const sf_request *req)
{
    return !req->route->upload.max && req->in->body_size != SF_BODY_CHUNKED &&
           req->in->body_size <= SMALL_BODY;
}

static const char *posted_text(sf_request *req, const char *name)
{
    return json_string_value(json_array_get(json_object_get(sf_fields_posted(req), name), 0));
}

/* The value of the last "sf_form=..." among the pieces. A token needs no decoding. */
static const char *token_among(sf_arena *arena, sf_span pieces, char separator)
{
    sf_span token = { 0 };
    while (pieces.size) {
        sf_span value = sf_span_cut(&pieces, separator);
        if (sf_span_is(sf_span_cut(&value, '='), TOKEN_FIELD))
            token = sf_span_trim(value);
    }
    return token.size ? sf_arena_copy(arena, token.data, token.size) : NULL;
}

static const char *posted_token(sf_request *req)
{
    const char *token = posted_text(req, TOKEN_FIELD);
    if (token && *token)
        return token;
    /* This encoding has a line for each field, and the token's is the first. */
    sf_bytes body = has_type(req, "text/plain") ? sf_request_body(req) : (sf_bytes){ 0 };
    sf_span lines = { body.data, body.size };
    token = token_among(req->arena, sf_span_cut(&lines, '\n'), '\n');
    return token ? token : token_among(req->arena, sf_span_of(req->in->query), '&');
}

/* The seal proves whose a draft is. The digest says whose the form is under any secret. */
static const char *token_of(sf_arena *arena, sf_span sealed, const char *id)
{
    const char *text = sf_arena_printf(arena, "%.*s %s", (int)sealed.size, sealed.data, id);
    const char *digest = sf_sha256(arena, text, strlen(text));
    return sf_arena_printf(arena, "%.*s.%.32s", (int)sealed.size, sealed.data,
                           digest ? digest : "");
}

static sf_span sealed_in(const char *token)
{
    return (sf_span){ token, strcspn(token, ".") };
}

bool sf_form_was_drawn_for(sf_request *req, const char *id)
{
    const sf_post *post = &req->post;
    return post->owner ? strcmp(post->owner, id) == 0
                       : strcmp(post->token, token_of(req->arena, sealed_in(post->token), id)) == 0;
}

void sf_form_read(sf_request *req)
{
    const char *token = req->post.token = posted_token(req);
    if (token)
        req->post.owner = sf_app_unseal(req->site->app, req->arena, TOKEN_PURPOSE,
                                        sf_arena_copy(req->arena, token, sealed_in(token).size));

    const char *language = posted_text(req, LANGUAGE_FIELD);
    if (!language || !req->route->form)
        return;
    req->post.switching = true;
    sf_request_use_language(req, language);
    sf_reply_cookie(
        req, &(sf_cookie){ .name = "locale", .value = req->language, .maxAge = YEAR_SECONDS });
}

static const char *new_token(void *request)
{
    sf_request *req = request;
    const sf_user *user = sf_request_failed(req) ? req->user : sf_request_user(req);
    const char *id = user ? user->id : "";
    const char *sealed = sf_app_seal(req->site->app, req->arena, TOKEN_PURPOSE, id);
    sf_form_mark_browser(req);
    return sealed ? token_of(req->arena, sf_span_of(sealed), id) : NULL;
}

sf_bytes sf_form_add_tokens(sf_request *req, sf_bytes html)
{
    const char *base = strstr(req->site->base_url, "://");
    base = base ? base + 3 : "";
    const sf_mark mark = {
        .name = TOKEN_FIELD,
        .value = new_token,
        .context = req,
        .hosts = SF_NAMES(sf_arena_copy(req->arena, base, strcspn(base, "/")),
                          sf_request_header(req, "Host")),
        .query = req->in->query,
    };
    sf_span marked = sf_mark_forms(req->arena, (sf_span){ html.data, html.size }, &mark);
    return (sf_bytes){ marked.data, marked.size };
}

const char *sf_form_row_id(sf_request *req, const char *text)
{
    const char *browser = browser_id(req);
    if (!browser)
        return NULL;
    return sf_app_sign(req->site->app, req->arena, "sf form row",
                       sf_arena_printf(req->arena, "%s %s %s", browser, req->in->path, text));
}

bool sf_form_may_write(sf_request *req, const char *key, int64_t cost)
{
    static const sf_limit writes = { .limit = 120, .window = "1m", .keyPrefix = "sf.forms" };
    sf_limiter *limiter = sf_request_limiter(req, &writes);
    sf_decision decision = sf_limiter_consume(limiter, key);
    if (decision.allowed && cost > 1)
        sf_limiter_charge(limiter, key, cost - 1);
    return decision.status == SF_OK && decision.allowed;
}

bool sf_form_db_works(sf_request *req, const sf_db *db)
{
    sf_error cause;
    int64_t skipped;
    if (sf_db_status(db, &cause) == SF_OK)
        return true;
    if (sf_log_gate_pass(&req->site->failure_lines, sf_clock_monotonic(req->site->options.clock),
                         &skipped))
        sf_request_log(req, SF_LOG_ERROR, "%s %s: %s", req->in->method, req->in->path,
                       cause.message);
    return false;
}

sf_status sf_forms_sweep(const sf_task *task, sf_error *error)
{
    sf_db_query(task->db, SQL_SWEEP_RESULTS, sf_app_now(task->app));
    sf_db_query(task->db, SQL_SWEEP_DRAFTS, sf_app_now(task->app));
    return sf_db_status(task->db, error);
}

const char *sf_page_address(sf_request *req)
{
    const sf_incoming *in = req->in;
    const char *address = sf_arena_printf(req->arena, "%s%s%s", in->path, in->query ? "?" : "",
                                          in->query ? in->query : "");
    bool can_get = sf_method_is_safe(in->method) || req->post.has_page;
    return can_get && sf_path_is_local(address) ? address : NULL;
}

const char *sf_page_next_query(sf_request *req)
{
    const char *next = sf_method_is_safe(req->in->method) || req->post.token
                           ? sf_text_url_encode(req->arena, sf_page_address(req))
                           : NULL;
    return next ? sf_arena_printf(req->arena, "?next=%s", next) : "";
}
