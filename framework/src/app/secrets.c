/*
 * The app's secret, and its rotation.
 *
 * A process may hold two secrets. It reads with both, and writes with the one whose fingerprint the
 * database has. So all processes can be given the new secret, one by one, before any of them uses
 * it.
 *
 * The sealing keys of earlier secrets stay in the database, sealed with the current secret. So the
 * current secret opens all that was ever sealed, and an earlier one opens nothing that came later.
 */
#include "app/app.h"

#include "app/data_dir.h"
#include "facts.sql.h"

#include <inttypes.h>
#include <sf/crypto.h>
#include <stdio.h>

/* The fingerprint of the secret to write with. */
#define FACT_CURRENT "secret"
/* That of the one before it, until nothing is left that needs it. */
#define FACT_PREVIOUS "secret-previous"
/* The sealed text of the app's `retired_keys`. The name is also its purpose. */
#define FACT_RETIRED "secret-retired-keys"
/* The latest time at which a process is known to have been writing with another secret. */
#define FACT_UNSETTLED "secret-unsettled-at"

/* Three periods of the job sf_secret_watch. */
enum { SETTLING_MS = 30000 };

/* `configure` hooks run before there is a secret. */
static const char *in_use(const sf_app *app)
{
    return app->writes_with_previous ? app->previous_secret : app->secret;
}

static const sf_key *key_of(const sf_app *app, const char *secret, sf_arena *arena, sf_key_use use,
                            const char *purpose)
{
    return sf_secret_key((sf_recent_keys *)&app->keys, secret, arena, use, purpose);
}

static const char *sign_with(const sf_app *app, const char *secret, sf_arena *arena,
                             const char *purpose, const char *text)
{
    return text ? sf_key_sign(key_of(app, secret, arena, SF_KEY_TO_SIGN, purpose), arena, text)
                : NULL;
}

static const char *unseal_with(const sf_app *app, const char *secret, sf_arena *arena,
                               const char *purpose, const char *sealed)
{
    return sealed
               ? sf_key_unseal(key_of(app, secret, arena, SF_KEY_TO_SEAL, purpose), arena, sealed)
               : NULL;
}

const char *sf_app_sign(const sf_app *app, sf_arena *arena, const char *purpose, const char *text)
{
    return app->secret ? sign_with(app, in_use(app), arena, purpose, text) : NULL;
}

bool sf_app_verify(const sf_app *app, sf_arena *arena, const char *purpose, const char *text,
                   const char *signature)
{
    return sf_secret_equal(signature, sign_with(app, app->secret, arena, purpose, text)) ||
           sf_secret_equal(signature, sign_with(app, app->previous_secret, arena, purpose, text));
}

const char *sf_app_seal(const sf_app *app, sf_arena *arena, const char *purpose, const char *text)
{
    return app->secret && text
               ? sf_key_seal(key_of(app, in_use(app), arena, SF_KEY_TO_SEAL, purpose), arena, text)
               : NULL;
}

const char *sf_app_unseal_recent(const sf_app *app, sf_arena *arena, const char *purpose,
                                 const char *sealed)
{
    const char *text = unseal_with(app, app->secret, arena, purpose, sealed);
    return text ? text : unseal_with(app, app->previous_secret, arena, purpose, sealed);
}

const char *sf_app_unseal(const sf_app *app, sf_arena *arena, const char *purpose,
                          const char *sealed)
{
    const char *text = sf_app_unseal_recent(app, arena, purpose, sealed);
    for (sf_span keys = sf_span_of(app->retired_keys); keys.size && sealed && !text;)
        text = sf_secret_unseal_with_key(sf_span_cut(&keys, ' '), arena, purpose, sealed);
    return text;
}

static const char *fingerprint(const sf_task *task, const char *secret)
{
    return secret ? sf_secret_sign(secret, task->arena, "fingerprint", "secret") : NULL;
}

static bool holds(const sf_task *task, const char *print)
{
    return sf_app_verify(task->app, task->arena, "fingerprint", "secret", print);
}

bool sf_secret_follow(const sf_task *task)
{
    const char *current = sf_fact(task, FACT_CURRENT);
    if (!holds(task, current))
        return false;
    const char *ours = fingerprint(task, task->app->secret);
    if (ours)
        task->app->writes_with_previous = !sf_secret_equal(current, ours);
    return true;
}

static void note_unsettled(const sf_task *task)
{
    sf_db_query(task->db, SQL_SET_FACT, FACT_UNSETTLED,
                sf_arena_printf(task->arena, "%" PRId64, sf_app_now(task->app)));
}

sf_status sf_secret_watch(const sf_task *task, sf_error *error)
{
    if (sf_secret_follow(task) || sf_db_status(task->db, NULL) != SF_OK)
        return sf_db_status(task->db, error);
    note_unsettled(task);
    return sf_fail(error, SF_INVALID,
                   "the secret has been rotated; restart this process with the new one");
}

bool sf_secret_in_folder_fits(const sf_task *task)
{
    const char *current = sf_fact(task, FACT_CURRENT);
    for (const char *const *name = SF_NAMES("secret", "secret.previous"); *name; name++) {
        const char *secret;
        if (sf_data_dir_read_secret(task->app, *name, &secret, NULL) == SF_OK &&
            sf_secret_equal(current, fingerprint(task, secret)))
            return true;
    }
    return false;
}

/* A database that has been used gets no new secret, which could only hide that its own is missing.
 */
static sf_status take_from_folder(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    if (!sf_fact(task, FACT_CURRENT) && sf_db_status(task->db, NULL) == SF_OK)
        SF_TRY(sf_data_dir_make_secret(task, error));
    app->secret_in_folder = true;
    SF_TRY(sf_data_dir_read_secret(app, "secret", &app->secret, error));
    return app->previous_secret
               ? SF_OK
               : sf_data_dir_read_secret(app, "secret.previous", &app->previous_secret, error);
}

static sf_status mismatch(const sf_task *task, sf_error *error)
{
    const sf_app *app = task->app;
    const char *file = sf_setting_text(app->settings, "SF_SECRET_FILE", NULL);
    const char *given =
        file ? sf_arena_printf(task->arena, "SF_SECRET_FILE (%s)", file) : "SF_SECRET";
    if (app->secret_in_folder)
        return sf_fail(
            error, SF_INVALID,
            "%s/secret %s this database: restore it, or set SF_SECRET to the secret that the database was last used with",
            app->data_dir,
            app->secret ? "does not match" : "is missing, so the secret does not match");
    if (sf_secret_in_folder_fits(task))
        return sf_fail(
            error, SF_INVALID,
            "the secret in %s does not match this database, but the one in %s/secret does: put that one there, or unset the setting",
            given, app->data_dir);
    return sf_fail(
        error, SF_INVALID,
        "the secret in %s does not match this database, and %s/secret has none that does: give the one that the database was last used with",
        given, app->data_dir);
}

static sf_status load_retired_keys(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    const char *sealed = sf_fact(task, FACT_RETIRED);
    app->retired_keys = sf_app_unseal(app, app->arena, FACT_RETIRED, sealed);
    return sealed && !app->retired_keys
               ? sf_fail(error, SF_INVALID,
                         "the secret does not open the row " FACT_RETIRED " of sf_facts")
               : SF_OK;
}

/* Whether the previous secret's key is among `keys`. */
static bool retires_previous(const sf_task *task, const char *keys)
{
    const char *key = sf_secret_sealing_key(task->app->previous_secret, task->arena);
    return keys && key && strstr(keys, key);
}

static const char *previous_place(const sf_task *task)
{
    const sf_app *app = task->app;
    return app->secret_in_folder && !sf_setting_secret(app->settings, "SF_SECRET_PREVIOUS")
               ? sf_arena_printf(task->arena, "%s/secret.previous", app->data_dir)
               : "SF_SECRET_PREVIOUS";
}

sf_status sf_secret_check(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    if (!app->secret)
        SF_TRY(take_from_folder(task, error));
    if (app->secret)
        sf_fact_settle(task, FACT_CURRENT, fingerprint(task, app->secret));
    if (!app->secret || !sf_secret_follow(task))
        return mismatch(task, error);
    SF_TRY(load_retired_keys(task, error));

    const char *needed = sf_fact(task, FACT_PREVIOUS);
    if (needed && !holds(task, needed))
        return sf_fail(
            error, SF_INVALID,
            "a rotation of the secret is not finished: put the old secret back in %s, and run \"secret rotate\"",
            previous_place(task));
    if (sf_secret_equal(app->secret, app->previous_secret))
        app->previous_secret = NULL;
    if (app->previous_secret)
        sf_app_log(app, SF_LOG_INFO,
                   needed || !retires_previous(task, app->retired_keys)
                       ? "the old secret in %s is needed until \"secret rotate\" has finished"
                       : "the old secret in %s can be removed",
                   previous_place(task));
    return SF_OK;
}

/* One walk over the values that a module has sealed. */
typedef struct walk {
    const sf_sealed *kind;
    int64_t after; /* the last id so far */
    bool more;
    size_t resealed;
    size_t unreadable;
} walk;

static const char *sealed_in(sf_arena *arena, const sf_sealed *kind, const char *cell)
{
    if (!kind->member || !cell)
        return cell;
    return json_string_value(
        json_object_get(sf_json_parse(arena, cell, strlen(cell), NULL), kind->member));
}

/* Each batch is a task and a transaction of its own, so memory is bounded and writers soon go on.
 */
static sf_status reseal_batch(const sf_task *task, void *data, sf_error *error)
{
    walk *it = data;
    const sf_app *app = task->app;
    const int64_t before = it->after;
    sf_rows *rows = sf_db_query(task->db, it->kind->find, before);
    sf_db_begin(task->db);
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        it->after = sf_rows_int(rows, i, "id");
        const char *purpose = sf_rows_text(rows, i, "purpose");
        const char *sealed = sealed_in(task->arena, it->kind, sf_rows_text(rows, i, "sealed"));
        if (!purpose || it->after <= before)
            return sf_fail(error, SF_INVALID, "`find` must give a purpose, and ids above $1");
        if (!sealed || sf_secret_unseal(app->secret, task->arena, purpose, sealed))
            continue;
        const char *text = sf_app_unseal(app, task->arena, purpose, sealed);
        if (text)
            sf_db_query(task->db, it->kind->replace, it->after, sealed,
                        sf_secret_seal(app->secret, task->arena, purpose, text));
        it->resealed += text != NULL;
        it->unreadable += text == NULL;
    }
    it->more = it->after > before;
    return sf_db_commit(task->db) == SF_CONFLICT
               ? sf_fail(error, SF_CONFLICT, "a constraint forbids a resealed value")
               : sf_db_status(task->db, error);
}

/* Adds to `found` the values that had an older secret. */
static sf_status reseal_all(sf_app *app, bool report, size_t *found, sf_error *error)
{
    for (const sf_module **module = app->site.modules; *module; module++)
        for (const sf_sealed *kind = (*module)->sealed; kind && kind->name; kind++) {
            walk it = { .kind = kind, .more = true };
            while (it.more)
                SF_TRY(sf_app_run_task(app, kind->name, reseal_batch, &it, error));
            *found += it.resealed;
            if (report)
                printf("%s: %zu sealed anew\n", kind->name, it.resealed);
            if (report && it.unreadable)
                printf("%s: %zu that no secret opens\n", kind->name, it.unreadable);
        }
    return SF_OK;
}

/* The first write also makes two commands that run at once take turns. */
static sf_status switch_over(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    sf_db_begin(task->db);
    sf_db_query(task->db, SQL_SET_FACT, FACT_CURRENT, fingerprint(task, app->secret));
    if (app->writes_with_previous) {
        sf_db_query(task->db, SQL_SET_FACT, FACT_PREVIOUS, fingerprint(task, app->previous_secret));
        note_unsettled(task);
    }

    const char *before = sf_fact(task, FACT_RETIRED);
    const char *keys = sf_app_unseal(app, task->arena, FACT_RETIRED, before);
    bool overtaken = before && !keys;
    if (!retires_previous(task, keys)) {
        const char *key = sf_secret_sealing_key(app->previous_secret, task->arena);
        keys = sf_arena_printf(task->arena, "%s %s", key ? key : "", keys ? keys : "");
    }
    const char *sealed = sf_secret_seal(app->secret, task->arena, FACT_RETIRED, keys);
    if (overtaken || sf_arena_failed(task->arena)) {
        sf_db_rollback(task->db);
        return sf_fail(error, SF_INVALID, "the secret has been rotated to yet another one");
    }
    sf_db_query(task->db, SQL_SET_FACT, FACT_RETIRED, sealed);
    if (sf_db_commit(task->db) == SF_OK)
        app->writes_with_previous = false;
    return sf_db_status(task->db, error);
}

/* Every step can be repeated, so after a crash the command is simply run again. */
sf_status sf_command_secret_rotate(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    if (!app->previous_secret)
        return sf_fail(error, SF_INVALID, "there is only one secret: %s, and restart every process",
                       app->secret_in_folder
                           ? "run \"secret renew\""
                           : "move it to SF_SECRET_PREVIOUS, put a new one in SF_SECRET");
    SF_TRY(switch_over(task, error));

    /* Only a walk that begins when nobody writes with the old secret can show that none is left. */
    int64_t unsettled_at =
        sf_rows_int(sf_db_query(task->db, SQL_FIND_FACT, FACT_UNSETTLED), 0, "value");
    bool settled = sf_app_now(app) - unsettled_at >= SETTLING_MS;
    size_t found = 0, left = 0;
    SF_TRY(reseal_all(app, true, &found, error));
    if (settled && found)
        SF_TRY(reseal_all(app, false, &left, error));
    if (!settled || left) {
        printf("Keep the old secret, since a process may still write with it. Restart any that "
               "lacks the new one, and run this again in %d seconds.\n",
               SETTLING_MS / 1000);
        return SF_OK;
    }
    sf_db_query(task->db, SQL_DELETE_FACT, FACT_PREVIOUS);
    SF_TRY(sf_db_status(task->db, error));
    printf("The rotation is finished, and the old secret can go: remove %s and restart.\n",
           previous_place(task));
    return SF_OK;
}

sf_status sf_command_secret_forget(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    if (app->previous_secret)
        return sf_fail(error, SF_INVALID,
                       "finish the rotation first, and remove the old secret from %s",
                       previous_place(task));
    size_t found = 0;
    SF_TRY(reseal_all(app, true, &found, error));
    sf_db_query(task->db, SQL_DELETE_FACT, FACT_RETIRED);
    SF_TRY(sf_db_status(task->db, error));
    printf("Restart every process. Then nothing that an earlier secret sealed will open.\n");
    return SF_OK;
}
