/* Reads the settings and the declared quotas. */
#include "state.h"

#include <string.h>
#include <strings.h>
#include <time.h>

extern const sf_file sf_quota_files[];

static const char *fault_in_thresholds(const sf_quota *quota)
{
    bool any = false;
    for (size_t i = 0; i < sizeof quota->thresholds / sizeof *quota->thresholds; i++) {
        int percent = quota->thresholds[i];
        if (percent < 0 || percent > 100)
            return "needs percentages from 1 to 100 in .thresholds";
        any |= percent > 0;
    }
    return any == (quota->onThreshold != NULL)
               ? NULL
               : "needs both .thresholds and .onThreshold, or neither";
}

/* Returns what is wrong with the quota, or NULL. */
static const char *fault_in(const sf_quotas *quotas, const sf_quota *quota)
{
    const char *name = quota->name;
    if (!name || !*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return "needs a .name of a-z, 0-9 and \"-\"";
    if (sf_quota_named(quotas, name))
        return "has the name of another quota";
    if (quota->period < SF_DAILY || quota->period > SF_MONTHLY)
        return "needs SF_DAILY, SF_WEEKLY or SF_MONTHLY in .period";
    if (!quota->limit == !quota->limitOf)
        return "needs either a .limit or a function in .limitOf";
    if (quota->limit < 0 || (quota->limit > SF_QUOTA_MAX && quota->limit != SF_QUOTA_UNLIMITED))
        return "needs a .limit from 1 to 10^15, or SF_QUOTA_UNLIMITED";
    return fault_in_thresholds(quota);
}

static sf_status declare(sf_quotas *quotas, const sf_module *module, const sf_quota *quota,
                         sf_error *error)
{
    if (sf_quota_kind_of(quotas->app, quota))
        return SF_OK; /* two modules share it */
    const char *fault = fault_in(quotas, quota);
    if (fault)
        return sf_fail(error, SF_INVALID, "module %s: quota \"%s\" %s", module->name,
                       quota->name ? quota->name : "", fault);

    sf_arena *arena = sf_app_arena(quotas->app);
    sf_quota_kind *kind = sf_arena_alloc(arena, sizeof *kind);
    if (!kind)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    *kind =
        (sf_quota_kind){ .next = quotas->kinds, .quota = quota, .calendar.unit = quota->period };
    quotas->kinds = kind;

    const char *folder =
        sf_setting_text(sf_app_settings(quotas->app), "TZDIR", "/usr/share/zoneinfo");
    if (sf_zone_load(arena, folder, quota->zone, &kind->calendar.zone, error) != SF_OK)
        return sf_fail(error, error->status, "module %s: quota \"%s\": %s", module->name,
                       quota->name, error->message);
    return SF_OK;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_quotas *quotas = state;
    sf_settings *settings = sf_app_settings(app);
    *quotas = (sf_quotas){
        .app = app,
        .lease_ms = sf_setting_duration(settings, "SF_QUOTA_LEASE", 30000, 3000),
        .batches =
            strncasecmp(sf_setting_text(settings, "SF_DATABASE_URL", ""), "postgres", 8) == 0,
        .patience_ms = 250,
        .refuses_nobody = sf_setting_bool(settings, "SF_INTEGRATION_TEST", false),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    pthread_condattr_init(&quotas->monotonic);
    pthread_condattr_setclock(&quotas->monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&quotas->stopped_changed, &quotas->monotonic);

    sf_status status = SF_OK;
    for (const sf_module *const *module = sf_app_modules(app); *module; module++)
        for (const sf_quota *const *each = (*module)->quotas.quotas; each && *each && !status;
             each++)
            status = declare(quotas, *module, *each, error);
    return status;
}

static void stop(sf_app *app, void *state)
{
    (void)app;
    sf_holds_stop(state);
}

static void report(sf_metrics *metrics, void *state)
{
    sf_metrics_gauge(metrics, "sf_quota_unstored_bills",
                     "Bills that this process holds until the database takes them.",
                     sf_holds_owed(state));
}

const sf_module sf_quota_module = {
    .name = "steadfast-quota",
    .files = sf_quota_files,
    .commands = sf_quota_commands,
    .jobs = (const sf_job[]){ { SF_QUOTA_JOB, "1s", sf_holds_keep }, { 0 } },
    .meter = &sf_quota_meter,
    .stateSize = sizeof(sf_quotas),
    .configure = configure,
    .stop = stop,
    .metrics = report,
    .replaceable = true,
};
