#include "base/arena.h"
#include "http/request.h"
#include "i18n/text.h"
#include "net/percent.h"

#define HOST_PREFIX "__Host-"

enum { COOKIE_CAP = 4096 }; /* browsers drop a larger one without a word */

/* Over https only a `__Host-` cookie is believed, since a neighbouring host can plant any other. */
static bool has_host_prefix(const sf_request *req, const char *name)
{
    return req->site->https && strcmp(name, "locale") != 0;
}

const char *sf_request_cookie(sf_request *req, const char *name)
{
    sf_span cookies = sf_span_of(sf_request_header(req, "Cookie"));
    if (cookies.data && has_host_prefix(req, name))
        name = sf_arena_printf(req->arena, HOST_PREFIX "%s", name);

    while (cookies.data) {
        sf_span value = sf_span_cut(&cookies, ';');
        sf_span found = sf_span_trim(sf_span_cut(&value, '='));
        if (!value.data || !sf_span_equal(found, sf_span_of(name)))
            continue;

        value = sf_span_trim(value);
        if (value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"')
            value = (sf_span){ value.data + 1, value.size - 2 };
        value = sf_percent_decode(req->arena, value, false);
        return value.data && sf_text_is_valid(value) ? value.data : NULL;
    }
    return NULL;
}

void sf_reply_cookie(sf_request *req, const sf_cookie *cookie)
{
    const char *value = sf_text_url_encode(req->arena, cookie->value ? cookie->value : "");
    if (!value || !sf_is_token(cookie->name) ||
        strlen(HOST_PREFIX) + strlen(cookie->name) + strlen(value) > COOKIE_CAP) {
        sf_request_mistake(req, "a cookie needs a plain name and at most %d bytes of UTF-8",
                           COOKIE_CAP);
        return;
    }

    sf_buffer *lines = &req->reply_headers;
    sf_buffer_printf(lines, "Set-Cookie: %s%s=%s; Path=/; SameSite=Lax%s%s",
                     has_host_prefix(req, cookie->name) ? HOST_PREFIX : "", cookie->name, value,
                     cookie->forScripts ? "" : "; HttpOnly", req->site->https ? "; Secure" : "");
    if (!cookie->value || cookie->maxAge) {
        sf_buffer_add_text(lines, "; Max-Age=");
        sf_buffer_add_number(lines,
                             cookie->value && cookie->maxAge > 0 ? (uint64_t)cookie->maxAge : 0);
    }
    sf_buffer_add_text(lines, "\r\n");
    req->private_reply = true;
}
