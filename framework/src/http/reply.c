#include "base/arena.h"
#include "db/rows.h"
#include "http/response.h"
#include "http/wrapper.h"
#include "json/json.h"

#include <sf/text.h>

static sf_response *reply_json(sf_request *req, int status, sf_buffer body)
{
    sf_response *response = sf_response_new(req, status);
    response->type = "application/json";
    response->body.bytes = (sf_bytes){ body.data, body.size };
    return response;
}

sf_response *sf_reply(sf_request *req, int status, sf_data data)
{
    sf_buffer body = { .arena = req->arena };
    sf_buffer_reserve(&body, 128);
    sf_json_write_data(&body, data);
    return reply_json(req, status, body);
}

sf_response *sf_reply_row(sf_request *req, int status, const sf_rows *rows)
{
    /* These two are about the values that were sent, whatever else is stored. */
    sf_constraint violated = sf_rows_violation(rows).kind;
    if (violated == SF_CONSTRAINT_NOT_NULL || violated == SF_CONSTRAINT_CHECK)
        return sf_reply_error(req, 422, NULL, SF_MSG("Some fields need correcting."));
    if (sf_rows_status(rows) == SF_CONFLICT)
        return sf_reply_error(req, 409, NULL,
                              SF_MSG("That conflicts with what is already stored."));
    if (sf_rows_count(rows) == 0)
        return sf_response_not_found(req);
    sf_buffer body = { .arena = req->arena };
    sf_rows_write(&body, rows, 1);
    return reply_json(req, status, body);
}

sf_response *sf_reply_empty(sf_request *req, int status)
{
    return sf_response_new(req, status);
}

/* A form without its token could act for another user, so it is never sent. */
sf_bytes sf_page_add_tokens(sf_request *req, sf_bytes html)
{
    if (req->site->wrapper)
        return req->site->wrapper->add_tokens(req, html);
    if (!html.size || !strcasestr(html.data, "<form"))
        return html;
    sf_request_mistake(req, "the page has a form, so add &sf_forms_module to the app's modules");
    return (sf_bytes){ "", 0 };
}

sf_response *sf_reply_bytes(sf_request *req, int status, const char *type, sf_bytes content)
{
    sf_response *response = sf_response_new(req, status);
    sf_headers_add_checked(&response->headers, "Content-Type", type);
    const char *copy = sf_arena_copy(req->arena, content.data, content.size);
    response->body.bytes = (sf_bytes){ copy, copy ? content.size : 0 };
    response->sandboxed = !req->route->ownPages;
    if (!response->sandboxed && type && strncasecmp(type, "text/html", 9) == 0)
        response->body.bytes = sf_page_add_tokens(req, response->body.bytes);
    return response;
}

sf_response *sf_reply_redirect(sf_request *req, const char *location)
{
    if (!location)
        return sf_request_mistake(req, "a redirect needs a location");

    /* Whatever a URL may not hold is encoded, so a line break in it is only text. */
    sf_buffer url = { .arena = req->arena };
    if (location[0] == '/' && location[1] != '/')
        sf_buffer_add_text(&url, req->site->base_path);
    for (const unsigned char *c = (const unsigned char *)location; *c; c++) {
        if (*c > ' ' && *c < 0x7f && !strchr("\"<>\\", *c))
            sf_buffer_add(&url, c, 1);
        else
            sf_buffer_printf(&url, "%%%02X", *c);
    }
    sf_response *response = sf_response_new(req, 303);
    sf_headers_add(&response->headers, "Location", sf_buffer_text(&url));
    return response;
}

/* What follows the character, written as itself or as its escape. NULL if it is not there. */
static const char *after(const char *text, char plain, const char *escape)
{
    if (text && *text == plain)
        return text + 1;
    return text && strncasecmp(text, escape, 3) == 0 ? text + 3 : NULL;
}

/* A browser or a proxy resolves "..", which could lead out of the path of SF_BASE_URL. */
static bool climbs(const char *path)
{
    for (; !strchr("?#", *path); path++) {
        const char *rest = after(after(after(path, '/', "%2F"), '.', "%2E"), '.', "%2E");
        if (rest && (strchr("?# ", *rest) || after(rest, '/', "%2F")))
            return true;
    }
    return false;
}

bool sf_path_is_local(const char *path)
{
    if (!path || path[0] != '/' || path[1] == '/' || climbs(path))
        return false;
    /* Browsers read a backslash as a slash, and skip tabs and line breaks. */
    for (; *path; path++)
        if (*path == '\\' || (unsigned char)*path < ' ')
            return false;
    return true;
}
