/* The app: one object that holds all state. */
#ifndef SF_APP_H
#define SF_APP_H

#include <sf/module.h>

SF_BEGIN_DECLS

/*
 * What is wrong with one field. Its `code` is one of these:
 *
 *     required                 it is required, and was left out
 *     blank                    it was sent blank or null, or is a required list and empty
 *     wrong_type               it is not the text, number, boolean, list, object or file declared
 *     invalid_email, invalid_url, invalid_json, invalid_choice
 *     too_short, too_long      a text is outside its bounds
 *     too_low, too_high        a number is
 *     too_small, too_large     a file is
 *     too_many                 a list has more than `maxItems` items
 *     invalid                  a handler refused it, with sf_reply_invalid
 */
typedef struct sf_field_problem {
    const char *path;     /* such as "address.city" or "tags.3" */
    const char *name;     /* as it was declared, such as "city" or "tags" */
    const char *code;     /* a stable word, such as "required", "blank" or "too_long" */
    const char *sentence; /* translated */
} sf_field_problem;

/* An error on its way to the client. */
typedef struct sf_problem {
    int status;
    const char *code;     /* NULL where the status alone tells the cause */
    const char *sentence; /* translated */
    const sf_field_problem *fields;
    size_t fieldCount;
    const json_t *members; /* from sf_reply_error_with, or NULL */
    const char *limit;     /* the key prefix or quota that gave a 429, or NULL */
    sf_decision decision;  /* of that limit */
} sf_problem;

/* What an app is made of. */
typedef struct sf_app_options {
    const char *name;
    const char *version;
    const sf_module *const *modules; /* ends in NULL */
    const char *const *settings;     /* "NAME=value", ending in NULL; NULL for the environment */
    const sf_clock *clock;
    sf_log_sink log;

    /*
     * Shapes every error that would go out as JSON, whoever made it. It returns the response to
     * send, or NULL for the usual one. The error's headers stay, and so does its status unless the
     * response has another from 400 up. It also runs after a request has failed, with a fresh
     * database handle. If it makes a mistake itself, the client gets the usual 500.
     *
     * It is not called when memory has run out, for bytes that are not HTTP, or for a request with
     * `Accept: application/vnd.steadfast+json`, which the scripts of built-in pages send.
     *
     * ```c
     * static sf_response *shape_error(sf_request *req, const sf_problem *problem)
     * {
     *     const char *field = problem->fieldCount ? problem->fields[0].path : NULL;
     *     return sf_reply(req, problem->status == 422 ? 400 : problem->status,
     *                     SF_JSON("message", problem->sentence, "field", field));
     * }
     * ```
     */
    sf_response *(*onError)(sf_request *req, const sf_problem *problem);
} sf_app_options;

/*
 * Runs the command line and returns the exit status: 0, 1 for a failure, or 2 for wrong usage.
 * Call it from the main thread before any other starts, since it sets up signals, locales and
 * SQLite for the whole process. A server also tunes malloc, so that memory goes back after a burst.
 */
int sf_main(int argc, char **argv, const sf_app_options *options) SF_VERSIONED_(sf_main);

/* The name from the app's options. */
const char *sf_app_name(const sf_app *app);

/* Whether SF_ENV is production, where a module refuses its test switches. */
bool sf_app_production(const sf_app *app);

/* SF_THREADS: how many handlers may run at once. */
int sf_app_threads(const sf_app *app);

/* SF_BASE_URL, with no slash at the end. */
const char *sf_app_base_url(const sf_app *app);

/* SF_DATA_DIR. It exists by the time that `start` hooks run. */
const char *sf_app_data_dir(const sf_app *app);

/* The app's settings. */
sf_settings *sf_app_settings(const sf_app *app);

/* Memory that lasts as long as the app. Only `configure` and `start` hooks may allocate in it. */
sf_arena *sf_app_arena(const sf_app *app);

/* The limiter service, in which route limits count too. */
sf_limit_service *sf_app_limits(const sf_app *app);

/* The app's modules in loading order, ending in NULL. */
const sf_module *const *sf_app_modules(const sf_app *app);

/* A module's state, or NULL if the app has no such module. The module does its own locking. */
void *sf_app_state(const sf_app *app, const sf_module *module);

/*
 * The app's time in milliseconds since 1970, for stamps and for expiry. It follows the system's
 * clock forwards, and runs on by itself when that is unset or set back, also across a restart. It
 * goes back only when a jump of most of a year or more is undone, when PostgreSQL's clock agrees
 * with one that was set back, or by sf_app_trust_clock.
 */
int64_t sf_app_now(const sf_app *app);

/* What the system's clock says, for comparing with a time from elsewhere, such as a token's. */
int64_t sf_app_system_time(const sf_app *app);

/*
 * False while the system's clock is unset, is more than a minute behind the app's time, or has
 * jumped ahead by most of a year within the last day.
 */
bool sf_app_clock_believable(const sf_app *app);

/*
 * For deleting what is only kept for a while, such as a log: whatever sf_app_now stamped before the
 * result is really `age_ms` old. A jump of the clock by a day or more counts as no time, so setting
 * it ahead erases nothing. A day or more for which the app was stopped is such a jump too.
 */
int64_t sf_app_cutoff(const sf_app *app, int64_t age_ms);

/*
 * Takes the system's clock for right, as when the owner has just set it. The app's time goes back
 * to it if need be. SF_INVALID if the clock is unset.
 */
sf_status sf_app_trust_clock(sf_app *app, sf_error *error);

/*
 * Asks the periodic job (sf_job) with this name to run soon in this process. It does nothing
 * outside the server. A name that no job has is a mistake.
 */
void sf_app_wake(sf_app *app, const char *job);

/*
 * Calls `run` with a new task, which is released when `run` returns. It runs on the calling thread,
 * which may be a module's own. The result is that of `run`, unless a lack of memory, the database
 * or a mistake has failed the task. `name` is for messages and crash reports.
 */
sf_status sf_app_run_task(sf_app *app, const char *name,
                          sf_status (*run)(const sf_task *task, void *data, sf_error *error),
                          void *data, sf_error *error);

/*
 * Whether the app runs as a server, where jobs run by themselves. False in a command and in the
 * test kit.
 */
bool sf_app_serving(const sf_app *app);

/* Whether the app is shutting down. A long job should check this between its steps. */
bool sf_app_stopping(const sf_app *app);

/*
 * Renders the template `templates/NAME` in `language` into `out`. SF_NOT_FOUND if there is none,
 * and SF_INVALID if it nests too deeply.
 */
sf_status sf_app_render(const sf_app *app, sf_buffer *out, const char *name, const char *language,
                        const json_t *data, sf_error *error);

/*
 * The functions below derive a key from SF_SECRET for each `purpose`, so that what was made
 * for one is of no use for another. Results are in `arena`, and NULL on failure or for NULL text.
 */

/*
 * Returns an HMAC-SHA-256 of the text, URL-safe. It changes when the secret is rotated, so store
 * none that must outlast that. sf_sha256 suits a random token.
 */
const char *sf_app_sign(const sf_app *app, sf_arena *arena, const char *purpose, const char *text);

/* Whether sf_app_sign gave `signature`, with the secret or with SF_SECRET_PREVIOUS. */
bool sf_app_verify(const sf_app *app, sf_arena *arena, const char *purpose, const char *text,
                   const char *signature);

/*
 * Returns the text encrypted with AES-256-GCM, URL-safe. It opens after any rotation of the secret.
 * List what a module stores in its `.sealed`, so that a rotation seals it anew.
 */
const char *sf_app_seal(const sf_app *app, sf_arena *arena, const char *purpose, const char *text);

/*
 * Returns the text that sf_app_seal was given. NULL if `sealed` was altered, or was made for
 * another purpose or with a secret that the app has never had.
 */
const char *sf_app_unseal(const sf_app *app, sf_arena *arena, const char *purpose,
                          const char *sealed);

/*
 * The same, but only with the secret or SF_SECRET_PREVIOUS. Use it for a value that a client brings
 * back as proof, so that an old secret which has leaked cannot forge one.
 */
const char *sf_app_unseal_recent(const sf_app *app, sf_arena *arena, const char *purpose,
                                 const char *sealed);

SF_END_DECLS

#endif
