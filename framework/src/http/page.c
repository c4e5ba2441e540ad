#include "http/page.h"

#include "base/arena.h"
#include "http/wrapper.h"
#include "i18n/language.h"

#include <sf/text.h>

static const sf_header page_headers[] = {
    { "Content-Security-Policy",
      "default-src 'none'; style-src 'self'; img-src 'self' data:; script-src 'self'; "
      "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'" },
    /* With no-referrer our own forms would send `Origin: null`. */
    { "Referrer-Policy", "strict-origin" },
    { "Cache-Control", "no-store" },
};

const char *sf_page_address(sf_request *req)
{
    const sf_incoming *in = req->in;
    const char *address = sf_arena_printf(req->arena, "%s%s%s", in->path, in->query ? "?" : "",
                                          in->query ? in->query : "");
    bool can_get = sf_method_is_safe(in->method) || req->has_page;
    return can_get && sf_path_is_local(address) ? address : NULL;
}

static const char *query_to(sf_request *req, const char *next)
{
    next = sf_text_url_encode(req->arena, next);
    return next ? sf_arena_printf(req->arena, "?next=%s", next) : "";
}

sf_response *sf_page_to_sign_in(sf_request *req, const char *next)
{
    if (next && !req->route->page && req->site->download_path)
        next = sf_arena_printf(req->arena, "%s%s", req->site->download_path, query_to(req, next));
    sf_response *response = sf_reply_redirect(
        req, sf_arena_printf(req->arena, "%s%s", req->site->sign_in_path, query_to(req, next)));
    response->to_sign_in = req->answer->personal = true;
    return response;
}

const char *sf_page_wait(sf_request *req, int64_t seconds)
{
    long long minutes = (seconds + 59) / 60;
    long long hours = (minutes + 59) / 60;
    if (seconds < 120)
        return sf_arena_printf(req->arena,
                               sf_translate_plural(req, "You can try again in %lld second.",
                                                   "You can try again in %lld seconds.", seconds),
                               (long long)seconds);
    if (minutes < 180)
        return sf_arena_printf(req->arena,
                               sf_translate_plural(req, "You can try again in %lld minute.",
                                                   "You can try again in %lld minutes.", minutes),
                               minutes);
    return sf_arena_printf(req->arena,
                           sf_translate_plural(req, "You can try again in %lld hour.",
                                               "You can try again in %lld hours.", hours),
                           hours);
}

static json_t *refusal_data(sf_request *req, const sf_response *refusal)
{
    const char *wait = refusal->retry_after ? sf_page_wait(req, refusal->retry_after) : NULL;
    return json_pack("{s:i, s:s, s:O*, s:O*}", "status", refusal->status, "error", refusal->error,
                     "wait", sf_json_optional(req->arena, wait), "fieldErrors",
                     refusal->field_errors);
}

/* SF_JSON's pairs end with the block that they are in. */
static sf_data lasting(sf_arena *arena, sf_data object)
{
    object.pointer =
        sf_arena_copy(arena, object.pointer, 2 * (size_t)object.integer * sizeof object);
    return object.pointer ? object : SF_DATA(NULL);
}

static sf_data common_data(sf_request *req)
{
    sf_arena *arena = req->arena;
    const sf_user *user = req->user;
    const char *language = sf_request_language(req);
    /* clang-format off */
    return lasting(arena, SF_JSON(
        "base", req->site->base_path,
        "app", req->site->options.name,
        "language", language,
        "languageIs", lasting(arena, SF_JSON(language, (bool)true)),
        "signIn", req->site->sign_in_path,
        "user", user ? lasting(arena, SF_JSON("id", user->id, "email", user->email)) : SF_DATA(NULL),
        "path", req->in->path,
        "query", req->in->query));
    /* clang-format on */
}

/* A sign-in page says where its user is heading. Any other `nextQuery` is an app's own business. */
static const char *next_query(sf_request *req, const json_t *data)
{
    const char *given = json_string_value(json_object_get(data, "nextQuery"));
    if (given && (!*given || strncmp(given, "?next=", 6) == 0))
        return given;
    /* Signing in leads to the home page anyway. */
    bool is_home = strcmp(req->in->path, "/") == 0 && !req->in->query;
    return req->user || is_home ? "" : query_to(req, sf_page_address(req));
}

/* What a page sees as `sf`, where no name in an app's data can hide it or be mistaken for it. */
static json_t *framework_data(sf_request *req, const json_t *data)
{
    json_t *own =
        sf_json_make(req->arena, SF_JSON("base", req->site->base_path, "direction",
                                         sf_language_direction(sf_request_language(req))));
    const char *address = sf_page_address(req);
    sf_json_set(req->arena, own, "here", json_string_nocheck(address ? address : "/"));
    sf_json_set(req->arena, own, "nextQuery", json_string_nocheck(next_query(req, data)));
    return own;
}

sf_bytes sf_page_render(sf_request *req, const char *name, const json_t *data)
{
    sf_buffer body = { .arena = req->arena };
    sf_error error;
    if (!sf_arena_failed(req->arena) &&
        sf_templates_render(req->site->templates, &body, name, req->language, data,
                            &req->page_parts, &error) != SF_OK)
        sf_request_mistake(req, "%s", error.message);
    return (sf_bytes){ sf_buffer_text(&body), body.size };
}

json_t *sf_page_data(sf_request *req, json_t *own)
{
    sf_arena *arena = req->arena;
    const sf_response *refusal = req->answer->refusal;
    req->page_parts.defaults = common_data(req);
    json_t *all = sf_json_keep(arena, json_object());
    if (json_object_update(all, own) != 0 ||
        (refusal && json_object_update(all, sf_json_keep(arena, refusal_data(req, refusal))) != 0))
        sf_arena_fail(arena);
    sf_json_set(arena, all, "sf", json_incref(framework_data(req, own)));
    return all;
}

void sf_page_send(sf_request *req, sf_response *response, sf_bytes html)
{
    req->translated = true;
    response->type = "text/html; charset=utf-8";
    response->body.bytes = html;
    sf_headers_add_all(&response->headers, page_headers, SF_COUNT(page_headers));
}

void sf_error_draw_page(sf_request *req, sf_response *response)
{
    req->answer->refusal = response;
    if (response->field_errors)
        response->error = sf_translate(req, "Something in this address or form is not valid.");
    json_t *data = sf_page_data(req, sf_json_make(req->arena, SF_JSON()));
    sf_page_send(req, response,
                 req->site->wrapper
                     ? req->site->wrapper->render_error(req, data)
                     : sf_page_add_tokens(req, sf_page_render(req, "error.html", data)));
}
