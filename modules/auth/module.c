/*
 * The auth module. Each feature has a folder, with its flows, SQL and templates:
 *
 *     flows/             takes every flow through the same steps, and makes its routes and pages
 *     throttle/          the limits, known clients and the hashing queue
 *     accounts/          accounts, credentials, the journal, the C functions and the commands
 *     sessions/          sessions, and sf_auth_proved, the only door to one
 *     password/, totp/   the two built-in methods
 *     links/             tokens that work once, mailed links, reset and sign-up
 *     notices/           mail on a change
 *     recovery/          undoing a thief's changes
 *     email/, deletion/  further modules in this library
 *
 * The other folders are libraries of their own. admin/ and import/ use the private headers, and the
 * rest the installed ones alone. Shared pages include the parts that modules declare, and name no
 * method. Only sf_auth_pages_module links the templates and the framework's forms.
 */
#include "flows/flows.h"
#include "loaded/qrcodegen.h"
#include "loaded/zxcvbn.h"
#include "recovery/recovery.h"

extern const sf_file sf_auth_files[];

static const sf_auth_extension routes = {
    .method = &sf_auth_password_method,
    .routes = SF_AUTH_FLOWS(
        &sf_auth_login_flow, &sf_auth_logout_flow, &sf_auth_reset_flow, &sf_auth_reset_confirm_flow,
        &sf_auth_signup_flow, &sf_auth_signup_confirm_flow, &sf_auth_username_signup_flow,
        &sf_auth_password_flow, &sf_auth_sessions_flow, &sf_auth_end_session_flow,
        &sf_auth_end_sessions_flow, &sf_auth_unlock_flow, &sf_auth_top_flow),
};

static const sf_job jobs[] = {
    { .name = SF_AUTH_USES_JOB, .every = "10s", .run = sf_auth_store_uses },
    { .name = SF_AUTH_ATTACK_JOB, .every = "5s", .run = sf_auth_attack_watch },
    { .name = SF_AUTH_SWEEP_JOB, .every = "10m", .run = sf_auth_sweep },
    { .name = SF_AUTH_HELD_NOTICES_JOB, .every = "1m", .run = sf_auth_send_held_notices },
    { .name = SF_AUTH_DELETION_JOB, .every = "1m", .run = sf_auth_finish_deletions },
    { 0 },
};

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    const sf_auth_extension *own[] = { &routes, &sf_auth_recovery_routes, &sf_auth_totp_routes,
                                       NULL };
    sf_status status = sf_auth_configure(app, state, error);
    if (status == SF_OK && ((sf_auth_state *)state)->password_min_bits)
        status = sf_library_check(&libzxcvbn, error);
    if (status == SF_OK)
        status = sf_library_check(&libqrcodegen, error);
    return status == SF_OK ? sf_auth_gather(app, own, error) : status;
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
    .makeRoutes = sf_auth_make_routes,
    .limits = sf_auth_limits,
    .commands = sf_auth_commands,
    .jobs = jobs,
    .queue = SF_QUEUE(&sf_auth_link_job),
    .sealed = sf_auth_totp_sealed,
    .files = sf_auth_files,
    .reservePrefix = "auth_",
    .signIn.authenticate = sf_auth_authenticate,
    .signIn.authenticateLast = sf_auth_authenticate_last,
    .signIn.refuseStranger = sf_auth_ask_to_enrol,
    .signIn.header = "Authorization",
    .signIn.cookie = SF_AUTH_SESSION_COOKIE,
    .stateSize = sizeof(sf_auth_state),
    .configure = configure,
    .metrics = report,
};
