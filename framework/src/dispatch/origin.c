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
    return sf_method_is_safe(req->in->method) || is_from_here(req) || trusted_origin(req)
               ? NULL
               : refuse(req);
}

sf_response *sf_origin_preflight(sf_request *req, const char *methods)
{
    if (strcmp(req->in->method, "OPTIONS") != 0 ||
        !sf_request_header(req, "Access-Control-Request-Method"))
        return NULL;
    if (!trusted_origin(req))
        return refuse(req);

    sf_response *response = sf_response_new(req, 204);
    const char *headers = sf_request_header(req, "Access-Control-Request-Headers");
    sf_headers_add(&response->headers, "Access-Control-Allow-Methods", methods);
    if (sf_is_header_value(headers))
        sf_headers_add(&response->headers, "Access-Control-Allow-Headers", headers);
    sf_headers_add(&response->headers, "Access-Control-Max-Age", "600");
    return response;
}

void sf_origin_share(sf_request *req)
{
    if (!*req->site->trusted_origins)
        return;

    sf_headers *headers = &req->answer->headers;
    const char *origin = trusted_origin(req);
    sf_headers_add(headers, "Vary", "Origin");
    if (!origin)
        return;
    sf_headers_add(headers, "Access-Control-Allow-Origin", origin);
    sf_headers_add(headers, "Access-Control-Allow-Credentials", "true");
    sf_headers_add(
        headers, "Access-Control-Expose-Headers",
        "Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, "
        "RateLimit, RateLimit-Policy, X-Request-Id, Location, ETag, Content-Disposition");
}
