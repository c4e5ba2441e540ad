#include "base/arena.h"
#include "http/fields.h"
#include "http/forms.h"
#include "http/response.h"
#include "json/json.h"

#include <sf/text.h>

static const sf_header page_headers[] = {
    { "Content-Security-Policy",
      "default-src 'none'; style-src 'self'; img-src 'self' data:; script-src 'self'; "
      "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'" },
    /* With no-referrer our own forms would send `Origin: null`. */
    { "Referrer-Policy", "strict-origin" },
    { "Cache-Control", "no-store" },
};

static const char *wait_sentence(sf_request *req, int64_t seconds)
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
    const char *wait = refusal->retry_after ? wait_sentence(req, refusal->retry_after) : NULL;
    return json_pack("{s:i, s:s, s:s*, s:O*, s:O*}", "status", refusal->status, "error",
                     refusal->error, "wait", wait, "fieldErrors", refusal->field_errors, "form",
                     sf_fields_echo(req));
}

static json_t *common_data(sf_request *req)
{
    const sf_user *user = req->user;
    const char *language = sf_request_language(req);
    json_t *data = json_pack("{s:s*, s:s, s:s, s:{s:b}, s:s*}", "app", req->site->options.name,
                             "base", req->site->base_path, "language", language, "languageIs",
                             language, true, "signIn", req->site->sign_in_path);
    if (data && user)
        sf_json_set(req->arena, data, "user",
                    json_pack("{s:s, s:s*}", "id", user->id, "email", user->email));
    if (data)
        sf_json_set(req->arena, data, "path", json_string_nocheck(req->in->path));
    if (data && req->in->query)
        sf_json_set(req->arena, data, "query", json_string_nocheck(req->in->query));
    return data;
}

/* A sign-in page says where its user is heading. Any other `nextQuery` is an app's own business. */
static const char *next_query(sf_request *req, const json_t *data)
{
    const char *given = json_string_value(json_object_get(data, "nextQuery"));
    if (given && (!*given || strncmp(given, "?next=", 6) == 0))
        return given;
    /* Signing in leads to the home page anyway. */
    bool is_home = strcmp(req->in->path, "/") == 0 && !req->in->query;
    return req->user || is_home ? "" : sf_page_next_query(req);
}

/* What a page sees as `sf`, where no name in an app's data can hide it or be mistaken for it. */
static json_t *framework_data(sf_request *req, const json_t *data)
{
    json_t *own = sf_json_make(req->arena, SF_JSON("base", req->site->base_path));
    const char *address = sf_page_address(req);
    sf_json_set(req->arena, own, "here", json_string_nocheck(address ? address : "/"));
    sf_json_set(req->arena, own, "nextQuery", json_string_nocheck(next_query(req, data)));
    return own;
}

static sf_buffer render(sf_request *req, const char *name, const json_t *data)
{
    sf_buffer body = { .arena = req->arena };
    sf_error error;
    if (!sf_arena_failed(req->arena) && sf_templates_render(req->site->templates, &body, name,
                                                            req->language, data, &error) != SF_OK)
        sf_request_mistake(req, "%s", error.message);
    return body;
}

/* Draws the template `name` as the response's body, with what every page sees. */
static void draw(sf_request *req, sf_response *response, const char *name, json_t *data)
{
    response->type = "text/html; charset=utf-8";
    sf_arena *arena = req->arena;
    const sf_response *refusal = req->answer->refusal;
    json_t *all = sf_json_keep(arena, common_data(req));
    if (json_object_update(all, data) != 0 ||
        (refusal && json_object_update(all, sf_json_keep(arena, refusal_data(req, refusal))) != 0))
        sf_arena_fail(arena);

    json_t *own = framework_data(req, data);
    sf_json_set(arena, all, "sf", json_incref(own));
    if (response != refusal)
        sf_flash_show(req, own);
    sf_draft_show(req, all, response == refusal);

    /* Users' text cannot be mistaken for this attribute, since its quotes are escaped. */
    sf_buffer body = render(req, name, all);
    if (response != refusal && strstr(sf_buffer_text(&body), " id=\"" SF_MAIN_FORM "\"")) {
        sf_json_set(arena, own, "mainForm", json_string(SF_MAIN_FORM));
        body = render(req, name, all);
    }

    req->translated = true;
    response->body.bytes = sf_form_add_tokens(req, (sf_bytes){ body.data, body.size });
    sf_headers_add_all(&response->headers, page_headers, SF_COUNT(page_headers));
}

void sf_error_draw_page(sf_request *req, sf_response *response)
{
    req->answer->refusal = response;
    if (response->field_errors)
        response->error = sf_translate(req, "Something in this address or form is not valid.");
    draw(req, response, "error.html", sf_json_make(req->arena, SF_JSON()));
}

sf_response *sf_reply_template(sf_request *req, int status, const char *name, sf_data data)
{
    json_t *object = sf_json_make(req->arena, data);
    if (!name || !json_is_object(object))
        return sf_request_mistake(req, "a page needs a template's name, and an object as its data");

    const sf_response *refusal = req->answer->refusal;
    sf_response *response = sf_response_new(req, refusal ? refusal->status : status);
    if (refusal)
        sf_headers_add_all(&response->headers, refusal->headers.items, refusal->headers.count);
    sf_request_user(req); /* the top of every page says who is signed in */
    draw(req, response, name, object);
    return response;
}
