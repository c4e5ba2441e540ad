/* The small app of the idle benchmark, which is built from the installed package. */
#include <sf/sf.h>

static sf_response *answer(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("ok", true));
}

static const sf_route health_route = { SF_GET("/healthz", answer) };

static const sf_route ping_route = {
    SF_GET("/api/ping", answer),
    .rateLimit = { .limit = 600, .window = "1m" },
};

static const sf_module two_routes = {
    .name = "two-routes",
    .routes = (const sf_route *const[]){ &health_route, &ping_route, NULL },
};

int main(int argc, char **argv)
{
    const sf_app_options options = { .modules = (const sf_module *const[]){ &two_routes, NULL } };
    return sf_main(argc, argv, &options);
}
