/* test: needs-smtp */
#include "support/site.h"
#include "support/smtp.h"

#include "mail/mailer.h"

static const sf_module mailing = { .needs = (const sf_module *const[]){ &sf_mail_module, NULL } };

static void start_mailing(const char *scheme_and_user, int port, const char *setting)
{
    site_start(mailing,
               SF_NAMES(scratch_printf("SF_MAIL_URL=%s127.0.0.1:%d", scheme_and_user, port),
                        "SF_MAIL_FROM=Zażółć <shop@example.com>", setting));
}

static void deliver(const char *to, const char *subject, const char *body)
{
    const sf_task *task = sf_test_task(site);
    assert_int_equal(sf_mail_send(task->app, task->db,
                                  &(sf_mail){ .to = to, .subject = subject, .body = body }, NULL),
                     SF_OK);
    sf_test_run_jobs(site);
}

static size_t queued(void)
{
    return sf_rows_count(sf_db_query(sf_test_task(site)->db, "SELECT 1 FROM sf_queue_jobs"));
}

static void any_text_arrives_as_it_was_written(void **state)
{
    int port = scratch_port();
    test_process *server = smtp_start(port, "plain", NULL);
    start_mailing("smtp://", port, NULL);
    const char *subject = scratch_printf("%s=?x?", scratch_repeat("Hasło 語_", 12));
    const char *body = scratch_printf("Grüße =41 \n.\n..\n%s\n", scratch_repeat("é", 2000));
    deliver(ADA, subject, body);
    assert_string_equal(
        process_output(server),
        scratch_printf("For ['" ADA "'] from Zażółć <shop@example.com>: %s\n%s", subject, body));
    assert_int_equal(queued(), 0);
}

static void tls_and_starttls_verify_the_server_and_sign_in(void **state)
{
    const char *certificate = make_certificate("IP:127.0.0.1");
    const char *trust = scratch_printf("SSL_CERT_FILE=%s", certificate);
    const char *const modes[][2] = { { "starttls", "smtp" }, { "tls", "smtps" } };
    for (size_t i = 0; i < COUNT(modes); i++) {
        int port = scratch_port();
        test_process *server = smtp_start(port, modes[i][0], certificate);
        const char *right = scratch_printf("%s://app:p%%40ss%%2Fword@", modes[i][1]);
        start_mailing(right, port, NULL);
        deliver(ADA, "Untrusted", "");
        assert_has(sf_test_log(site), "certificate");

        start_mailing(scratch_printf("%s://app:hunter2@", modes[i][1]), port, trust);
        deliver(ADA, "Unknown", "");
        assert_has(sf_test_log(site), "535");
        assert_null(strstr(sf_test_log(site), "hunter2"));
        assert_int_equal(queued(), 1);

        start_mailing(right, port, trust);
        deliver(ADA, "Welcome", "");
        assert_int_equal(count_of(process_output(server), "For "), 1);
        assert_has(process_output(server), "Welcome");
    }
}

static void required_tls_sends_nothing_in_the_clear(void **state)
{
    int port = scratch_port();
    test_process *server = smtp_start(port, "plain", NULL);
    start_mailing("smtp://", port, "SF_MAIL_STARTTLS=required");
    deliver(ADA, "Secret", "");
    assert_string_equal(process_output(server), "");
    assert_int_equal(queued(), 1);
    assert_site_refused(mailing, SF_NAMES("SF_MAIL_URL=smtp://app:a/b@127.0.0.1"), "%2F");
}

static void a_dead_server_loses_nothing_and_a_bad_recipient_holds_up_nobody(void **state)
{
    int port = scratch_port();
    start_mailing("smtp://", port, NULL);
    for (const char *const *to = SF_NAMES("never@example.com", "later@example.com", ADA); *to; to++)
        deliver(*to, "Hello", "");
    sf_test_advance(site, "30d");
    sf_test_run_jobs(site);
    assert_int_equal(queued(), 3);

    test_process *server = smtp_start(port, "plain", NULL);
    sf_db_query(sf_test_task(site)->db, "UPDATE sf_queue_jobs SET added_at = $1",
                sf_app_now(sf_test_task(site)->app));
    for (size_t left = 2; left-- > 0;) {
        sf_test_advance(site, "5m");
        sf_test_run_jobs(site);
        assert_int_equal(queued(), left);
    }
    assert_int_equal(count_of(process_output(server), "For "), 2);
    assert_has(sf_test_log(site), "given up: the mail server said 550");
}

static void a_password_for_another_machine_needs_verified_tls(void **state)
{
    const char *url = "SF_MAIL_URL=smtp://app:hunter2@mail.invalid";
    assert_site_refused(mailing, SF_NAMES(url, "SF_MAIL_STARTTLS=optional"), "in the clear");
    assert_site_refused(mailing, SF_NAMES(url, "SF_MAIL_STARTTLS=off"), "in the clear");
}

static void a_url_is_checked_at_start_up(void **state)
{
    for (const char *const *url = SF_NAMES(
             "smtp://", "smtp:/host", "http://host", "smtp://:25", "smtp://a@", "smtp://host:port",
             "smtp://host:65536", "smtp://host:-1", "smtp://a:b@c@host", "smtp://a:b?c@host",
             "smtp://a:1/c@host", "smtp://a:b#c@host", "smtp://my host", "smtp://ho\\st",
             "smtp://[::1", "smtp://[::1]25", "smtp://[host]", "smtp://[", "smtp://::1");
         *url; url++)
        assert_site_refused(mailing, SF_NAMES(scratch_printf("SF_MAIL_URL=%s", *url)),
                            "SF_MAIL_URL must be");

    /* A password may go in the clear only if the URL is read as loopback, or as smtps. */
    for (const char *const *url =
             SF_NAMES("smtp://a:b@localhost", "SMTP://a:b@127.0.0.2:25/", "smtp://a@[::1]:587/name",
                      "smtps://a:p%40$&!@mail.invalid:465", "smtp://@mail.invalid:");
         *url; url++)
        site_start(mailing, SF_NAMES(scratch_printf("SF_MAIL_URL=%s", *url), "SF_MAIL_STARTTLS=off",
                                     "SF_MAIL_FROM=shop@example.com"));
    assert_site_refused(
        mailing, SF_NAMES("SF_MAIL_URL=smtp://localhost:25@mail.invalid", "SF_MAIL_STARTTLS=off"),
        "in the clear");
}

/* libcurl will connect with the URL, so start-up must find the same host and password in it. */
static void a_url_is_read_as_libcurl_reads_it(void **state)
{
    for (const char *const *rest = SF_NAMES(
             "a:b@127.1", "a:b@127.000.000.001", "a:b@0x7f000001", "a:b@[0:0:0:0:0:0:0:1]",
             "a:b@[::1%25lo]", "/a:b@localhost", ";AUTH=PLAIN@mail.invalid", "m%C3%A4il.invalid");
         *rest; rest++)
        site_start(mailing, SF_NAMES(scratch_printf("SF_MAIL_URL=smtp://%s", *rest),
                                     "SF_MAIL_STARTTLS=off", "SF_MAIL_FROM=shop@example.com"));
    for (const char *const *rest = SF_NAMES("::@mail.invalid", ";AUTH=PLAIN:b@mail.invalid",
                                            "a:b@127.0.0.1.invalid", "a:b@0127.0.0.1", "a:b@[::2]");
         *rest; rest++)
        assert_site_refused(
            mailing,
            SF_NAMES(scratch_printf("SF_MAIL_URL=smtp://%s", *rest), "SF_MAIL_STARTTLS=off"),
            "in the clear");
    assert_site_refused(mailing, SF_NAMES("SF_MAIL_URL=smtp://a%40host"), "SF_MAIL_URL must be");
}

static void only_a_reply_about_the_message_refuses_it(void **state)
{
    const struct {
        const char *reply;
        bool to_recipient;
        sf_mail_outcome outcome;
    } cases[] = {
        { "550 5.1.1 User unknown in relay recipient table", true, SF_MAIL_REFUSED },
        { "550 <sender@example.com> is unknown", true, SF_MAIL_REFUSED },
        { "550 relay@example.com is unknown", true, SF_MAIL_REFUSED },
        { "550 No such user: \"jo@sender.example\"", true, SF_MAIL_REFUSED },
        { "550 jo@example.com: relay not permitted", true, SF_MAIL_STALLED },
        { "552 5.3.4 Message too big", false, SF_MAIL_REFUSED },
        { "550 5.7.1 message content rejected", false, SF_MAIL_REFUSED },
        { "550 Sender verify failed", true, SF_MAIL_STALLED },
        { "550 5.1.0 <a@example.com>: Sender address rejected", true, SF_MAIL_STALLED },
        { "554 5.7.1 Relay access denied", true, SF_MAIL_STALLED },
        { "421 4.3.2 Going down", false, SF_MAIL_STALLED },
        { "552 5.2.2 Mailbox full", true, SF_MAIL_DEFERRED },
        { "550 Over quota", true, SF_MAIL_DEFERRED },
        { "554 Transaction failed", false, SF_MAIL_DEFERRED },
        { "5", false, SF_MAIL_DEFERRED },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        if (sf_smtp_verdict(cases[i].reply, cases[i].to_recipient) != cases[i].outcome)
            fail_msg("misjudged: %s", cases[i].reply);
}

static void no_answer_to_a_recipient_pauses_the_mail_of_others(void **state)
{
    int port = scratch_port();
    test_process *server = smtp_start(port, "plain", NULL);
    start_mailing("smtp://", port, NULL);
    const sf_task *task = sf_test_task(site);
    for (const char *const *name =
             SF_NAMES("never", "relay", "foreign", "picky", "closing", "rude");
         *name; name++) {
        const sf_mail mail = { .to = scratch_printf("%s@example.com", *name),
                               .subject = "Hello",
                               .body = "" };
        assert_int_equal(sf_mail_send(task->app, task->db, &mail, NULL), SF_OK);
    }
    deliver(ADA, "Reset", "");
    assert_has(process_output(server), "Reset");
    /* The last four may be the server's fault, so they are not given up. */
    assert_int_equal(queued(), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_arrives_as_it_was_written),
        cmocka_unit_test(tls_and_starttls_verify_the_server_and_sign_in),
        cmocka_unit_test(required_tls_sends_nothing_in_the_clear),
        cmocka_unit_test(a_dead_server_loses_nothing_and_a_bad_recipient_holds_up_nobody),
        cmocka_unit_test(a_password_for_another_machine_needs_verified_tls),
        cmocka_unit_test(a_url_is_checked_at_start_up),
        cmocka_unit_test(a_url_is_read_as_libcurl_reads_it),
        cmocka_unit_test(only_a_reply_about_the_message_refuses_it),
        cmocka_unit_test(no_answer_to_a_recipient_pauses_the_mail_of_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
