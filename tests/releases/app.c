#include "app.h"

#include "sample.h"
#include "support/site.h"

#include <inttypes.h>
#include <sf/start.h>
#include <sf/testing_fetch.h>

fake_clock time_then;
bool delivery_fails;
const char *delivered = "", *announced = "";
static const char *const *settings;

const sf_limit fixed_limit = { .points = 10, .duration = 7200, .keyPrefix = "fixed" };
const sf_limit smooth_limit = { .limit = 10, .window = "10h", .keyPrefix = "smooth" };

static sf_status announce(const sf_task *task, const sf_quota_usage *usage, int percent,
                          sf_error *error)
{
    announced = scratch_printf("%s[%d]", announced, percent);
    return SF_OK;
}

const sf_quota words_quota = {
    .name = "words",
    .period = SF_MONTHLY,
    .limit = 100,
    .thresholds = { 50, 90 },
    .onThreshold = announce,
};

static sf_status deliver(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    const char *text = sf_app_unseal(task->app, task->arena, SEAL_PURPOSE,
                                     json_string_value(json_object_get(attempt->payload, "text")));
    if (delivery_fails || !text)
        return sf_fail(error, SF_INVALID, "nobody was home");
    delivered = scratch_printf("%s[%s]", delivered, text);
    return SF_OK;
}

const sf_queue_job delivery_job = { .name = "deliver", .run = deliver };

/* A reservation outlives its task only if the process dies. */
static sf_status reserve_and_die(const sf_task *task, sf_error *error)
{
    if (sf_quota_reserve(task, &words_quota, task->argv[0], strtoll(task->argv[1], NULL, 10)))
        raise(SIGKILL);
    return SF_FAILED;
}

sf_app_options options_at(int64_t now)
{
    static sf_module module;
    static const sf_module *const modules[] = { &module, NULL };
    static const sf_limit *const limits[] = { &fixed_limit, &smooth_limit, NULL };
    static const sf_quota *const quotas[] = { &words_quota, NULL };
    static const sf_queue_job *const jobs[] = { &delivery_job, NULL };
    static const sf_command commands[] = {
        { "reserve-and-die", "KEY ESTIMATE", "Leave a reservation open", 2, 2, reserve_and_die },
        { 0 },
    };
    module = (sf_module){ .name = "fixture",
                          .needs = sample_options.modules,
                          .limits = limits,
                          .quotas = { &sf_quota_module, quotas },
                          .queue = { &sf_queue_module, jobs },
                          .commands = commands };
    fake_clock_start(&time_then);
    time_then.wall = now;
    sf_app_options options = sample_options;
    options.modules = modules;
    options.clock = &time_then.clock;
    return options;
}

/* Without a `url` the list ends before SF_SECRET, so on SQLite the secret is the data folder's. */
void use_data(const char *folder, const char *url, const char *const *more)
{
    const char *const *own =
        SF_NAMES(("SF_BASE_URL=https://" HOST), "SF_SIGNUP=open", "RATE_LIMIT_STRATEGY=sqlite",
                 "SF_QUOTA_LEASE=10min", scratch_printf("SF_DATA_DIR=%s", folder),
                 url ? scratch_printf("SF_DATABASE_URL=%s", url) : NULL,
                 "SF_SECRET=the secret of every host");
    const char *const *provider = SF_NAMES(
        ("SF_OIDC_ID_ISSUER=" ISSUER), "SF_OIDC_ID_CLIENT_ID=app", "SF_OIDC_ID_CLIENT_SECRET=hush");
    settings = scratch_join(scratch_join(more, own), SF_BUILT_OIDC ? provider : NULL);
}

void start_at(int64_t now)
{
    account_stop(NULL);
    delivered = announced = "";
    const sf_app_options options = options_at(now);
    app = sf_test_new(&options, settings);
    if (SF_BUILT_FETCH)
        sf_test_answer(app, WEBHOOK, &(sf_fetch_response){ .status = 0 });
}

const char *run_command(int status, const char *const *arguments)
{
    const char *now = scratch_printf("TEST_NOW=%" PRId64, (int64_t)time_then.wall);
    test_process *command =
        process_run(scratch_join(SF_NAMES(BUILD_DIR "/tests/release-command"), arguments),
                    scratch_join(SF_NAMES(now), settings), NULL);
    assert_exit(command, status);
    return process_output(command);
}

/* A self-signed certificate names its machine, which must be the same wherever the tests run. */
int gethostname(char *name, size_t len)
{
    snprintf(name, len, "device");
    return 0;
}

void call_over_https(const char *folder)
{
    sf_app_options options = *site_options((sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok))) });
    options.settings =
        SF_NAMES("SF_LISTEN=127.0.0.1:0", "SF_TLS_CERT=self-signed", "SF_LOG_LEVEL=error",
                 scratch_printf("SF_DATA_DIR=%s", folder), ("SF_LOCALE_DIR=" BUILD_DIR "/locale"));
    sf_error error;
    sf_app *server = sf_start(&options, &error);
    if (!server)
        fail_msg("%s", error.message);
    test_process *curl =
        process_run(SF_NAMES(require_program("curl"), "-sSf", "--noproxy", "*", "--cacert",
                             scratch_printf("%s/self-signed.pem", folder), sf_app_base_url(server)),
                    NULL, NULL);
    sf_stop(server);
    assert_exit(curl, 0);
}

sf_limiter *limiter_of(const sf_limit *limit)
{
    return sf_limiter_for(sf_app_limits(sf_test_task(app)->app), limit, NULL);
}

const char *mail_with(const char *part)
{
    const char *found = NULL;
    for (const char *mail; (mail = sf_test_take_mail(app));)
        found = strstr(mail, part) ? mail : found;
    return found;
}

const sf_test_response *log_in_as(sf_test_client *client, const char *name, const char *password)
{
    return sf_test_post(client, "/api/login", "email=%s@example.com&password=%s", name, password);
}

const char *value_after(const char *text, const char *start)
{
    assert_non_null(text);
    assert_has(text, start);
    const char *value = strstr(text, start) + strlen(start);
    return scratch_printf("%.*s", (int)strcspn(value, "&\""), value);
}
