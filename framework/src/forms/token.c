/*
 * A form's token, and the other things that all of its steps need. A token is "SEALED.DIGEST", and
 * then ".DRAFT.VERSION" if it has an origin. sf-forms.js reads the version too.
 */
#include "app/app.h"
#include "crypto/secret.h"
#include "forms/forms.h"
#include "http/fields.h"
#include "template/mark.h"

#include <sf/crypto.h>

#define BROWSER_COOKIE "sf_browser"
#define TOKEN_FIELD "sf_form"
#define TOKEN_PURPOSE "sf form token"
#define REPLACING "r" /* follows the version */

enum { SMALL_BODY = 1 << 20, BROWSER_ID_LENGTH = 43, LONGEST_PART = 64 };

sf_form *sf_form_of(sf_request *req)
{
    if (!req->form)
        req->form = sf_arena_alloc(req->arena, sizeof *req->form);
    return req->form;
}

const char *sf_form_id_in_cookie(sf_request *req, const char *name)
{
    const char *id = sf_request_cookie(req, name);
    return id && strlen(id) == BROWSER_ID_LENGTH ? id : NULL;
}

const char *sf_form_browser(sf_request *req, bool give)
{
    const char *id = sf_form_id_in_cookie(req, BROWSER_COOKIE);
    if (!id && give && !req->form->new_browser) {
        req->form->new_browser = sf_random_token(req->arena);
        sf_reply_cookie(req,
                        &(sf_cookie){ .name = BROWSER_COOKIE, .value = req->form->new_browser });
    }
    return id ? id : req->form->new_browser;
}

bool sf_form_has_type(sf_request *req, const char *type)
{
    sf_span sent = sf_span_of(sf_request_header(req, "Content-Type"));
    return sf_span_is(sf_span_trim(sf_span_cut(&sent, ';')), type);
}

bool sf_form_is_small(const sf_request *req)
{
    return !req->route->upload.max && req->in->body_size != SF_BODY_CHUNKED &&
           req->in->body_size <= SMALL_BODY;
}

const char *sf_form_text(sf_request *req, const char *name)
{
    return json_string_value(json_array_get(json_object_get(sf_fields_posted(req), name), 0));
}

const char *sf_form_value_among(sf_arena *arena, sf_span pieces, char separator, const char *name)
{
    sf_span found = { 0 };
    while (pieces.size) {
        sf_span value = sf_span_cut(&pieces, separator);
        if (sf_span_is(sf_span_cut(&value, '='), name))
            found = sf_span_trim(value);
    }
    return found.size ? sf_arena_copy(arena, found.data, found.size) : NULL;
}

static const char *posted_token(sf_request *req)
{
    const char *token = sf_form_text(req, TOKEN_FIELD);
    if (token && *token)
        return token;
    /* This encoding has a line for each field, and the token's is the first. */
    sf_bytes body = sf_form_has_type(req, "text/plain") ? sf_request_body(req) : (sf_bytes){ 0 };
    sf_span lines = { body.data, body.size };
    token = sf_form_value_among(req->arena, sf_span_cut(&lines, '\n'), '\n', TOKEN_FIELD);
    return token ? token
                 : sf_form_value_among(req->arena, sf_span_of(req->in->query), '&', TOKEN_FIELD);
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
    const sf_form *form = req->form;
    if (form->owner)
        return strcmp(form->owner, id) == 0;
    const char *start = token_of(req->arena, sealed_in(form->token), id);
    return *start && strncmp(form->token, start, strlen(start)) == 0;
}

/* The hexadecimal digits that the part starts with, or NULL. They go into HTML as they are. */
static const char *digits_in(sf_arena *arena, sf_span part)
{
    size_t size = part.size ? strspn(part.data, "0123456789abcdef") : 0;
    return size && size <= LONGEST_PART ? sf_arena_copy(arena, part.data, size) : NULL;
}

void sf_form_read_token(sf_request *req)
{
    sf_form *form = req->form;
    if (!(form->token = posted_token(req)))
        return;
    const sf_app *app = req->site->app;
    sf_span rest = sf_span_of(form->token);
    const char *sealed = sf_arena_copy(req->arena, form->token, sf_span_cut(&rest, '.').size);
    form->owner = sf_app_unseal_recent(app, req->arena, TOKEN_PURPOSE, sealed);
    form->proved = form->owner;
    if (!form->owner)
        form->owner = sf_app_unseal(app, req->arena, TOKEN_PURPOSE, sealed);

    sf_span_cut(&rest, '.');
    form->origin.draft = digits_in(req->arena, sf_span_cut(&rest, '.'));
    form->origin.version = req->form_version = digits_in(req->arena, rest);
    form->origin.replacing = rest.size && rest.data[rest.size - 1] == *REPLACING;
}

static const char *new_token(void *request)
{
    sf_request *req = request;
    const sf_user *user = sf_request_failed(req) ? req->user : sf_request_user(req);
    const char *id = user ? user->id : "";
    const char *sealed = sf_app_seal(req->site->app, req->arena, TOKEN_PURPOSE, id);
    if (!sealed)
        return NULL;
    sf_form_browser(req, true);
    const char *token = token_of(req->arena, sf_span_of(sealed), id);
    const sf_form_origin *origin = &req->form->origin;
    if (!origin->draft && !origin->version)
        return token;
    return sf_arena_printf(req->arena, "%s.%s.%s%s", token, origin->draft ? origin->draft : "",
                           origin->version ? origin->version : "",
                           origin->replacing ? REPLACING : "");
}

sf_bytes sf_form_add_tokens(sf_request *req, sf_bytes html)
{
    if (!sf_form_of(req))
        return html;
    const char *base = strstr(req->site->base_url, "://");
    base = base ? base + 3 : "";
    const sf_mark mark = {
        .name = TOKEN_FIELD,
        .value = new_token,
        .context = req,
        .hosts = SF_NAMES(sf_arena_copy(req->arena, base, strcspn(base, "/")),
                          sf_request_header(req, "Host")),
        /* After Back, a browser would put old text into a form that names the newer version. */
        .attributes = req->form->origin.version ? " autocomplete=\"off\" data-sf-versioned" : NULL,
        .query = req->in->query,
    };
    sf_span marked = sf_mark_forms(req->arena, (sf_span){ html.data, html.size }, &mark);
    return (sf_bytes){ marked.data, marked.size };
}

const char *sf_form_row_id(sf_request *req, const char *browser, const char *text)
{
    if (!browser)
        return NULL;
    text = sf_arena_printf(req->arena, "%s %s %s", req->site->app->id, req->in->path, text);
    return sf_hmac_sha256(req->arena, browser, strlen(browser), text, strlen(text));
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
    if (sf_db_status(db, &cause) == SF_OK)
        return true;
    if (sf_request_may_log_failure(req))
        sf_request_log(req, SF_LOG_ERROR, "%s %s: %s", req->in->method, req->in->path,
                       cause.message);
    return false;
}
