/* The module that every app has: the framework's own files, table and routes. */
#include "app/app.h"
#include "http/forms.h"

#include "facts.sql.h"

#include <sf/reply.h>

extern const sf_file sf_core_files[];

static sf_response *static_file(sf_request *req)
{
    return sf_reply_static(req, sf_request_field(req, "path"));
}

/* A store's outage leaves the app ready, since its limits carry on in memory. */
static sf_response *readiness(sf_request *req)
{
    sf_db_query(sf_request_db(req), SQL_FIND_FACT, "secret");
    return sf_app_stopping(sf_request_app(req)) ? sf_reply_unavailable(req)
                                                : sf_reply(req, 200, SF_JSON("ok", true));
}

static const sf_route static_route = {
    SF_GET("/static/*path", static_file),
    .summary = "A static file",
};

static const sf_route readiness_route = {
    SF_GET("/readyz", readiness),
    .summary = "Whether the database answers and the server is not shutting down",
};

static sf_status start(const sf_task *task, void *state, sf_error *error)
{
    (void)state;
    return sf_secret_check(task, error);
}

const sf_module sf_core_module = {
    .name = "steadfast",
    .replaceable = true,
    .routes = (const sf_route *const[]){ &static_route, &readiness_route, NULL },
    .jobs = (const sf_job[]){ { "sf-forms-sweep", "5m", sf_forms_sweep }, { 0 } },
    .files = sf_core_files,
    .start = start,
};
