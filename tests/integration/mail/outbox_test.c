#include "support/folder.h"
#include "support/site.h"

#include "mail/mailer.h"

#include <glob.h>
#include <sys/time.h>

static const sf_module mailing = { .needs = (const sf_module *const[]){ &sf_mail_module, NULL } };

static const sf_mail greeting = {
    .to = ADA, .subject = "Hello", .body = "Grüße\n", .language = "de"
};

static sf_status send_mail(sf_mail mail)
{
    const sf_task *task = sf_test_task(site);
    return sf_mail_send(task->app, task->db, &mail, NULL);
}

static void a_mail_is_sealed_until_it_is_dropped_as_plain_text(void **state)
{
    site_start(mailing, SF_NAMES("SF_MAIL_FROM=\"The Shop\" <shop@example.com>"));
    assert_int_equal(send_mail(greeting), SF_OK);
    sf_db *db = sf_test_task(site)->db;
    assert_null(strstr(
        sf_rows_text(sf_db_query(db, "SELECT payload FROM sf_queue_jobs"), 0, "payload"), "Hello"));

    const char *mail = sf_test_take_mail(site);
    assert_has(mail, "\r\nFrom: The Shop <shop@example.com>\r\nTo: " ADA "\r\nSubject: Hello\r\n");
    assert_has(mail, "charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n\r\nGrüße\r\n");
    assert_int_equal(sf_rows_count(sf_db_query(db, "SELECT 1 FROM sf_queue_jobs")), 0);
}

static void a_mail_goes_only_if_its_transaction_commits(void **state)
{
    site_start(mailing, NULL);
    const sf_task *task = sf_test_task(site);
    sf_db_begin(task->db);
    sf_mail_send(task->app, task->db, &greeting, NULL);
    sf_db_rollback(task->db);
    assert_null(sf_test_take_mail(site));
}

static void text_never_becomes_a_header_line(void **state)
{
    site_start(mailing, NULL);
    assert_int_equal(
        send_mail((sf_mail){ .to = ADA "\r\nBcc: eve@example.com", .subject = "a", .body = "b" }),
        SF_INVALID);
    assert_int_equal(
        send_mail((sf_mail){
            .to = ADA, .subject = "a", .body = "b", .language = "de\nBcc: eve@example.com" }),
        SF_INVALID);
    assert_int_equal(send_mail((sf_mail){ .to = ADA, .subject = "a", .body = "\xff" }), SF_INVALID);
    assert_int_equal(
        send_mail((sf_mail){ .to = ADA, .subject = "a\r\nBcc: eve@example.com", .body = "b" }),
        SF_OK);
    assert_null(strstr(sf_test_take_mail(site), "Bcc:"));
    assert_site_refused(mailing, SF_NAMES("SF_MAIL_FROM=The Shop"), "SF_MAIL_FROM");
}

static void a_failure_is_retried_ever_more_slowly(void **state)
{
    site_start(mailing, NULL);
    const char *obstacle = scratch_write(sf_app_data_dir(sf_test_task(site)->app), "mail", "");
    send_mail(greeting);
    for (int second = 0; second < 15; second++) {
        assert_null(sf_test_take_mail(site));
        sf_test_advance(site, "1s");
    }
    assert_int_equal(count_of(sf_test_log(site), "will be tried again"), 4);
    assert_has(sf_test_log(site), "again in 16 s");
    unlink(obstacle);
    sf_test_advance(site, "15s");
    assert_non_null(sf_test_take_mail(site));
}

static void a_mail_is_sent_until_it_expires(void **state)
{
    site_start(mailing, NULL);
    sf_mail mail = greeting;
    mail.expiresAt = sf_app_now(sf_test_task(site)->app) + 1000;
    send_mail(mail);
    mail.expiresAt++;
    mail.subject = "In time";
    send_mail(mail);
    sf_test_advance(site, "1s");
    assert_has(sf_test_take_mail(site), "In time");
    assert_null(sf_test_take_mail(site));
    assert_int_equal(count_of(sf_test_log(site), "given up: it expired"), 1);
}

static void of_released_mail_only_that_with_a_link_expires(void **state)
{
    site_start(mailing, NULL);
    const sf_task *task = sf_test_task(site);
    for (const char *const *body =
             SF_NAMES("/reset/confirm?token=a", "/signup/confirm?token=a", "Receipt");
         *body; body++)
        sf_queue_add(
            task->app, task->db, &sf_mail_job,
            SF_JSON("message", sf_app_seal(task->app, task->arena, "mail-outbox",
                                           scratch_printf(ADA "\n\ntoken\nHello\n%s", *body))));
    sf_test_advance(site, "15m");
    assert_has(sf_test_take_mail(site), "Receipt");
    assert_null(sf_test_take_mail(site));
}

static void production_without_a_mail_server_is_warned_of(void **state)
{
    const char *folder = scratch_printf("SF_DATA_DIR=%s", scratch_folder());
    for (int production = 0; production < 2; production++) {
        test_process *check =
            process_run(SF_NAMES(BUILD_DIR "/sf-app", "check"),
                        SF_NAMES(folder, production ? "SF_ENV=production" : NULL), NULL);
        assert_exit(check, 0);
        assert_int_equal(count_of(process_errors(check), "SF_MAIL_URL is not set"), production);
    }
}

static void production_without_a_url_refuses_new_mail_and_keeps_what_waits(void **state)
{
    const char *data = scratch_printf("SF_DATA_DIR=%s", scratch_folder());
    site_start(mailing, SF_NAMES(data));
    assert_int_equal(send_mail(greeting), SF_OK);

    site_start(mailing, SF_NAMES(data, "SF_ENV=production"));
    const sf_task *task = sf_test_task(site);
    sf_error error;
    assert_int_equal(sf_mail_send(task->app, task->db, &greeting, &error), SF_UNAVAILABLE);
    assert_has(error.message, "SF_MAIL_URL");
    assert_null(sf_test_take_mail(site));
    sf_test_advance(site, "6d");
    assert_null(sf_test_take_mail(site));

    site_start(mailing, SF_NAMES(data, "SF_ENV=production", "SF_MAIL_URL=file:mail"));
    sf_test_advance(site, "7d");
    assert_has(sf_test_take_mail(site), "Subject: Hello");
    assert_null(sf_test_take_mail(site));
}

static void a_file_url_names_the_folder(void **state)
{
    for (const char *const *start = SF_NAMES("file:", "FILE://"); *start; start++) {
        const char *folder = scratch_printf("%s/out", scratch_folder());
        site_start(mailing, SF_NAMES(scratch_printf("SF_MAIL_URL=%s%s", *start, folder)));
        assert_int_equal(send_mail(greeting), SF_OK);
        assert_null(sf_test_take_mail(site));
        glob_t found;
        assert_int_equal(glob(scratch_printf("%s/*.eml", folder), 0, NULL, &found), 0);
        assert_has(scratch_read(found.gl_pathv[0]), "Subject: Hello");
        globfree(&found);
    }
    assert_site_refused(mailing, SF_NAMES("SF_MAIL_URL=file:"), "must name a folder");
    assert_site_refused(mailing, SF_NAMES("SF_MAIL_URL=file://host/mail"), "must name a folder");
}

static void old_dropped_mail_and_half_written_files_are_removed(void **state)
{
    site_start(mailing, NULL);
    const char *data = sf_app_data_dir(sf_test_task(site)->app),
               *folder = scratch_printf("%s/mail", data);
    send_mail(greeting);
    sf_test_run_jobs(site);
    const char *partial = scratch_write(data, ".mail-20270115-080000-0000000007.partial", "To");
    const char *foreign = scratch_write(folder, "kept.eml", "");
    for (const char *const *path = SF_NAMES(partial, foreign); *path; path++)
        assert_int_equal(utimes(*path, (struct timeval[2]){ 0 }), 0);

    sf_test_advance(site, "29d");
    sf_test_run_jobs(site);
    assert_null(scratch_read(partial));
    assert_int_equal(count_entries(folder), 2);
    sf_test_advance(site, "1d");
    sf_test_run_jobs(site);
    assert_int_equal(count_entries(folder), 1);
    assert_non_null(scratch_read(foreign));
}

static void all_mail_to_an_address_can_be_forgotten(void **state)
{
    site_start(mailing, NULL);
    const sf_task *task = sf_test_task(site);
    const char *folder = scratch_printf("%s/mail", sf_app_data_dir(task->app));
    for (int round = 0; round < 2; round++) {
        sf_test_run_jobs(site);
        sf_db_begin(task->db);
        for (int i = 0; i < (round ? 60 : 1); i++)
            for (const char *const *to = SF_NAMES("Jo@Bücher.example", "jo@xn--bcher-kva.example");
                 *to; to++)
                assert_int_equal(
                    sf_mail_send(task->app, task->db,
                                 &(sf_mail){ .to = *to, .subject = "Hers", .body = "" }, NULL),
                    SF_OK);
        sf_mail_send(
            task->app, task->db,
            &(sf_mail){ .to = ADA, .subject = "Kept", .body = "\nTo: jo@bücher.example\n" }, NULL);
        sf_db_commit(task->db);
    }
    assert_int_equal(count_entries(folder), 3);

    assert_int_equal(sf_mail_forget(task, "jo@bücher.example", NULL), SF_OK);
    for (int i = 0; i < 2; i++)
        assert_has(sf_test_take_mail(site), "Subject: Kept");
    assert_null(sf_test_take_mail(site));
    assert_int_equal(sf_mail_forget(task, NULL, NULL), SF_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mail_is_sealed_until_it_is_dropped_as_plain_text),
        cmocka_unit_test(a_mail_goes_only_if_its_transaction_commits),
        cmocka_unit_test(text_never_becomes_a_header_line),
        cmocka_unit_test(a_failure_is_retried_ever_more_slowly),
        cmocka_unit_test(a_mail_is_sent_until_it_expires),
        cmocka_unit_test(of_released_mail_only_that_with_a_link_expires),
        cmocka_unit_test(production_without_a_mail_server_is_warned_of),
        cmocka_unit_test(production_without_a_url_refuses_new_mail_and_keeps_what_waits),
        cmocka_unit_test(a_file_url_names_the_folder),
        cmocka_unit_test(old_dropped_mail_and_half_written_files_are_removed),
        cmocka_unit_test(all_mail_to_an_address_can_be_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
