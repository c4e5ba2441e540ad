#include "challenges.h"
#include "flows.h"
#include "webauthn.h"

#include <sf/auth_passkeys.h>

extern const sf_route *const sf_passkey_routes[];
extern const sf_file sf_auth_passkeys_files[];

typedef struct passkeys_state {
    bool announced;
} passkeys_state;

static void announce(const sf_task *task)
{
    const char *url = sf_app_base_url(task->app);
    sf_passkey_party party = sf_passkey_party_at(task->arena, url);
    if (!party.id)
        sf_app_log(task->app, SF_LOG_WARN,
                   "passkeys cannot work at %s: browsers allow them only at an https address with "
                   "a domain name, or at localhost, so set SF_BASE_URL to one",
                   url);
    else if (party.stands_in)
        sf_app_log(task->app, SF_LOG_INFO,
                   "passkeys work at %s, because browsers allow none at an IP address",
                   party.origin);
}

/* The address is announced here, because only a server runs jobs, and by then it knows its port. */
static sf_status sweep(const sf_task *task, sf_error *error)
{
    passkeys_state *state = sf_app_state(task->app, &sf_auth_passkeys_module);
    if (!state->announced)
        announce(task);
    state->announced = true;
    return sf_passkey_challenges_sweep(task, error);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    return sf_auth_method_register(app, &sf_passkey_method, error);
}

const sf_module sf_auth_passkeys_module = {
    .name = "sf-auth-passkeys",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = sf_passkey_routes,
    .limits = sf_passkey_limits,
    .jobs = (const sf_job[]){ { SF_PASSKEY_SWEEP_JOB, "10m", sweep }, { 0 } },
    .files = sf_auth_passkeys_files,
    .stateSize = sizeof(passkeys_state),
    .configure = configure,
};
