#include "accounts/commands.h"
#include "links/mail.h"
#include "notices/notices.h"
#include "password/flows.h"
#include "sessions/required.h"
#include "sessions/sessions.h"
#include "totp/codes.h"
#include "totp/flows.h"

extern const sf_route sf_auth_login_route, sf_auth_logout_route, sf_auth_me_route;
extern const sf_route sf_auth_reset_route, sf_auth_reset_confirm_route;
extern const sf_route sf_auth_signup_route, sf_auth_signup_confirm_route;
extern const sf_route sf_auth_password_route, sf_auth_unlock_route;
extern const sf_route sf_auth_sessions_route, sf_auth_revoke_route, sf_auth_revoke_others_route;
extern const sf_route sf_auth_2fa_route, sf_auth_2fa_verify_route, sf_auth_2fa_enrol_route,
    sf_auth_2fa_confirm_route, sf_auth_2fa_renew_route, sf_auth_2fa_disable_route;
extern const sf_route sf_auth_limits_top_route;
extern const sf_file sf_auth_files[];

/* clang-format off */
static const sf_route *const routes[] = {
    &sf_auth_login_route,
    &sf_auth_logout_route,
    &sf_auth_me_route,
    &sf_auth_reset_route,
    &sf_auth_reset_confirm_route,
    &sf_auth_signup_route,
    &sf_auth_signup_confirm_route,
    &sf_auth_password_route,
    &sf_auth_sessions_route,
    &sf_auth_revoke_route,
    &sf_auth_revoke_others_route,
    &sf_auth_2fa_route,
    &sf_auth_2fa_verify_route,
    &sf_auth_2fa_enrol_route,
    &sf_auth_2fa_confirm_route,
    &sf_auth_2fa_renew_route,
    &sf_auth_2fa_disable_route,
    &sf_auth_unlock_route,
    &sf_auth_limits_top_route,
    NULL,
};

static const sf_command commands[] = {
    { "user add", "EMAIL [--feature NAME]...", "Add an account, with the password from standard input", 1, -1, sf_auth_command_add },
    { "user list", "", "List the accounts", 0, 0, sf_auth_command_list },
    { "user disable", "EMAIL", "Sign an account out everywhere and keep it out", 1, 1, sf_auth_command_disable },
    { "user enable", "EMAIL", "Let a disabled account sign in again", 1, 1, sf_auth_command_enable },
    { "user delete", "EMAIL", "Delete an account", 1, 1, sf_auth_command_delete },
    { "user grant", "EMAIL FEATURE...", "Give an account features", 2, -1, sf_auth_command_grant },
    { "user revoke", "EMAIL FEATURE...", "Take features away", 2, -1, sf_auth_command_revoke },
    { "user reset-link", "EMAIL", "Print a link that resets the password", 1, 1, sf_auth_command_reset_link },
    { "user unlock", "EMAIL", "Give an account its sign-in budgets back", 1, 1, sf_auth_command_unlock },
    { "user remove-2fa", "EMAIL", "Turn off a second factor that was lost", 1, 1, sf_auth_command_remove_2fa },
    { "sessions end-all", "", "Sign everyone out, and end all mailed links", 0, 0, sf_auth_command_end_sessions },
    { "user audit", "[EMAIL]", "Print the latest sign-in events", 0, 1, sf_auth_command_audit },
    { 0 },
};
/* clang-format on */

static const sf_job jobs[] = {
    { .name = SF_AUTH_USES_JOB, .every = "10s", .run = sf_auth_store_uses },
    { .name = SF_AUTH_ATTACK_JOB, .every = "5s", .run = sf_auth_attack_watch },
    { .name = SF_AUTH_SWEEP_JOB, .every = "10m", .run = sf_auth_sweep },
    { .name = SF_AUTH_HELD_NOTICES_JOB, .every = "1m", .run = sf_auth_send_held_notices },
    { 0 },
};

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_status status = sf_auth_configure(app, state, error);
    ((sf_auth_state *)state)->changed_by_request = sf_auth_end_unproven_sessions;
    if (status == SF_OK)
        status = sf_auth_method_register(app, &sf_auth_password_method, error);
    return status == SF_OK ? sf_auth_method_register(app, &sf_auth_totp_method, error) : status;
}

static void report(sf_metrics *metrics, void *state)
{
    sf_auth_attack_report(metrics, &((sf_auth_state *)state)->attack);
    sf_auth_hash_load load = sf_auth_hash_queue_load(&((sf_auth_state *)state)->queue);
    sf_metrics_gauge(metrics, "sf_hash_queue_running", "Passwords being hashed.", load.running);
    sf_metrics_gauge(metrics, "sf_hash_queue_waiting", "Requests waiting to hash a password.",
                     load.waiting);
    sf_metrics_counter(metrics, "sf_hash_queue_served_total", "Turns taken at hashing.",
                       load.finished);
    sf_metrics_counter(metrics, "sf_hash_queue_refused_total",
                       "Requests that found the hashing queue full.", load.refused);
}

const sf_module sf_auth_module = {
    .name = "auth",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_mail_module, NULL },
    .routes = routes,
    .limits = sf_auth_limits,
    .commands = commands,
    .jobs = jobs,
    .queue = SF_QUEUE(&sf_auth_link_job),
    .sealed = sf_auth_sealed,
    .files = sf_auth_files,
    .signIn.authenticate = sf_auth_authenticate,
    .signIn.authenticateLast = sf_auth_authenticate_last,
    .signIn.refuseStranger = sf_auth_ask_to_enrol,
    .signIn.header = "Authorization",
    .signIn.cookie = SF_AUTH_SESSION_COOKIE,
    .stateSize = sizeof(sf_auth_state),
    .configure = configure,
    .metrics = report,
};
