/* An app from the inside, and its life cycle. */
#ifndef SF_APP_APP_H
#define SF_APP_APP_H

#include "app/jobs.h"
#include "app/limit_rules.h"
#include "app/memory.h"
#include "app/time.h"
#include "base/status.h"
#include "crypto/secret.h"
#include "dispatch/dispatch.h"
#include "transport/server.h"

enum { SF_APP_ID_SIZE = 22 };

struct sf_app {
    sf_arena *arena;
    sf_settings *settings;
    sf_site site;
    sf_time time;
    sf_dispatcher dispatcher;
    sf_server_options server;
    sf_server_tally connections;
    sf_jobs *jobs;
    sf_app_memory memory;
    sf_server *listening; /* NULL unless it serves */

    void **states;  /* one for each of the site's modules */
    size_t started; /* how many of them have started */
    atomic_bool stopping;
    sf_rules_copy limit_rules;
    int64_t refusals_trimmed_at; /* in minutes since 1970 */

    /* Tells this app from others that share a Redis. Random and URL-safe; NULL until it starts. */
    const char *id;
    const char *copy_id; /* the same, but a copy of its database has another */
    bool predates_id;    /* release 0.2.0 or an earlier one has used its database */

    const char *data_dir;
    const char *secret;
    const char *previous_secret; /* NULL outside a rotation */
    const char *retired_keys;    /* of earlier secrets, each before a space; NULL for none */
    sf_recent_keys keys;
    atomic_bool writes_with_previous;
    bool secret_in_folder;
    const char *metrics_token;
    bool production;
    bool limits_off;
};

/* In the functions below, `error` is never NULL. */

/* Reads the settings and checks the routes, touching no data. NULL on failure. */
sf_app *sf_app_new(const sf_app_options *options, sf_error *error);

/* Opens the data, migrates it and starts the modules. Jobs and the server are the caller's. */
sf_status sf_app_start(sf_app *app, sf_error *error);

/* Stops what has started. Takes NULL. */
void sf_app_free(sf_app *app);

/* Warns of settings that look misspelt, unused or doubtful. */
void sf_app_warn_unread(sf_app *app);

/* Gives the task an arena and a database handle, and has this thread enter its scope. */
sf_status sf_task_begin(sf_task *task, sf_app *app, const char *kind, const char *name,
                        sf_error *error);

/* Frees the task's arena. Returns `status`, unless memory, the database or a mistake failed it. */
sf_status sf_task_end(sf_task *task, sf_status status, sf_error *error);

/* Reads the framework's own SF_* settings into the app. */
sf_status sf_app_read_settings(sf_app *app, sf_error *error);

/* The framework's module and then the app's, each after those that it needs. Ends in NULL. */
const sf_module **sf_modules_gather(sf_arena *arena, const sf_app_options *options, bool metrics,
                                    sf_error *error);

/* The value of a row of sf_facts, or NULL. */
const char *sf_fact(const sf_task *task, const char *name);

/* The same, but a missing row is added with `value`. Processes that race all get one answer. */
const char *sf_fact_settle(const sf_task *task, const char *name, const char *value);

/* Reads the app's id from the migrated database, which gets one if it has none. */
sf_status sf_app_identify(sf_app *app, sf_error *error);

/* Finds or makes the secret, and refuses to start without those that the database needs. */
sf_status sf_secret_check(const sf_task *task, sf_error *error);

/* Whether the data folder has the secret that the database names. The app need not have started. */
bool sf_secret_in_folder_fits(const sf_task *task);

/* Has the app write with the secret that the database names. False if it lacks that one. */
bool sf_secret_follow(const sf_task *task);

/* The job that does so, and the commands of a rotation. */
sf_status sf_secret_watch(const sf_task *task, sf_error *error);
sf_status sf_command_secret_renew(const sf_task *task, sf_error *error);
sf_status sf_command_secret_rotate(const sf_task *task, sf_error *error);
sf_status sf_command_secret_forget(const sf_task *task, sf_error *error);

/* The job that moves this process's counts of refusals to the database. */
sf_status sf_refusals_store(const sf_task *task, sf_error *error);

extern const sf_module sf_core_module;
extern const sf_module sf_metrics_module;

#endif
