#include "dispatch/origin.h"

#include "http/response.h"

/* The request's origin as SF_TRUSTED_ORIGINS has it, or NULL. */
static const char *trusted_origin(sf_request *req)
{
    const char *origin = sf_request_header(req, "Origin");
    for (const char *const *trusted = req->site->trusted_origins; origin && *trusted; trusted++)
        if (strcasecmp(*trusted, origin) == 0)
            return *trusted;
    return NULL;
}

static bool is_own_origin(sf_request *req, const char *origin)
{
    const char *separator = strstr(origin, "://");
    if (!separator || !separator[3])
        return false;

    const char *base = req->site->base_url;
    const char *host = sf_request_header(req, "Host");
    size_t size = strlen(origin);
    return (host && strcasecmp(separator + 3, host) == 0) ||
           (strncasecmp(base, origin, size) == 0 && (!base[size] || base[size] == '/'));
}

static bool is_from_here(sf_request *req)
{
    const char *site = sf_request_header(req, "Sec-Fetch-Site");
    if (site)
        return strcasecmp(site, "same-origin") == 0 || strcasecmp(site, "none") == 0;
    const char *origin = sf_request_header(req, "Origin");
    return !origin || is_own_origin(req, origin);
}

static sf_response *refuse(sf_request *req)
{
    return sf_reply_error(req, 403, "cross_origin",
                          SF_MSG("This request came from another site, so it was refused."));
}

sf_response *sf_origin_check(sf_request *req)
{
    if (req->route->anyOrigin) {
        req->foreign = !is_from_here(req) && !trusted_origin(req);
        return NULL;
    }
    /* A browser lets any site open a socket with its cookies, and read what comes. */
    bool safe = sf_method_is_safe(req->in->method) && !req->route->webSocket.rules;
    return safe || is_from_here(req) || trusted_origin(req) ? NULL : refuse(req);
}

sf_response *sf_origin_preflight(sf_request *req, const sf_paths *paths, const char *methods)
{
    const char *wanted = sf_request_header(req, "Access-Control-Request-Method");
    if (strcmp(req->in->method, "OPTIONS") != 0 || !wanted)
        return NULL;
    if (!trusted_origin(req)) {
        const sf_entry *entry = sf_paths_match(paths, wanted, req->in->path, &(sf_parameters){ 0 });
        if (!entry || !entry->route->anyOrigin)
            return refuse(req);
        req->foreign = true;
        methods = wanted;
    }

    sf_response *response = sf_response_new(req, 204);
    const char *headers = sf_request_header(req, "Access-Control-Request-Headers");
    sf_headers_add(&response->headers, "Access-Control-Allow-Methods", methods);
    if (sf_is_header_value(headers))
        sf_headers_add(&response->headers, "Access-Control-Allow-Headers", headers);
    sf_headers_add(&response->headers, "Access-Control-Max-Age", "600");
    return response;
}

/* Otherwise another site could sign a browser in to an account of its own. */
static void drop_cookies(sf_headers *headers)
{
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i++)
        if (strcasecmp(headers->items[i].name, "Set-Cookie") != 0)
            headers->items[kept++] = headers->items[i];
    headers->count = kept;
}

void sf_origin_share(sf_request *req)
{
    if (!*req->site->trusted_origins && !req->route->anyOrigin && !req->foreign)
        return;

    sf_headers *headers = &req->answer->headers;
    const char *origin = req->foreign ? "*" : trusted_origin(req);
    sf_headers_add(headers, "Vary", "Origin");
    if (!origin)
        return;
    sf_headers_add(headers, "Access-Control-Allow-Origin", origin);
    if (req->foreign)
        drop_cookies(headers);
    else
        sf_headers_add(headers, "Access-Control-Allow-Credentials", "true");
    sf_headers_add(
        headers, "Access-Control-Expose-Headers",
        "Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, "
        "RateLimit, RateLimit-Policy, X-Request-Id, Location, ETag, Content-Disposition");
}
