/* The module's settings, and what its requests share. */
#ifndef SF_AUTH_STATE_H
#define SF_AUTH_STATE_H

#include "password/blocklist.h"
#include "sessions/uses.h"
#include "throttle/attack.h"
#include "throttle/hash_queue.h"

#include <sf/auth.h>

#define SF_AUTH_MINUTE INT64_C(60000)
#define SF_AUTH_DAY (24 * 60 * SF_AUTH_MINUTE)

enum { SF_AUTH_MOST_METHODS = 16, SF_AUTH_MOST_HOOKS = 32 };

struct sf_auth_user;

typedef struct sf_auth_state {
    sf_password_cost cost;
    int64_t password_min_length;
    int64_t session_idle_ms;
    int64_t session_lifetime_ms;
    int64_t audit_retention_ms;
    bool signup_open;
    bool limits_opt_in;
    sf_auth_blocklist blocklist;
    /* As sf_password_verify, for another system's hash. NULL without sf_auth_import_module. */
    sf_status (*check_imported)(sf_arena *arena, const char *hash, const char *typed);
    sf_auth_attack attack;
    sf_auth_hash_queue queue;
    sf_auth_uses uses;
    const struct sf_auth_method *methods[SF_AUTH_MOST_METHODS];
    size_t method_count;
    sf_auth_hooks hooks[SF_AUTH_MOST_HOOKS];
    size_t hook_count;
    /* How sessions/, which stands on accounts/, hears that a request has changed an account. */
    void (*changed_by_request)(sf_request *req, const struct sf_auth_user *user);
    /* Prints how many API keys still work. NULL without sf_auth_keys_module. */
    void (*report_keys)(const sf_task *task);
    bool factor_required;
    bool has_pages;
} sf_auth_state;

/* Reads the settings. */
sf_status sf_auth_configure(sf_app *app, sf_auth_state *auth, sf_error *error);

static inline sf_auth_state *sf_auth_state_of(const sf_app *app)
{
    return sf_app_state(app, &sf_auth_module);
}

/* The form in which a token, a code or an email is stored. "" once the arena has failed. */
const char *sf_auth_digest(sf_arena *arena, const char *text);

/* Splits text at its spaces, into a list that ends in NULL. NULL if there is no text. */
const char *const *sf_auth_words(sf_arena *arena, const char *text);

#define SF_AUTH_SWEEP_JOB "auth-sweep"

/* The job that deletes expired rows. */
sf_status sf_auth_sweep(const sf_task *task, sf_error *error);

#endif
