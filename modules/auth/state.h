/* The module's settings, and what its requests share. */
#ifndef SF_AUTH_STATE_H
#define SF_AUTH_STATE_H

#include "password/blocklist.h"
#include "sessions/uses.h"
#include "throttle/attack.h"
#include "throttle/hash_queue.h"

#include <sf/auth_flow.h>

enum { SF_AUTH_MOST_HOOKS = 32, SF_AUTH_PASSWORD_MAX_LENGTH = 256 };

/* Only sf_auth_pages_module names these, so that an app without it links no code for forms. */
typedef struct sf_auth_page_calls {
    sf_response *(*draw)(sf_request *req, int status, const char *name, sf_data data);
    void (*flash)(sf_request *req, const char *name, const char *text);
    const char *(*read_flash)(sf_request *req);
} sf_auth_page_calls;

typedef struct sf_auth_state {
    sf_password_cost cost;
    int64_t password_min_length;
    int64_t password_min_bits;
    int64_t session_idle_ms;
    int64_t session_lifetime_ms;
    int64_t audit_retention_ms;
    const char *scheme;
    bool signup_open;
    bool usernames;
    bool factor_required;
    bool limits_opt_in;
    bool without_routes;
    bool keeps_admin;                /* set by sf_auth_admin_module */
    const sf_auth_page_calls *pages; /* NULL without sf_auth_pages_module */
    sf_auth_blocklist blocklist;

    /* As sf_password_verify, for another system's hash. NULL without sf_auth_import_module. */
    sf_status (*check_imported)(sf_arena *arena, const char *hash, const char *typed);

    sf_auth_attack attack;
    sf_auth_hash_queue queue;
    sf_auth_uses uses;

    const sf_auth_extension **extensions; /* of all modules; ends in NULL */
    const sf_auth_method **methods;       /* the same */
    sf_auth_hooks hooks[SF_AUTH_MOST_HOOKS];
    size_t hook_count;
} sf_auth_state;

/* Reads the settings. */
sf_status sf_auth_configure(sf_app *app, sf_auth_state *auth, sf_error *error);

static inline sf_auth_state *sf_auth_state_of(const sf_app *app)
{
    return sf_app_state(app, &sf_auth_module);
}

/* Lists the extensions and methods: those in `own`, and then those that the modules declare. */
sf_status sf_auth_gather(sf_app *app, const sf_auth_extension *const *own, sf_error *error);

/* SF_INVALID unless the app loads sf_auth_module. */
sf_status sf_auth_require_module(const sf_app *app, sf_error *error);

/* The field that holds an account's name: "email" or "username". */
const char *sf_auth_name_field(const sf_app *app);

/* The first flow with a route or a page of which `test` is true, or NULL. */
const sf_auth_flow *sf_auth_find_flow(const sf_app *app,
                                      bool (*test)(const sf_auth_flow *flow, const char *text),
                                      const char *text);

/* The refusal of a one-time code, which names the clock if that may be to blame. */
sf_auth_result sf_auth_wrong_code(const sf_auth_call *call);

/* For so long a change can be undone, and what that takes is kept. */
#define SF_AUTH_WEEK (7 * SF_AUTH_DAY)

/* The job that deletes expired rows. */
#define SF_AUTH_SWEEP_JOB "auth-sweep"
sf_status sf_auth_sweep(const sf_task *task, sf_error *error);

#endif
