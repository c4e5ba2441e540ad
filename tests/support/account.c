#include "support/account.h"

#include "app/app.h"
#include "crypto/secret.h"

#include "auth/state.h"
#include "sample.h"
#include "support/postgresql.h"

sf_test *app;

void account_start(const char *const *settings)
{
    account_start_with(NULL, settings);
}

void account_start_with(const sf_auth_extension *extension, const char *const *settings)
{
    static const sf_auth_extension *extensions[2];
    static sf_module extended = { .name = "extended", .auth = { &sf_auth_module, extensions } };
    static const sf_module *const modules[] = { &extended, NULL };
    static sf_app_options options;
    options = sample_options;
    if (extension) {
        extensions[0] = extension;
        extended.needs = sample_options.modules;
        options.modules = modules;
    }
    app = sf_test_new(&options, with_test_database(settings));
    cheapen_hashing(sf_test_task(app)->app);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
}

int account_stop(void **state)
{
    sf_test_free(app);
    app = NULL;
    return 0;
}

const char *seal_with_leaked_secret(const sf_task *task, const char *purpose, const char *text)
{
    task->app->retired_keys = sf_secret_sealing_key("leaked", sf_app_arena(task->app));
    const char *sealed = sf_secret_seal("leaked", task->arena, purpose, text);
    assert_string_equal(sf_app_unseal(task->app, task->arena, purpose, sealed), text);
    return sealed;
}

void cheapen_hashing(sf_app *target)
{
    sf_auth_state_of(target)->cost = (sf_password_cost){ .memoryKib = 8, .passes = 1 };
}

sf_test_client *stranger(void)
{
    static int count;
    return sf_test_connect(app, scratch_printf("2001:db8:%x::1", ++count));
}

sf_test_client *owner(void)
{
    sf_test_client *client = stranger();
    sf_assert_status(log_in(client, PASSWORD), 200);
    return client;
}

const sf_test_response *log_in(sf_test_client *client, const char *password)
{
    return sf_test_post(client, "/api/login", "email=" ADA "&password=%s", password);
}

int status_with(const char *token)
{
    assert_non_null(token);
    const char *const *headers = SF_NAMES(scratch_printf("Authorization: Bearer %s", token));
    const sf_test_request me = { .method = "GET", .path = "/api/me", .headers = headers };
    return sf_test_send(stranger(), &me)->status;
}

int guess_from_everywhere(const char *email, int guesses)
{
    int checked = 0;
    while (guesses-- > 0) {
        const sf_test_response *response =
            sf_test_post(stranger(), "/api/login", "email=%s&password=wrong", email);
        if (response->status != 429)
            sf_assert_status(response, 401);
        checked += response->status == 401;
    }
    return checked;
}

const char *next_link_mail(sf_test *test)
{
    /* Only a notice gives a time in UTC, and it does so in every language. */
    const char *mail;
    while ((mail = sf_test_take_mail(test)) && strstr(mail, " UTC"))
        continue;
    return mail;
}

const char *session_of(sf_test_client *client)
{
    const char *token = sf_test_cookie(client, "sf_session");
    token = token ? token : sf_test_cookie(client, "__Host-sf_session");
    assert_non_null(token);
    return scratch_printf("%s", token);
}

const char *reset_token(void)
{
    sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);
    return token_in(next_link_mail(app));
}

const sf_test_response *confirm_reset(sf_test_client *client, const char *token,
                                      const char *password)
{
    return sf_test_post(client, "/api/reset/confirm", "token=%s&password=%s", token, password);
}

void begin_recovery(sf_test_client *client, const char *event)
{
    const char *linked = NULL;
    for (const char *mail; (mail = sf_test_take_mail(app));)
        linked = strstr(mail, "/account/recover") ? mail : linked;
    const char *change =
        stored(scratch_printf("SELECT min(id) AS it FROM auth_changes WHERE event = '%s'", event));
    sf_assert_status(sf_test_post(client,
                                  scratch_printf("/account/recover?token=%s", token_in(linked)),
                                  "change=%s", change),
                     303);
}

void end_all_sessions(void)
{
    const sf_command *command = sf_auth_module.commands;
    while (strcmp(command->name, "sessions end-all") != 0)
        command++;
    assert_int_equal(command->run(sf_test_task(app), NULL), SF_OK);
}

const char *stored(const char *sql)
{
    sf_db *db = sf_test_task(app)->db;
    sf_rows *rows = sf_db_query(db, sql);
    sf_error error;
    if (sf_db_status(db, &error) != SF_OK)
        fail_msg("%s", error.message);
    return sf_rows_count(rows) ? sf_rows_text(rows, 0, "it") : NULL;
}
