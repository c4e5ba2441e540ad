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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reset_mail_outlives_a_dead_mail_server_and_a_kill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
