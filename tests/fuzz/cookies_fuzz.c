#include "fuzz.h"

/* Whatever is read from a cookie can be set again. */
static sf_response *copy_cookie(sf_request *req)
{
    const char *value = sf_request_cookie(req, "a");
    if (value && strlen(value) < 1000)
        sf_reply_cookie(req, &(sf_cookie){ .name = "b", .value = value });
    return sf_reply(req, 200, SF_JSON("value", value, "language", sf_request_language(req)));
}

static const sf_module module = { ROUTES(ROUTE(SF_GET("/", copy_cookie))) };

static void fuzz(sf_arena *arena, sf_span input)
{
    sf_header headers[2] = { { "Cookie", take_line(arena, &input) } };
    headers[1] = (sf_header){ "cookie", take_line(arena, &input) };
    const sf_incoming in = { "GET", "/", .headers = headers, .header_count = 2 };
    REQUIRE(dispatch_directly(app_with(&module), in, (sf_bytes){ 0 }) == 200);
}
