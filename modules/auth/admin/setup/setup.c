/* The first run: whoever knows the set-up code makes the first administrator. */
#include "setup.h"

#include "flows/flows.h"
#include "password/password.h"
#include "setup.sql.h"

#include <stdio.h>
#include <string.h>

enum { SHORTEST_CODE = 8 };

static const sf_limit by_address = SF_AUTH_LIMIT("sf.setup-ip", 5, "5m");

/* A code on a label may be short. A random one needs no cap that strangers could use up. */
static const sf_limit of_everyone = SF_AUTH_LIMIT("sf.setup", 100, "1h");

static const sf_auth_fault closed = { 404, "setup_closed",
                                      SF_MSG("There is nothing to set up here.") };
static const sf_auth_fault wrong_code = { 403, "wrong_code",
                                          SF_MSG("That is not the set-up code.") };

static sf_setup *setup_of(const sf_app *app)
{
    return sf_app_state(app, &sf_auth_setup_module);
}

bool sf_auth_setup_is_open(const sf_task *task)
{
    return setup_of(task->app) && !sf_auth_signup_is_open(task->app) &&
           sf_rows_count(sf_db_query(task->db, SQL_READ_SETUP));
}

/* 64 bits that all processes agree on, and that the database alone does not tell. May be NULL. */
static const char *random_code(const sf_task *task)
{
    const char *seed = sf_rows_text(sf_db_query(task->db, SQL_READ_SETUP), 0, "seed");
    const char *signature = sf_app_sign(task->app, task->arena, "sf.setup", seed);
    const char *hex = signature ? sf_sha256(task->arena, signature, strlen(signature)) : NULL;
    return hex ? sf_arena_printf(task->arena, "%.4s-%.4s-%.4s-%.4s", hex, hex + 4, hex + 8,
                                 hex + 12)
               : NULL;
}

static sf_status log_code(const sf_task *task, sf_error *error)
{
    sf_setup *setup = setup_of(task->app);
    const char *code = !setup->code && sf_auth_setup_is_open(task) ? random_code(task) : NULL;
    if (code && strcmp(code, setup->logged) != 0) {
        snprintf(setup->logged, sizeof setup->logged, "%s", code);
        sf_app_log(task->app, SF_LOG_WARN,
                   "there is no account yet; make the first at /setup, with the set-up code %s",
                   code);
    }
    return sf_db_status(task->db, error);
}

static sf_auth_result require_open(sf_auth_call *call)
{
    if (sf_auth_setup_is_open(&call->task))
        return SF_AUTH_DONE;
    return sf_db_status(call->task.db, NULL) == SF_OK ? sf_auth_refuse_with(&closed)
                                                      : sf_auth_refuse(SF_AUTH_UNAVAILABLE);
}

/* Only wrong codes count, so that trying a few passwords locks nobody out. */
static sf_auth_result check_code(sf_auth_call *call)
{
    sf_arena *arena = call->task.arena;
    const char *code = setup_of(call->task.app)->code;
    if (code)
        SF_AUTH_TRY(sf_auth_spend(call->req, &of_everyone, "global"));
    else
        code = sf_text_plain_code(arena, random_code(&call->task));
    if (!sf_secret_equal(code, sf_text_plain_code(arena, sf_auth_value(call, "code")))) {
        SF_AUTH_TRY(require_open(call));
        return sf_auth_refuse_with(&wrong_code);
    }
    sf_auth_refund(call->req, &by_address);
    if (setup_of(call->task.app)->code)
        sf_auth_refund(call->req, &of_everyone);
    return SF_AUTH_DONE;
}

static sf_auth_result set_up(sf_auth_call *call)
{
    const char *password = sf_auth_value(call, "password");
    SF_AUTH_TRY(check_code(call));
    SF_AUTH_TRY(sf_admin_vet_account(call, password));
    const char *hash = sf_auth_password_hash(&call->task, call->req, password, 0);
    if (!hash)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);

    SF_AUTH_TRY(sf_auth_begin(call));
    sf_db_query(call->task.db, SQL_LOCK_SETUP);
    SF_AUTH_TRY(require_open(call));
    sf_error error;
    if (sf_auth_user_create(call, call->name, hash, SF_NAMES(SF_AUTH_ADMIN), &error) != SF_OK) {
        sf_app_log(call->task.app, SF_LOG_WARN, "set-up has failed: %s", error.message);
        return sf_auth_refuse(sf_db_status(call->task.db, NULL) == SF_OK ? SF_AUTH_SIGNUP_REFUSED
                                                                         : SF_AUTH_UNAVAILABLE);
    }
    int64_t id = sf_auth_password_of(call)->id;
    return sf_auth_proved(call, (sf_auth_proof){ &sf_auth_password_method, id, .kind = "setup" });
}

static sf_response *draw(sf_auth_call *call)
{
    if (!sf_auth_setup_is_open(&call->task))
        return sf_reply_error(call->req, closed.status, closed.code, closed.sentence);
    sf_auth_give(call, SF_JSON("codeInLog", (bool)!setup_of(call->task.app)->code));
    return NULL;
}

static const sf_auth_flow setup_flow = {
    SF_AUTH_API("POST", "/api/setup"),
    .summary = "Make the first administrator with the set-up code, and sign in",
    .check = require_open,
    .byAddress = &by_address,
    .named = true,
    .fields = SF_FIELDS({ .name = "code", .required = true, .max = 200 },
                        { .name = "password", .type = SF_PASSWORD, .required = true }),
    .run = set_up,
    .limits = SF_AUTH_LIMITS(&of_everyone),
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { "/setup", "auth/setup.html", .draw = draw },
};

static const sf_auth_flow *const flows[] = { &setup_flow, NULL };

/* Any account ends the first run for good, wherever it came from and whatever becomes of it. */
static sf_status close_setup(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    (void)account;
    sf_db_query(task->db, SQL_CLOSE_SETUP);
    return sf_db_status(task->db, error);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_setup *setup = state;
    const char *code = sf_setting_secret(sf_app_settings(app), "SF_SETUP_CODE");
    setup->code = sf_text_plain_code(sf_app_arena(app), code);
    if (code && sf_text_length(setup->code) < SHORTEST_CODE)
        return sf_fail(error, SF_INVALID, "SF_SETUP_CODE needs at least %d letters or digits",
                       SHORTEST_CODE);
    return sf_auth_add_hooks(app, &(sf_auth_hooks){ .created = close_setup }, error);
}

/* It writes only if it must, so that an app starts on a full disk. */
static sf_status start(const sf_task *task, void *state, sf_error *error)
{
    (void)state;
    if (sf_rows_count(sf_db_query(task->db, SQL_FIND_UNNOTICED_ACCOUNT)))
        return close_setup(task, NULL, error);
    const sf_rows *open = sf_db_query(task->db, SQL_READ_SETUP);
    if (sf_rows_count(open) && !sf_rows_text(open, 0, "seed"))
        sf_db_query(task->db, SQL_SEED_SETUP, sf_random_token(task->arena));
    return sf_db_status(task->db, error);
}

const sf_module sf_auth_setup_module = {
    .name = "sf-auth-setup",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_admin_module, NULL },
    .jobs = (const sf_job[]){ { SF_SETUP_JOB, "1m", log_code }, { 0 } },
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .routes = flows }),
    .stateSize = sizeof(sf_setup),
    .configure = configure,
    .start = start,
};

static void draw_pointer(sf_auth_call *call)
{
    sf_auth_give(call, SF_JSON("setupIsOpen", sf_auth_setup_is_open(&call->task)));
}

static const sf_auth_part parts[] = {
    { SF_AUTH_ON_SIGN_IN, "auth/slots/setup.html", .draw = draw_pointer }, { 0 }
};

extern const sf_file sf_auth_setup_page_files[];

const sf_module sf_auth_setup_pages_module = {
    .name = "sf-auth-setup-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_setup_module, NULL },
    .files = sf_auth_setup_page_files,
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .pages = flows, .parts = parts }),
};
