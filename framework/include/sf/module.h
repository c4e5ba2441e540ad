/*
 * A module is one const struct that adds routes, tables, commands and jobs to an app. At start-up
 * its `configure` runs, and its routes, limits and templates are checked, which is where the
 * `check` command ends. Then its migrations are applied, its `start` runs, and the server listens.
 */
#ifndef SF_MODULE_H
#define SF_MODULE_H

#include <sf/file.h>
#include <sf/request.h>
#include <sf/route.h>
#include <sf/settings.h>

SF_BEGIN_DECLS

/* What a module's `metrics` hook reports to. */
typedef struct sf_metrics sf_metrics;

/*
 * Code that runs before the handlers of several routes. A module lists it in its `middleware`, and
 * a route names it, as in `.middleware = SF_NAMES("versioned")`. It runs before `requireAuth`, so
 * sf_request_user may be NULL.
 *
 * ```c
 * static sf_response *require_version(sf_request *req)
 * {
 *     if (sf_request_header(req, "X-Client-Version"))
 *         return NULL;
 *     return sf_reply_error(req, 400, "old_client", "Please update the app.");
 * }
 *
 * static const sf_middleware versioned = { .name = "versioned", .run = require_version };
 * ```
 */
typedef struct sf_middleware {
    const char *name;
    sf_handler *run; /* returns a response to answer the request, or NULL to pass it on */
    bool global;     /* runs for every route, before those that the route names */

    /*
     * A limit, with a key prefix, for each route that the middleware runs for. It counts before
     * sign-in is required, so strangers spend it too, by their address. Middleware that has one
     * needs no `run`.
     */
    sf_limit rateLimit;
} sf_middleware;

/* What a job or a command works with. All of it is released when that returns. */
typedef struct sf_task {
    sf_app *app;
    sf_arena *arena;
    sf_db *db; /* if this handle fails, so does the task */
    int argc;  /* a command's arguments, after its name */
    char **argv;
    sf_request *req; /* the request that the task is part of, or NULL */
} sf_task;

/*
 * Returns the request's app, arena and database handle as a task, so that a handler can call a
 * function which takes one.
 */
sf_task sf_request_task(sf_request *req);

/* The route that the request has matched, for a handler that serves several. */
const sf_route *sf_request_route(const sf_request *req);

/* What sf_request_check found. */
typedef struct sf_checked {
    json_t *values;       /* those that are valid, in their clean form */
    const char *field;    /* the first that is not, or NULL */
    const char *sentence; /* what is wrong with it, in the request's language */
} sf_checked;

/* Checks the members of a JSON object as it would a body with these `fields`. */
sf_checked sf_request_check(sf_request *req, const sf_field *fields, json_t *values);

/* For how many minutes refusals are remembered. */
#define SF_REFUSAL_MINUTES 60

/*
 * The rows that `limits top` prints: up to 50, with the columns `limit`, `client` and `refusals`,
 * the largest count first. They cover the last `minutes`, or all that is remembered if that is 0.
 */
sf_rows *sf_top_refusals(const sf_task *task, int64_t minutes);

/*
 * A command of the app's program. A module lists it in its `commands`. If the module's `files` have
 * a help/WORD.txt for the command's first word, `WORD --help` prints that too.
 */
typedef struct sf_command {
    const char *name;    /* one or two words, such as "user add" */
    const char *usage;   /* such as "EMAIL [--feature NAME]..." */
    const char *summary; /* one line for --help */
    int minArgs;
    int maxArgs; /* -1 for any number */
    sf_status (*run)(const sf_task *task, sf_error *error);
} sf_command;

/*
 * A periodic job. It runs at start-up, then once in each period counted from there, and whenever
 * sf_app_wake asks for it. Every serving process runs it, so it must be safe to run in several at
 * once. Work that one process should do belongs in the queue (sf/queue.h).
 *
 * In a process it never runs twice at once. A period that begins during a run is skipped, while a
 * wake during a run brings one more. A job may block, which delays the others by about 10 ms. It
 * has a thread only while it runs, so keep nothing in thread-local storage between runs. A failure
 * is logged, unless the run before it failed with the same message.
 */
typedef struct sf_job {
    const char *name;
    const char *every; /* a duration string */
    sf_status (*run)(const sf_task *task, sf_error *error);
} sf_job;

/* Jobs for the durable queue, and the module that runs them. SF_QUEUE in sf/queue.h fills it. */
typedef struct sf_queue_list {
    const struct sf_module *runner; /* loaded as if it were in `needs` */
    const struct sf_queue_job *const *jobs;
} sf_queue_list;

/* Quotas, and the module that counts them. SF_QUOTAS in sf/quota.h fills it. */
typedef struct sf_quota_list {
    const struct sf_module *runner; /* loaded as if it were in `needs` */
    const struct sf_quota *const *quotas;
} sf_quota_list;

/* What a module adds to sign-in. SF_AUTH_EXTEND in sf/auth_flow.h fills it. */
typedef struct sf_auth_list {
    const struct sf_module *runner; /* loaded as if it were in `needs` */
    const struct sf_auth_extension *const *extensions;
} sf_auth_list;

/* A meter's answer to a reservation. */
typedef struct sf_meter_refusal {
    sf_response *response; /* an error, which is made into the usual 429; NULL to go on */
    const char *name;      /* stands where a limit's key prefix would; lasts as long as the app */
    sf_decision decision;
} sf_meter_refusal;

/* What the dispatcher calls for a route that has a `.quota`. An app has no need of its own. */
typedef struct sf_meter {
    sf_status (*check)(const sf_app *app, const sf_route *route, sf_error *error); /* at start-up */
    const char *(*describe)(sf_arena *arena, const sf_route *route); /* for `routes`, `openapi` */
    sf_meter_refusal (*reserve)(sf_request *req, const sf_route *route); /* before the handler */

    /*
     * Is called once the whole body is made, if it gets that far, before the end of it is sent. It
     * is called for the `last` time after the request's hooks. Here `outcome.cut` is only true of a
     * response that broke off on our side.
     */
    void (*end)(sf_request *req, sf_outcome outcome, bool last);
} sf_meter;

/* Where a module stores values from sf_app_seal, so that `secret rotate` can seal them anew. */
typedef struct sf_sealed {
    const char *name; /* for the operator */

    /*
     * SQL that reads the next batch: the columns `id`, `purpose` and `sealed` of some rows whose id
     * is above $1, in the order of that id, which is a positive integer. It is run again until it
     * gives no rows.
     */
    const char *find;

    const char *replace; /* SQL that changes $2 to $3 in the row with id $1, if it still has $2 */
    const char *member;  /* if set, `sealed` is a JSON object and this member is the value */
} sf_sealed;

/*
 * How a module tells who a request comes from. Each member may be NULL. This one lets a monitoring
 * service pass `.requireFeatures = SF_NAMES("monitor")`. Give such a route a limit by address,
 * which counts before sign-in and so slows down guessing.
 *
 * ```c
 * static const sf_user *by_monitor_token(sf_request *req)
 * {
 *     sf_settings *settings = sf_app_settings(sf_request_app(req));
 *     const char *token = sf_setting_secret(settings, "MONITOR_TOKEN");
 *     if (!sf_secret_equal(token, sf_request_header(req, "X-Monitor-Token")))
 *         return NULL;
 *     sf_user monitor = { .id = "monitor", .features = SF_NAMES("monitor") };
 *     return sf_user_copy(sf_request_arena(req), monitor);
 * }
 *
 * const sf_module monitor_module = {
 *     .name = "monitor",
 *     .signIn = { .authenticate = by_monitor_token, .header = "X-Monitor-Token" },
 * };
 * ```
 *
 * Whoever your authenticator lets in gets 403 on the routes that manage an account. If it lets in
 * an account, it must check with sf_auth_get_user that the account is not disabled or gone.
 */
typedef struct sf_sign_in {
    /* Returns the request's user, or NULL. Modules are asked in order until one returns a user. */
    const sf_user *(*authenticate)(sf_request *req);

    /* The same, but asked only when no module's `authenticate` knows the user. */
    const sf_user *(*authenticateLast)(sf_request *req);

    /*
     * Is called when a route needs a user and the request has none. A module that knows a better
     * answer than "sign in", such as "set up a second factor first", returns it. NULL leaves the
     * answer to the next module, and in the end to the usual 401 or redirect.
     */
    sf_response *(*refuseStranger)(sf_request *req, const sf_route *route);

    /* What `authenticate` reads, for the OpenAPI document. "Authorization" means a bearer token. */
    const char *header;
    const char *cookie;

    const char *path; /* where a page sends someone who is not signed in, with `?next=` */

    /*
     * A page that goes on to its `?next=`. Someone who signs in for a route that is no page comes
     * back through it, since a download would leave the sign-in form on the screen.
     */
    const char *downloadPath;
} sf_sign_in;

/*
 * A module. Each of its lists may be NULL. A list of pointers ends with NULL, and a list of structs
 * with `{ 0 }`.
 */
typedef struct sf_module {
    const char *name;                     /* its migrations are recorded under this name */
    const struct sf_module *const *needs; /* loaded before it, once each */
    const sf_route *const *routes;
    const sf_middleware *const *middleware;
    const sf_limit *const *limits; /* those it enforces by hand, for start-up to check */
    const sf_store *const *stores;
    const sf_command *commands;
    const sf_job *jobs;

    /*
     * Its migrations/, templates/ and static/ files. A template or static file replaces one with
     * the same path in an earlier module.
     */
    const sf_file *files;

    sf_sign_in signIn;

    size_t stateSize; /* the app keeps this many zeroed bytes for the module */

    /* Reads settings. It runs for every command, before the database is open. */
    sf_status (*configure)(sf_app *app, void *state, sf_error *error);

    /* Runs after the migrations, before the server listens or a command runs. */
    sf_status (*start)(const sf_task *task, void *state, sf_error *error);

    /* Runs at the end if `start` succeeded or is NULL, in reverse order, after all requests. */
    void (*stop)(sf_app *app, void *state);

    /* Adds the module's figures to /metrics. */
    void (*metrics)(sf_metrics *metrics, void *state);

    /*
     * Set this in a module that is a library, as every built-in module is, so that a later version
     * can add names without breaking an app that has them already.
     *
     * - The app's route replaces one with the same method and path, whatever their parameters are
     *   named. Between two libraries, the one loaded later wins.
     * - The app's routes use the app's middleware of a name, and a library's routes the library's.
     * - The app's command wins. If the app has `user` and a library `user add`, the library's runs
     *   only when the app's cannot take that many arguments.
     */
    bool replaceable;

    sf_queue_list queue;   /* SF_QUEUE: its kinds of queued job */
    sf_quota_list quotas;  /* SF_QUOTAS: every quota that it declares */
    sf_auth_list auth;     /* SF_AUTH_EXTEND: its ways to sign in, flows and parts of pages */
    const sf_meter *meter; /* set by the module that counts quotas */

    /*
     * Makes further routes, in the app's arena, once every `configure` hook has run. It returns a
     * list that ends in NULL, or NULL after filling `error`.
     */
    const sf_route *const *(*makeRoutes)(sf_app *app, sf_error *error);

    const sf_sealed *sealed; /* what `secret rotate` must encrypt again */

    /*
     * On a full disk, tables whose names start with this may still take new rows, from the
     * database's reserve. It is for what users need before they can make room, such as signing in.
     */
    const char *reservePrefix;
} sf_module;

/* Reports a figure that goes up and down. `name` and `help` follow Prometheus's rules. */
void sf_metrics_gauge(sf_metrics *metrics, const char *name, const char *help, int64_t value);

/* Reports a figure that only grows. Its name ends in `_total`. */
void sf_metrics_counter(sf_metrics *metrics, const char *name, const char *help, int64_t value);

SF_END_DECLS

#endif
