#include "http/response.h"

#include "base/arena.h"

#include <sf/text.h>

enum { COOKIE_CAP = 4096 }; /* browsers drop a larger one without a word */

#define OUT_OF_MEMORY "{\"error\":\"The server is out of memory.\"}"

const sf_outgoing sf_out_of_memory = {
    .status = 500,
    .headers = { .items = (sf_header[]){ { "Content-Type", "application/json" } }, .count = 1 },
    .body.bytes = { OUT_OF_MEMORY, sizeof OUT_OF_MEMORY - 1 },
};

static sf_response *make(sf_request *req, int status)
{
    sf_response *response = sf_arena_alloc(req->arena, sizeof *response);
    if (!response)
        response = &req->answer->spare;
    *response = (sf_response){ .status = status, .headers.arena = req->arena };
    return response;
}

sf_response *sf_request_mistake(sf_request *req, const char *format, ...)
{
    /* Whatever goes wrong after a first failure is its echo, and would hide the cause. */
    if (!sf_request_failed(req)) {
        va_list args;
        va_start(args, format);
        sf_vmistake(req->arena, format, args);
        va_end(args);
    }
    return make(req, 500);
}

sf_response *sf_response_new(sf_request *req, int status)
{
    if (status < 200 || status > 599)
        return sf_request_mistake(req, "%d is not a status from 200 to 599", status);
    return make(req, status);
}

int sf_response_status(const sf_response *response)
{
    return response ? response->status : 0;
}

void sf_reply_header(sf_request *req, const char *name, const char *value)
{
    sf_headers_add_checked(&req->answer->headers, name, value);
}

void sf_reply_cookie(sf_request *req, const sf_cookie *cookie)
{
    const char *value = sf_text_url_encode(req->arena, cookie->value ? cookie->value : "");
    if (!value || !sf_is_token(cookie->name) ||
        strlen(req->site->cookie_prefix) + strlen(cookie->name) + strlen(value) > COOKIE_CAP) {
        sf_request_mistake(req, "a cookie needs a plain name and at most %d bytes of UTF-8",
                           COOKIE_CAP);
        return;
    }

    sf_buffer line = { .arena = req->arena };
    sf_buffer_printf(&line, "%s=%s; Path=/; SameSite=Lax%s%s", sf_cookie_name(req, cookie->name),
                     value, cookie->forScripts ? "" : "; HttpOnly",
                     req->site->https ? "; Secure" : "");
    if (!cookie->value || cookie->maxAge) {
        sf_buffer_add_text(&line, "; Max-Age=");
        sf_buffer_add_number(&line,
                             cookie->value && cookie->maxAge > 0 ? (uint64_t)cookie->maxAge : 0);
    }
    sf_headers_add(&req->answer->headers, "Set-Cookie", sf_buffer_text(&line));
    req->answer->personal = true;
}

bool sf_answer_is_personal(const sf_request *req)
{
    return req->answer->personal || req->user;
}

/* A header that the app has set itself takes the place of ours. */
static void add_default(const sf_request *req, sf_headers *all, const char *name, const char *value)
{
    if (!req->answer->headers.count || !sf_headers_find(&req->answer->headers, name))
        sf_headers_add(all, name, value);
}

/* Whether a page of the site could load content of this type as a script or a style sheet. */
static bool is_loadable(const char *type)
{
    for (const char *const *part =
             SF_NAMES("javascript", "ecmascript", "jscript", "livescript", "text/css");
         *part; part++)
        if (strcasestr(type, *part))
            return true;
    return false;
}

/* A browser obeys every policy that it gets, so one of the app's cannot lift this. */
static void sandbox(sf_headers *all)
{
    bool is_pdf = false;
    for (size_t i = 0, types = 0; i < all->count; i++) {
        sf_header *header = &all->items[i];
        if (strcasecmp(header->name, "Content-Type") != 0)
            continue;
        is_pdf = !types++ && strcasecmp(header->value, "application/pdf") == 0;
        if (is_loadable(header->value))
            header->value = "text/plain; charset=utf-8";
    }
    /* A PDF runs nothing as the site, and a sandbox can keep a browser's viewer from opening it. */
    if (!is_pdf)
        sf_headers_add(all, "Content-Security-Policy",
                       "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
                       "img-src 'self' data:; media-src 'self'");
}

sf_outgoing sf_response_finish(sf_request *req, const sf_response *response)
{
    sf_headers all = { .arena = req->arena };
    if (response->type)
        add_default(req, &all, "Content-Type", response->type);
    for (size_t i = 0; i < response->headers.count; i++)
        add_default(req, &all, response->headers.items[i].name, response->headers.items[i].value);
    add_default(req, &all, "X-Content-Type-Options", "nosniff");
    if (sf_answer_is_personal(req) && !sf_headers_find(&response->headers, "Cache-Control"))
        add_default(req, &all, "Cache-Control", "no-store");
    sf_headers_add_all(&all, req->answer->headers.items, req->answer->headers.count);
    if (response->sandboxed)
        sandbox(&all);

    if (req->translated) {
        sf_headers_add(&all, "Content-Language", req->language);
        sf_headers_add(&all, "Vary", "Accept-Language, Cookie");
    }
    char *id = req->scope.id_logged ? sf_arena_alloc(req->arena, SF_SCOPE_ID_SIZE) : NULL;
    if (id)
        sf_headers_add(&all, "X-Request-Id", sf_scope_id(&req->scope, id));
    return (sf_outgoing){ .status = response->status, .headers = all, .body = response->body };
}
