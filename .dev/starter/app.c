#include "app.h"

extern const sf_file app_files[];
extern const sf_route home_route;
extern const sf_route add_bookmark_route;

static const sf_route *const routes[] = {
    &home_route,
    &add_bookmark_route,
    NULL,
};

static const sf_module app_module = { .name = "app", .routes = routes, .files = app_files };

const sf_app_options app_options = {
    .name = "starter",
    .version = "0.1.0",
    .modules = (const sf_module *const[]){ &sf_auth_pages_module, &app_module, NULL },
};
