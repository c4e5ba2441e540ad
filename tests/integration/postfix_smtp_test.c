/* Mail through a private instance of Debian's Postfix, which tests/data/postfix describes. */
/* test: needs-smtp */
#include "support/site.h"

#include <pwd.h>
#include <sf/mail.h>
#include <sys/stat.h>
#include <time.h>

static const sf_module mailing = { .needs = (const sf_module *const[]){ &sf_mail_module, NULL } };

static const char *folder;
static int port;
static test_process *postfix;

static const char *in_folder(const char *name)
{
    return scratch_printf("%s/%s", folder, name);
}

static int stop_postfix(void **state)
{
    process_run(SF_NAMES(require_program("postfix"), "-c", in_folder("conf"), "stop"), NULL, NULL);
    process_wait(postfix);
    return 0;
}

static int start_postfix(void **state)
{
    const char *program = require_program("postfix");
    const struct passwd *nobody = getpwnam("nobody");
    if (geteuid() != 0 || !nobody)
        skip_for_lack_of("root, which Postfix needs");
    folder = scratch_folder();
    port = scratch_port();
    assert_int_equal(chmod(folder, 0755), 0);
    for (const char *const *name = SF_NAMES("conf", "queue", "mail"); *name; name++)
        assert_int_equal(mkdir(in_folder(*name), 0755), 0);
    assert_int_equal(chown(in_folder("mail"), nobody->pw_uid, nobody->pw_gid), 0);

    scratch_write(
        in_folder("conf"), "main.cf",
        scratch_printf(
            "%squeue_directory = %s\ndata_directory = %s\nvirtual_mailbox_base = %s\n"
            "virtual_uid_maps = static:%u\nvirtual_gid_maps = static:%u\n"
            "smtpd_tls_cert_file = %s\nslow = sleep %d\nmaillog_file = %s\nmaillog_file_prefixes = %s\n",
            scratch_read(SOURCE_DIR "/tests/data/postfix/main.cf"), in_folder("queue"),
            in_folder("data"), in_folder("mail"), nobody->pw_uid, nobody->pw_gid,
            make_certificate("DNS:relay.example"), test_size("SF_TEST_RELAY_SECONDS", 2),
            in_folder("log"), folder));
    scratch_write(in_folder("conf"), "master.cf",
                  scratch_printf("%s127.0.0.1:%d inet n - n - - smtpd\n",
                                 scratch_read(SOURCE_DIR "/tests/data/postfix/master.cf"), port));
    postfix = process_start(SF_NAMES(program, "-c", in_folder("conf"), "start-fg"), NULL, NULL);
    process_await_port(postfix, port);
    return 0;
}

static void start_mailing(const char *path, const char *setting)
{
    site_start(mailing,
               SF_NAMES(scratch_printf("SF_MAIL_URL=smtp://localhost:%d%s", port, path), setting));
}

static void queue(sf_mail mail)
{
    const sf_task *task = sf_test_task(site);
    mail.body = "Hello";
    assert_int_equal(sf_mail_send(task->app, task->db, &mail, NULL), SF_OK);
}

/* Returns how many messages are left in the outbox. */
static size_t deliver(const char *to, const char *subject)
{
    queue((sf_mail){ .to = to, .subject = subject });
    sf_test_run_jobs(site);
    return sf_rows_count(sf_db_query(sf_test_task(site)->db, "SELECT 1 FROM sf_queue_jobs"));
}

static const char *await_in(const char *file, const char *part)
{
    for (int waited = 0; keep_waiting(&waited);) {
        const char *text = scratch_read(in_folder(file));
        if (text && strstr(text, part))
            return text;
    }
    fail_msg("no \"%s\" in %s. Postfix logged: %s", part, file, scratch_read(in_folder("log")));
    return NULL;
}

static void the_greeting_is_the_host_of_the_base_url(void **state)
{
    const char *const cases[][2] = {
        { "https://shop.example:8443", "from shop.example " },
        { "http://localhost:8080", "from [127.0.0.1] " },
        { "http://127.0.0.2", "from [127.0.0.2] " },
        { "http://[::1]:8080", "from [IPv6:::1] " },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_mailing("", scratch_printf("SF_BASE_URL=%s", cases[i][0]));
        assert_int_equal(deliver(ADA, "Greeting"), 0);
        await_in("mail/inbox", cases[i][1]);
    }
}

static void a_self_signed_certificate_will_do_on_loopback_unless_tls_is_required(void **state)
{
    start_mailing("", NULL);
    assert_int_equal(deliver(ADA, "Local"), 0);
    assert_has(await_in("mail/inbox", "Subject: Local"), "with ESMTPS");
    start_mailing("", "SF_MAIL_STARTTLS=required");
    assert_int_equal(deliver(ADA, "Unverified"), 1);
    assert_has(sf_test_log(site), "certificate");
}

static void only_a_refused_recipient_loses_its_message(void **state)
{
    start_mailing("/bare", NULL);
    assert_int_equal(deliver(ADA, "Bare"), 1);
    assert_has(sf_test_log(site), "Helo command rejected");

    start_mailing("", NULL);
    assert_int_equal(deliver("unknown@example.com", "Unknown"), 0);
    assert_has(sf_test_log(site), "given up: the mail server said 550 5.1.1");
    assert_int_equal(deliver("quota@example.com", "Quota"), 1);
    assert_has(sf_test_log(site), "550 5.4.5");
    sf_test_advance(site, "6d");
    /* The older message goes first and pauses the rest, but only until the next round. */
    deliver(ADA, "Behind");
    assert_int_equal(deliver(ADA, "Later"), 1);
    await_in("mail/inbox", "Subject: Behind");
}

static void international_domains_go_in_punycode(void **state)
{
    start_mailing("", "SF_MAIL_FROM=shop@faß.example");
    assert_int_equal(deliver("jo@bücher.example", "Books"), 0);
    const char *inbox = await_in("mail/inbox", "Subject: Books");
    assert_has(inbox, "\nFrom: shop@xn--fa-hia.example\nTo: jo@xn--bcher-kva.example\n");
}

static void an_expired_message_is_not_sent(void **state)
{
    start_mailing("", NULL);
    queue((sf_mail){
        .to = ADA, .subject = "Dead", .expiresAt = sf_app_now(sf_test_task(site)->app) + 1 });
    sf_test_advance(site, "16m");
    assert_int_equal(deliver(ADA, "Alive"), 0);
    assert_null(strstr(await_in("mail/inbox", "Subject: Alive"), "Subject: Dead"));
}

/* SF_TEST_RELAY_SECONDS=125 outlasts libcurl's own limit, which is two minutes. */
static void a_slow_acknowledgement_is_awaited(void **state)
{
    start_mailing("", NULL);
    assert_int_equal(deliver("slow@example.com", "Slow"), 0);
    assert_int_equal(count_of(await_in("mail/inbox", "Subject: Slow"), "Subject: Slow"), 1);
}

/* Starts the real program, which has a real clock, with this in its outbox. */
static test_process *serve_with(sf_mail mail)
{
    const char *const *settings =
        SF_NAMES(scratch_printf("SF_MAIL_URL=smtp://localhost:%d", port),
                 scratch_printf("SF_DATA_DIR=%s", scratch_folder()), "SF_LISTEN=127.0.0.1:0");
    site_start(mailing, settings);
    queue(mail);
    return process_start(SF_NAMES(BUILD_DIR "/sf-app"), settings, NULL);
}

static void that_wait_does_not_hold_up_shutdown(void **state)
{
    test_process *server = serve_with((sf_mail){ .to = "stuck@example.com", .subject = "Stuck" });
    await_in("log", "to=<stuck@example.com>");
    assert_int_equal(process_stop(server, SIGTERM), 0);
    assert_has(process_errors(server), "will be tried again");
}

static void a_message_that_expires_while_the_relay_thinks_is_not_sent(void **state)
{
    int64_t soon = ((int64_t)time(NULL) + 3) * 1000;
    test_process *server =
        serve_with((sf_mail){ .to = "late@example.com", .subject = "Late", .expiresAt = soon });
    process_await(server, "given up: it expired");
    assert_int_equal(process_stop(server, SIGTERM), 0);
    assert_null(strstr(scratch_read(in_folder("log")), "to=<late@example.com>, relay"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_greeting_is_the_host_of_the_base_url),
        cmocka_unit_test(a_self_signed_certificate_will_do_on_loopback_unless_tls_is_required),
        cmocka_unit_test(only_a_refused_recipient_loses_its_message),
        cmocka_unit_test(international_domains_go_in_punycode),
        cmocka_unit_test(an_expired_message_is_not_sent),
        cmocka_unit_test(a_slow_acknowledgement_is_awaited),
        cmocka_unit_test(that_wait_does_not_hold_up_shutdown),
        cmocka_unit_test(a_message_that_expires_while_the_relay_thinks_is_not_sent),
    };
    return cmocka_run_group_tests(tests, start_postfix, stop_postfix);
}
