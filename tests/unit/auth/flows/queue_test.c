/* Sign-in's mail on the queue. */
/* test: on-postgresql:no-sanitizer */
#include "sample.h"
#include "support/account.h"
#include "support/postgresql.h"

#include <sf/mail.h>

static void a_reset_mail_goes_ahead_of_a_backlog(void **state)
{
    /* A busy machine needs longer than the default to make the backlog. */
    account_start(SF_NAMES("SF_DATABASE_TIMEOUT=2m"));
    const sf_task *task = sf_test_task(app);
    sf_mail_send(task->app, task->db,
                 &(sf_mail){ .to = "bob@example.com", .subject = "News", .body = "" }, NULL);
    stored("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
           "INSERT INTO sf_queue_jobs (name, payload, added_at, due_at) "
           "SELECT name, payload, added_at, due_at FROM n, sf_queue_jobs");
    sf_test_advance(app, "1s");
    sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);

    /* The backlog falls due once the link is made. A run that cannot deliver tries one message. */
    stored("UPDATE sf_queue_jobs SET running = 0, due_at = added_at + 2000 WHERE name = 'sf-mail'");
    const char *obstacle = scratch_write(sf_app_data_dir(task->app), "mail", "");
    sf_test_run_jobs(app);
    sf_test_advance(app, "1m");
    sf_test_run_jobs(app);
    assert_string_equal(stored("SELECT count(*) AS it FROM sf_queue_jobs WHERE attempts > 0"), "1");

    stored("DELETE FROM sf_queue_jobs WHERE attempts = 0");
    unlink(obstacle);
    sf_test_advance(app, "1m");
    assert_has(sf_test_take_mail(app), "/reset/confirm?token=");
}

/* The module's tables as they were before its move to the queue. */
static sf_module before_the_queue(const sf_module *module)
{
    sf_buffer files = { .arena = scratch_arena() };
    for (const sf_file *file = module->files; file->path && !strstr(file->path, "-queue."); file++)
        sf_buffer_add(&files, file, sizeof *file);
    sf_buffer_add(&files, &(sf_file){ 0 }, sizeof(sf_file));
    return (sf_module){ .name = module->name, .files = (void *)files.data };
}

static void what_waited_in_the_older_tables_is_sent(void **state)
{
    const char *const *settings = with_test_database(
        SF_NAMES("SF_SIGNUP=open", scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    const sf_module mail = before_the_queue(&sf_mail_module),
                    auth = before_the_queue(&sf_auth_module);
    app = sf_test_new(
        &(sf_app_options){ .modules = (const sf_module *const[]){ &mail, &auth, NULL } }, settings);
    const sf_task *task = sf_test_task(app);
    int64_t now = sf_app_now(task->app);
    sf_db_query(
        task->db,
        "INSERT INTO mail_outbox (message, queued_at, due_at, attempts) VALUES ($1, $2, $3, 4)",
        sf_app_seal(task->app, task->arena, "mail-outbox", ADA "\n\ntoken.0\nReceipt\nThanks"), now,
        now + 16000);
    stored("INSERT INTO auth_link_requests (purpose, email, language, address, next_path) "
           "VALUES (1, 'zoë@example.com', 'de', '192.0.2.1', '/notes?q=\"a\\b\"')");
    sf_test_free(app);

    app = sf_test_new(&sample_options, settings);
    assert_has(sf_test_take_mail(app), "Content-Language: de");
    assert_string_equal(stored("SELECT email || next_path AS it FROM auth_tokens"),
                        "zoë@example.com/notes?q=\"a\\b\"");
    assert_null(sf_test_take_mail(app));
    assert_string_equal(stored("SELECT attempts AS it FROM sf_queue_jobs"), "4");
    sf_test_advance(app, "16s");
    assert_has(sf_test_take_mail(app), "Message-ID: <token@");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reset_mail_goes_ahead_of_a_backlog),
        TEST(what_waited_in_the_older_tables_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
