#include "support/account.h"

#include "auth/state.h"
#include "sample.h"
#include "support/postgresql.h"

sf_test *app;

static void start(const sf_app_options *options, const char *const *settings)
{
    app = sf_test_new(options, with_test_database(settings));
    cheapen_hashing(sf_test_task(app)->app);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
}

const sf_app_options *sample_without_notices(void)
{
    static const sf_module *modules[32];
    static sf_app_options options;
    size_t count = 0;
    for (const sf_module *const *module = sample_options.modules; *module; module++)
        if (*module != &sf_auth_notices_module)
            modules[count++] = *module;
    options = sample_options;
    options.modules = modules;
    return &options;
}

void account_start(const char *const *settings)
{
    start(sample_without_notices(), settings);
}

void account_start_with_notices(const char *const *settings)
{
    start(&sample_options, settings);
}

int account_stop(void **state)
{
    sf_test_free(app);
    app = NULL;
    return 0;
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

const char *reset_token(void)
{
    sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);
    return token_in(sf_test_take_mail(app));
}

const sf_test_response *confirm_reset(sf_test_client *client, const char *token,
                                      const char *password)
{
    return sf_test_post(client, "/api/reset/confirm", "token=%s&password=%s", token, password);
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
