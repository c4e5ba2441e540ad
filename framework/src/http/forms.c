#include "http/forms.h"

#include "base/clock.h"
#include "http/fields.h"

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

bool sf_form_is_posted(sf_request *req)
{
    return (req->route->form || req->route->once) && !sf_method_is_safe(req->in->method) &&
           (browser_id(req) || sf_request_is_navigation(req));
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

void sf_form_read(sf_request *req)
{
    const char *token = posted_text(req, TOKEN_FIELD);
    req->post.owner = sf_app_unseal(req->site->app, req->arena, TOKEN_PURPOSE, token);
    req->post.token = req->post.owner ? token : NULL;

    const char *language = posted_text(req, LANGUAGE_FIELD);
    if (!language || !req->route->form)
        return;
    req->post.switching = true;
    sf_request_use_language(req, language);
    sf_reply_cookie(
        req, &(sf_cookie){ .name = "locale", .value = req->language, .maxAge = YEAR_SECONDS });
}

/* Users' text cannot be mistaken for either attribute, since its quotes are escaped. */
bool sf_form_equip(sf_request *req, const char *html, json_t *data)
{
    if (!strstr(html, "name=\"" TOKEN_FIELD "\""))
        return false;

    sf_form_mark_browser(req);
    const char *token =
        sf_app_seal(req->site->app, req->arena, TOKEN_PURPOSE, req->user ? req->user->id : "");
    sf_json_set(req->arena, data, "formToken", json_string(token));
    if (strstr(html, " id=\"" SF_MAIN_FORM "\""))
        sf_json_set(req->arena, data, "mainForm", json_string(SF_MAIN_FORM));
    return true;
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
