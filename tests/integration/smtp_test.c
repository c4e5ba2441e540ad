/* test: needs-smtp */
#include "support/smtp.h"
#include "support/support.h"

static void a_reset_mail_outlives_a_dead_mail_server_and_a_kill(void **state)
{
    int port = scratch_port();
    const char *const *settings = SF_NAMES(scratch_printf("SF_MAIL_URL=smtp://127.0.0.1:%d", port));
    test_server *server = server_start_with_ada(settings);
    sf_assert_status(
        http_post(server->port, "/api/reset", SF_NAMES("Accept-Language: de"), "email=" ADA), 200);
    process_await(server->process, "will be tried again");
    process_stop(server->process, SIGKILL);

    test_process *mail = smtp_start(port, "plain", NULL);
    server = server_start(server->data_dir, settings);
    const char *text = process_await(mail, "For ['" ADA "']");
    assert_has(text, "zurück");
    sf_assert_status(http_post(server->port, "/api/reset/confirm", NULL,
                               "token=%s&password=" PASSWORD, token_in(text)),
                     200);
    server_stop(server);
}

static void a_recipient_at_which_the_server_hangs_holds_up_no_other(void **state)
{
    int port = scratch_port();
    test_process *mail = smtp_start(port, "plain", NULL);
    test_server *server = server_start_with_ada(
        SF_NAMES(scratch_printf("SF_MAIL_URL=smtp://127.0.0.1:%d", port), "SF_SIGNUP=open"));
    for (int i = 0; i < 2; i++)
        sf_assert_status(http_post(server->port, "/api/signup", NULL, "email=silent@example.com"),
                         200);
    process_await(mail, "Hanging at silent@example.com");
    sf_assert_status(http_post(server->port, "/api/reset", NULL, "email=" ADA), 200);
    process_await(mail, "For ['" ADA "']");
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reset_mail_outlives_a_dead_mail_server_and_a_kill),
        cmocka_unit_test(a_recipient_at_which_the_server_hangs_holds_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
