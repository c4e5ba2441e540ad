/* test: on-postgresql:no-sanitizer */
#include "sample.h"
#include "support/account.h"

#include "app/app.h"
#include "crypto/secret.h"
#include "support/postgresql.h"
#include "totp/totp.h"

#include <sf/mail.h>

#define OLD "SF_SECRET=the secret from before"
#define NEW "SF_SECRET=the secret from now on"
#define BOTH NEW, "SF_SECRET_PREVIOUS=the secret from before"

static const char *const *place;

/* The settings of another process on the same data. */
static const char *const *beside(const char *const *secrets)
{
    static const char *all[16];
    size_t count = 0;
    for (const char *const *each = place; *each; each++)
        if (strncmp(*each, "SF_SECRET=", strlen("SF_SECRET=")) != 0)
            all[count++] = *each;
    while (secrets && *secrets)
        all[count++] = *secrets++;
    all[count] = NULL;
    return all;
}

static sf_test *process_with(const char *const *secrets)
{
    sf_test *test = sf_test_new(&sample_options, beside(secrets));
    cheapen_hashing(sf_test_task(test)->app);
    return test;
}

static void assert_refused(const char *const *secrets, const char *part)
{
    sf_error error;
    assert_int_equal(sf_test_try_start(&sample_options, beside(secrets), &error), SF_INVALID);
    assert_has(error.message, part);
}

static void rotate(sf_test *test)
{
    sf_error error;
    if (sf_command_secret_rotate(sf_test_task(test), &error) != SF_OK)
        fail_msg("%s", error.message);
}

static const char *code_of(const char *secret)
{
    static char digits[SF_AUTH_TOTP_DIGITS + 1];
    assert_true(
        sf_auth_totp_code(secret, sf_app_system_time(sf_test_task(app)->app) / 30000, digits));
    return digits;
}

static void queue_mail(sf_test *test, const char *subject)
{
    const sf_task *task = sf_test_task(test);
    assert_int_equal(sf_mail_send(task->app, task->db,
                                  &(sf_mail){ .to = ADA, .subject = subject, .body = "Text" },
                                  NULL),
                     SF_OK);
}

static bool opens(sf_test *reader, sf_test *writer)
{
    const sf_task *from = sf_test_task(writer);
    return sf_app_unseal(sf_test_task(reader)->app, from->arena, "test",
                         sf_app_seal(from->app, from->arena, "test", "text"));
}

static void assert_opens(const char *purpose, const char *sql)
{
    const sf_task *task = sf_test_task(app);
    assert_non_null(sf_app_unseal(task->app, task->arena, purpose, stored(sql)));
}

static void second_factors_and_queued_mail_outlive_the_old_secret(void **state)
{
    place = with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    sf_test *stale = app = process_with(SF_NAMES(OLD));
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *ada = owner();
    const char *secret = scratch_printf(
        "%s", sf_test_json(sf_test_post(ada, "/api/2fa/enrol", "password=" PASSWORD), "secret"));
    assert_redirect(sf_test_post(ada, "/account/2fa/confirm", "code=%s", code_of(secret)),
                    "/account/2fa/codes");
    stored(
        "UPDATE auth_sessions SET totp_pending = (SELECT secret FROM auth_credentials WHERE kind = 'totp')");
    const sf_test_request hook = { .method = "PUT",
                                   .path = "/api/webhook",
                                   .body = "url=https://example.com/hook" };
    bool has_webhook = sf_test_send(ada, &hook)->status != 404; /* a build may lack it */
    for (int i = 0; i < 101; i++)                               /* more than a batch */
        queue_mail(stale, "Before");
    assert_refused(SF_NAMES(NEW), "does not match");

    /* Until the command has run, processes with and without the new secret work side by side. */
    sf_test *server = process_with(SF_NAMES(BOTH)), *command = process_with(SF_NAMES(BOTH));
    assert_true(opens(stale, server));
    const sf_task *task = sf_test_task(server);
    const char *signature = sf_app_sign(task->app, task->arena, "test", "text");
    rotate(command);
    assert_true(opens(server, command));
    assert_refused(SF_NAMES(OLD), "does not match");
    assert_refused(SF_NAMES(NEW), "is not finished");

    /* A device cookie from before is known while the old secret is there. */
    const char *cookie = scratch_printf("Cookie: sf_device=%s", sf_test_cookie(ada, "sf_device"));
    app = command;
    assert_int_equal(guess_from_everywhere(ADA, 21), 20);
    const sf_test_request login = {
        .method = "POST", .path = "/api/login", .headers = SF_NAMES(cookie), .body = RIGHT_LOGIN
    };
    sf_assert_status(sf_test_send(stranger(), &login), 200);

    /* One follows, and the other says that it cannot, which keeps the rotation open. */
    sf_test_advance(stale, "1m");
    sf_test_advance(command, "1m");
    assert_int_equal(sf_secret_watch(task, NULL), SF_OK);
    assert_false(opens(stale, server));
    assert_true(sf_app_verify(task->app, task->arena, "test", "text", signature));
    assert_false(sf_app_verify(task->app, task->arena, "test", "other", signature));
    assert_int_equal(sf_secret_watch(sf_test_task(stale), NULL), SF_INVALID);
    sf_assert_status(sf_test_get(ada, "/readyz"), 503);
    rotate(command);
    assert_refused(SF_NAMES(NEW), "is not finished");
    queue_mail(stale, "Late");
    sf_test_free(stale);
    sf_test_free(server);
    sf_test_advance(command, "1m");
    rotate(command);
    sf_test_free(command);

    app = process_with(SF_NAMES(NEW));
    sf_test_advance(app,
                    "10m"); /* the guesses above outlast a restart, and one comes back by now */
    assert_opens("totp 1", "SELECT totp_pending AS it FROM auth_sessions");
    assert_opens("totp 1", "SELECT codes AS it FROM auth_unsaved_codes");
    if (has_webhook) {
        assert_opens("sample-webhook", "SELECT url AS it FROM sample_webhooks");
        assert_opens("sample-webhook", "SELECT secret AS it FROM sample_webhooks");
    }
    const char *challenge = sf_test_json(log_in(stranger(), PASSWORD), "challenge");
    sf_assert_status(sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s", challenge,
                                  code_of(secret)),
                     200);
    if (has_webhook)
        assert_has(next_link_mail(app), "Your webhook was set");
    for (int i = 0; i <= 101; i++) {
        const char *mail = next_link_mail(app);
        assert_has(mail ? mail : "no mail", i < 101 ? "Before" : "Late");
    }
}

static const char *seal(const char *text)
{
    return sf_app_seal(sf_test_task(app)->app, scratch_arena(), "unlisted", text);
}

static const char *unseal(const char *sealed)
{
    return sf_app_unseal(sf_test_task(app)->app, scratch_arena(), "unlisted", sealed);
}

static const char *secret_number(int number)
{
    return scratch_printf("the secret with the number %d", number);
}

/* Leaves `app` running with the secret of that number alone. */
static void rotate_to(int number)
{
    const char *next = scratch_printf("SF_SECRET=%s", secret_number(number));
    account_stop(NULL);
    app = process_with(
        SF_NAMES(next, scratch_printf("SF_SECRET_PREVIOUS=%s", secret_number(number - 1))));
    rotate(app);
    sf_test_advance(app, "30s");
    rotate(app);
    account_stop(NULL);
    app = process_with(SF_NAMES(next));
}

static void a_value_that_nobody_lists_outlives_any_number_of_rotations(void **state)
{
    enum { ROTATIONS = 3 };
    const char *sealed[ROTATIONS + 1];
    place = with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    app = process_with(SF_NAMES(scratch_printf("SF_SECRET=%s", secret_number(0))));
    const char *id = scratch_printf("%s", sf_test_task(app)->app->id);
    const char *signature = sf_app_sign(sf_test_task(app)->app, scratch_arena(), "test", "text");
    queue_mail(app, "Listed");
    for (int i = 0; i <= ROTATIONS; i++) {
        if (i)
            rotate_to(i);
        sealed[i] = seal(scratch_printf("%d", i));
    }
    for (int i = 0; i <= ROTATIONS; i++)
        assert_string_equal(unseal(sealed[i]), scratch_printf("%d", i));
    assert_string_equal(sf_test_task(app)->app->id, id);
    assert_false(sf_test_task(app)->app->predates_id);

    /* Whoever has an old secret and this database gets to nothing newer, and signs nothing. */
    sf_arena *arena = scratch_arena();
    const char *keys =
        stored("SELECT value AS it FROM sf_facts WHERE name = 'secret-retired-keys'");
    const char *payload = stored("SELECT payload AS it FROM sf_queue_jobs");
    const char *mail = json_string_value(
        json_object_get(sf_json_parse(arena, payload, strlen(payload), NULL), "message"));
    for (int i = 0; i <= ROTATIONS; i++) {
        const char *secret = secret_number(i);
        bool current = i == ROTATIONS;
        assert_int_equal(!!sf_secret_unseal(secret, arena, "secret-retired-keys", keys), current);
        assert_int_equal(!!sf_secret_unseal(secret, arena, "mail-outbox", mail), current);
        assert_int_equal(!!sf_secret_unseal(secret, arena, "unlisted", sealed[ROTATIONS]), current);
    }
    assert_false(sf_app_verify(sf_test_task(app)->app, arena, "test", "text", signature));

    assert_int_equal(sf_command_secret_forget(sf_test_task(app), NULL), SF_OK);
    account_stop(NULL);
    app = process_with(SF_NAMES(scratch_printf("SF_SECRET=%s", secret_number(ROTATIONS))));
    assert_null(unseal(sealed[ROTATIONS - 1]));
    assert_non_null(unseal(sealed[ROTATIONS]));
    assert_non_null(sf_test_take_mail(app));
}

/* As after release 0.2.0, which kept no old key. */
static void an_old_secret_that_is_given_again_brings_its_values_back(void **state)
{
    place = with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    app = process_with(SF_NAMES(scratch_printf("SF_SECRET=%s", secret_number(1))));
    const char *sealed = sf_secret_seal(secret_number(0), scratch_arena(), "unlisted", "text");
    assert_null(unseal(sealed));
    rotate_to(1);
    assert_string_equal(unseal(sealed), "text");
}

static void a_database_of_release_0_2_0_is_known_as_one_and_rotates(void **state)
{
    const char *folder = scratch_folder();
    assert_exit(process_run(SF_NAMES(require_program("cp"),
                                     (SOURCE_DIR "/tests/data/releases/0.2.0/app.db"), folder),
                            NULL, NULL),
                0);
    place = SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder));
    app = process_with(SF_NAMES(NEW, "SF_SECRET_PREVIOUS=the secret of release 0.2.0"));
    rotate(app);
    sf_test_advance(app, "30s");
    rotate(app);
    account_stop(NULL);

    app = process_with(SF_NAMES(NEW));
    assert_true(sf_test_task(app)->app->predates_id);
    assert_opens("sf form draft", "SELECT draft AS it FROM sf_form_drafts"); /* which is unlisted */
}

static void a_rotation_that_stops_halfway_loses_nothing(void **state)
{
    place = with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    app = process_with(SF_NAMES(OLD));
    for (int i = 0; i < 102; i++)
        queue_mail(app, "Before");
    account_stop(NULL);

    /* The second batch fails at its second row, and is undone as a kill would have it undone. */
    app = process_with(SF_NAMES(BOTH));
    stored("CREATE TABLE held AS SELECT id, payload FROM sf_queue_jobs");
    stored("CREATE UNIQUE INDEX held_mail ON sf_queue_jobs (payload)");
    stored("CREATE TABLE pin (payload TEXT REFERENCES sf_queue_jobs (payload))");
    stored("INSERT INTO pin SELECT payload FROM sf_queue_jobs ORDER BY id DESC LIMIT 1");
    for (int run = 0; run < 2; run++) {
        assert_int_equal(sf_command_secret_rotate(sf_test_task(app), NULL), SF_INVALID);
        sf_test_advance(app, "1m");
    }
    assert_string_equal(
        stored("SELECT count(*) AS it FROM held JOIN sf_queue_jobs USING (id, payload)"), "2");
    assert_refused(SF_NAMES(NEW), "is not finished");

    stored("DELETE FROM pin");
    rotate(app);
    account_stop(NULL);
    app = process_with(SF_NAMES(NEW));
    for (int i = 0; i < 102; i++)
        assert_non_null(next_link_mail(app));
}

static void the_secret_in_the_data_folder_is_renewed_by_a_command(void **state)
{
    const char *folder = scratch_folder();
    const char *previous = scratch_printf("%s/secret.previous", folder);
    const char *path = scratch_printf("%s/secret", folder);
    place = SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder));
    app = process_with(NULL);
    queue_mail(app, "Before");
    const char *unlisted = seal("text");
    account_stop(NULL);
    const char *old = scratch_read(path);

    assert_int_equal(link(path, previous), 0); /* as a crash half-way through would leave it */
    assert_exit(app_command(SF_NAMES("secret", "rotate"), place, NULL), 1);
    assert_exit(app_command(SF_NAMES("secret", "renew"), place, NULL), 0);
    assert_exit(app_command(SF_NAMES("secret", "renew"), place, NULL), 1);
    assert_string_equal(scratch_read(previous), old);
    assert_string_not_equal(scratch_read(path), old);

    app = process_with(NULL);
    rotate(app);
    sf_test_advance(app, "30s");
    rotate(app);
    account_stop(NULL);
    assert_int_equal(unlink(previous), 0);
    app = process_with(NULL);
    assert_non_null(next_link_mail(app));
    assert_string_equal(unseal(unlisted), "text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(second_factors_and_queued_mail_outlive_the_old_secret),
        TEST(a_value_that_nobody_lists_outlives_any_number_of_rotations),
        TEST(an_old_secret_that_is_given_again_brings_its_values_back),
        TEST(a_database_of_release_0_2_0_is_known_as_one_and_rotates),
        TEST(a_rotation_that_stops_halfway_loses_nothing),
        TEST(the_secret_in_the_data_folder_is_renewed_by_a_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
