/* Passwords that are easy to guess. */
#include "sample.h"
#include "support/account.h"

#define WEAK "passwordpassword"

static void weak_passwords_are_refused_with_their_reason(void **state)
{
    account_start(NULL);
    const char *const cases[][2] = {
        { WEAK, "repeats itself" },
        { "qwertyuiopasdfghjkl", "common words or passwords" },
        { "zyxwvutsrqponmlk", "follows a pattern" },
        { scratch_repeat("1", 256), "follows a pattern" },
        { "thisismypassword", "common words" },
        { "Zyvka.Brolq@wuxterm.example", "the email" },
        { "BrolqZyvkaWuxterm", "the email" },
        { "Steadfast2026!!!", "the app's name" },
    };
    const sf_task *task = sf_test_task(app);
    for (size_t i = 0; i < COUNT(cases); i++) {
        sf_error error;
        assert_int_equal(
            sf_auth_add_user(task, "zyvka.brolq@wuxterm.example", cases[i][0], NULL, NULL, &error),
            SF_INVALID);
        assert_has(error.message, cases[i][1]);
    }
    for (const char *const *good = SF_NAMES("BrolqZyvkaWuxterm", "a-long-enough-password",
                                            "a-new-and-long-password", "crème brûlée au café");
         *good; good++)
        assert_int_equal(sf_auth_set_password(task, 1, *good, NULL), SF_OK);
}

static void every_way_to_set_a_password_knows_the_email(void **state)
{
    const char *own = "zyvka.brolq@wuxterm.example";
    account_start(SF_NAMES("SF_SIGNUP=open"));
    const sf_task *task = sf_test_task(app);
    sf_test_client *client = owner();

    sf_assert_status(sf_test_post(stranger(), "/api/signup", "email=%s", own), 200);
    assert_has(sf_test_json(sf_test_post(stranger(), "/api/signup/confirm", "token=%s&password=%s",
                                         token_in(next_link_mail(app)), own),
                            "fieldErrors.password"),
               "your email");

    assert_int_equal(sf_auth_set_email(task, 1, own, NULL), SF_OK);
    assert_int_equal(sf_auth_set_password(task, 1, own, NULL), SF_INVALID);
    assert_has(sf_test_json(sf_test_post(client, "/api/password",
                                         "currentPassword=" PASSWORD "&newPassword=%s", own),
                            "fieldErrors.newPassword"),
               "your email");

    while (next_link_mail(app))
        continue;
    sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=%s", own), 200);
    const char *token = token_in(next_link_mail(app));
    const sf_test_request german = { .method = "POST",
                                     .path = "/api/reset/confirm",
                                     .headers = SF_NAMES("Accept-Language: de"),
                                     .body = scratch_printf("token=%s&password=%s", token, own) };
    assert_has(sf_test_json(sf_test_send(stranger(), &german), "fieldErrors.password"), "E-Mail");
    sf_assert_status(confirm_reset(stranger(), token, NEW_PASSWORD), 200);
}

static void a_weak_password_that_is_already_stored_still_signs_in(void **state)
{
    app = sf_test_new(&sample_options, NULL);
    const sf_task *task = sf_test_task(app);
    assert_int_equal(sf_auth_add_user(task, ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_db_query(task->db, "UPDATE auth_credentials SET secret = $1",
                sf_password_hash(task->arena, WEAK, (sf_password_cost){ 8, 1 }));
    sf_assert_status(log_in(stranger(), WEAK), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(weak_passwords_are_refused_with_their_reason),
        TEST(every_way_to_set_a_password_knows_the_email),
        TEST(a_weak_password_that_is_already_stored_still_signs_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
