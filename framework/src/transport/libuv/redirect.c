#include "transport/libuv/redirect.h"

#include <string.h>
#include <strings.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* NULL if the request names no host that is fit to be repeated. */
static const char *find_origin(const sf_redirect *self, const sf_exchange *exchange)
{
    const char *url = self->base_url;
    if (url)
        return sf_arena_copy(exchange->arena, url, 8 + strcspn(url + 8, "/"));

    const sf_headers headers = { .items = (sf_header *)exchange->in.headers,
                                 .count = exchange->in.header_count };
    const char *host = sf_headers_find(&headers, "Host");
    if (!host)
        return NULL;
    size_t size = strspn(host, ALPHANUMERIC ".-_");
    if (*host == '[' && host[size = 1 + strspn(host + 1, ALPHANUMERIC ".:")] == ']')
        size++;
    else if (*host == '[')
        return NULL;
    if (!size || (host[size] && host[size] != ':'))
        return NULL;
    return sf_arena_printf(exchange->arena, self->port == 443 ? "https://%.*s" : "https://%.*s:%d",
                           (int)size, host, self->port);
}

/* The answer needs no body, so it is made at once. */
static bool admit(void *context, sf_exchange *exchange)
{
    const sf_incoming *in = &exchange->in;
    const char *origin = in->fault.code || *in->path != '/' ? NULL : find_origin(context, exchange);
    exchange->out = (sf_outgoing){ .status = origin ? 308 : 400, .headers.arena = exchange->arena };
    if (origin)
        sf_headers_add(&exchange->out.headers, "Location",
                       sf_arena_printf(exchange->arena, "%s%s%s%s", origin, in->path,
                                       in->query ? "?" : "", in->query ? in->query : ""));
    return false;
}

static void run(sf_exchange *exchange)
{
    (void)exchange;
}

static void finish(sf_exchange *exchange, sf_ending ending)
{
    (void)exchange, (void)ending;
}

sf_responder sf_redirect_responder(sf_redirect *redirect)
{
    return (sf_responder){ .admit = admit, .run = run, .finish = finish, .context = redirect };
}
