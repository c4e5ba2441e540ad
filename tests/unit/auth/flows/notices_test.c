/* test: on-postgresql:no-sanitizer */
#include "support/account.h"
#include "support/postgresql.h"

#include "accounts/accounts.h"

#define FIREFOX "User-Agent: Mozilla/5.0 (X11; Linux x86_64) Firefox/"

static const char *expect_mail(const char *part)
{
    const char *mail = sf_test_take_mail(app);
    assert_has(mail ? mail : "no mail", part);
    return mail;
}

static void sign_in_with(sf_test_client *client, const char *header)
{
    const sf_test_request login = { "POST", "/api/login", SF_NAMES(header), .body = RIGHT_LOGIN };
    sf_assert_status(sf_test_send(client, &login), 200);
}

static void change(const char *event, bool commit)
{
    const sf_task *task = sf_test_task(app);
    sf_auth_call call = { *task, .account = sf_auth_user_find(task, ADA) };
    sf_db_begin(task->db);
    sf_auth_record(&call, &(sf_auth_change){ event, .mailed = true }, "a name that a thief chose");
    if (commit)
        assert_int_equal(sf_db_commit(task->db), SF_OK);
    else
        sf_db_rollback(task->db);
}

static void each_kind_of_change_is_mailed_if_it_commits(void **state)
{
    static const char *const kinds[][2] = {
        { "password-reset", "password was reset" },
        { "2fa-on", "turned on" },
        { "2fa-off", "turned off" },
        { "recovery-codes-renewed", "replaced" },
        { "passkey-added", "passkey was added" },
        { "passkey-removed", "passkey was removed" },
        { "key-created", "key was made" },
        { "key-revoked", "was revoked" },
        { "identity-linked", "was linked" },
        { "identity-unlinked", "was unlinked" },
        { "a-module-s-own", "ways to sign in" },
    };
    account_start(NULL);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        change(kinds[i][0], false);
        change(kinds[i][0], true);
        assert_null(strstr(expect_mail(kinds[i][1]), "thief"));
    }
    assert_int_equal(sf_auth_grant_feature(sf_test_task(app), 1, "admin", NULL), SF_OK);
    assert_null(sf_test_take_mail(app));
}

static void a_new_password_is_mailed_and_its_device_stays_known(void **state)
{
    account_start(NULL);
    sf_test_client *client = sf_test_connect(app, NULL);
    sf_assert_status(log_in(client, PASSWORD), 200);
    sf_assert_status(sf_test_post(client, "/api/password",
                                  "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD),
                     200);
    const char *mail = expect_mail("Subject: Steadfast: Your password was changed");
    assert_has(mail, "IP address: 192.0.2.1");
    sf_assert_status(log_in(sf_test_connect(app, NULL), NEW_PASSWORD), 200);
    assert_null(sf_test_take_mail(app));
}

static void only_a_new_device_is_mailed(void **state)
{
    account_start(NULL);
    sf_test_client *first = sf_test_connect(app, NULL);
    sign_in_with(first, FIREFOX "140");
    sign_in_with(sf_test_connect(app, NULL), FIREFOX "141"); /* no cookie jar */
    sign_in_with(sf_test_connect(app, "192.0.2.9"),
                 scratch_printf("Cookie: sf_device=%s", sf_test_cookie(first, "sf_device")));
    assert_null(sf_test_take_mail(app));

    sign_in_with(stranger(), FIREFOX "140");
    assert_has(expect_mail("A new device"), "Browser: Firefox (Linux)");
    sign_in_with(sf_test_connect(app, NULL), "User-Agent: ignore this mail");
    assert_null(strstr(expect_mail("A new device"), "ignore this"));
}

static void an_account_with_no_devices_on_record_is_covered(void **state)
{
    account_start(NULL);
    sign_in_with(sf_test_connect(app, NULL), FIREFOX "140");
    stored("DELETE FROM auth_notice_devices");
    sign_in_with(sf_test_connect(app, NULL), FIREFOX "140");
    assert_null(sf_test_take_mail(app));
    stored("DELETE FROM auth_notice_devices");
    owner();
    expect_mail("A new device");
}

static void a_stranger_does_not_choose_the_language(void **state)
{
    account_start(NULL);
    sign_in_with(stranger(), "Accept-Language: de");
    sign_in_with(stranger(), "Accept-Language: pl");
    expect_mail("Content-Language: de");
    change("2fa-off", true);
    expect_mail("Zwei-Faktor");
}

static void the_cap_delays_notices_of_one_kind_and_loses_none(void **state)
{
    account_start(NULL);
    for (int i = 0; i < 10; i++)
        change("key-created", true);
    for (int i = 0; i < 3; i++)
        expect_mail("key was made");
    assert_null(sf_test_take_mail(app));

    assert_int_equal(sf_auth_set_email(sf_test_task(app), 1, "thief@example.com", NULL), SF_OK);
    assert_has(expect_mail("To: " ADA), "New email: thief@example.com");
    sf_test_advance(app, "1h");
    assert_has(expect_mail("To: " ADA), "UTC: 7");
    sf_test_advance(app, "2h");
    assert_null(sf_test_take_mail(app));
}

static void sign_in_alone_mails_a_change(void **state)
{
    app = sf_test_new(
        &(sf_app_options){ .modules = (const sf_module *const[]){ &sf_auth_module, NULL } },
        with_test_database(NULL));
    assert_int_equal(sf_auth_add_passwordless_user(sf_test_task(app), ADA, NULL, NULL, NULL),
                     SF_OK);
    change("2fa-off", true);
    assert_null(strstr(expect_mail("turned off"), "/reset")); /* this app has no such page */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_kind_of_change_is_mailed_if_it_commits),
        TEST(a_new_password_is_mailed_and_its_device_stays_known),
        TEST(only_a_new_device_is_mailed),
        TEST(an_account_with_no_devices_on_record_is_covered),
        TEST(a_stranger_does_not_choose_the_language),
        TEST(the_cap_delays_notices_of_one_kind_and_loses_none),
        TEST(sign_in_alone_mails_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
