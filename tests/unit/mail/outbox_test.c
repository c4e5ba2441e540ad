#include "support/site.h"

#include <sf/mail.h>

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
        sf_rows_text(sf_db_query(db, "SELECT message FROM mail_outbox"), 0, "message"), "Hello"));

    const char *mail = sf_test_take_mail(site);
    assert_has(mail, "\r\nFrom: The Shop <shop@example.com>\r\nTo: " ADA "\r\nSubject: Hello\r\n");
    assert_has(mail, "charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n\r\nGrüße\r\n");
    assert_int_equal(sf_rows_count(sf_db_query(db, "SELECT 1 FROM mail_outbox")), 0);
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
    assert_int_equal(send_mail((sf_mail){ ADA "\r\nBcc: eve@example.com", "a", "b", NULL }),
                     SF_INVALID);
    assert_int_equal(send_mail((sf_mail){ ADA, "a", "b", "de\nBcc: eve@example.com" }), SF_INVALID);
    assert_int_equal(send_mail((sf_mail){ ADA, "a", "\xff", NULL }), SF_INVALID);
    assert_int_equal(send_mail((sf_mail){ ADA, "a\r\nBcc: eve@example.com", "b", NULL }), SF_OK);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mail_is_sealed_until_it_is_dropped_as_plain_text),
        cmocka_unit_test(a_mail_goes_only_if_its_transaction_commits),
        cmocka_unit_test(text_never_becomes_a_header_line),
        cmocka_unit_test(a_failure_is_retried_ever_more_slowly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
