#include "sample.h"
#include "support/account.h"

static sf_status add_user(const char *email, const char *password)
{
    return sf_auth_add_user(sf_test_task(app), email, password, NULL, NULL, NULL);
}

static const char *blocklist(const char *text)
{
    return scratch_printf("SF_PASSWORD_BLOCKLIST=%s",
                          scratch_write(scratch_folder(), "list", text));
}

/* ASVS 6.2.1, 6.2.5, 6.2.9 */
static void length_counts_characters_and_nothing_is_cut(void **state)
{
    account_start(NULL);
    assert_int_equal(add_user("a@example.com", scratch_repeat("e\xcc\x81", 14)), SF_INVALID);
    assert_int_equal(add_user("a@example.com", scratch_repeat("語", 257)), SF_INVALID);
    assert_int_equal(add_user("a@example.com", scratch_repeat("語", 256)), SF_OK);
    assert_int_equal(add_user("A@example.com ", PASSWORD), SF_CONFLICT);
    sf_assert_status(sf_test_post(stranger(), "/api/login", "email=a@example.com&password=%s",
                                  scratch_repeat("語", 255)),
                     401);
    sf_assert_status(log_in(stranger(), PASSWORD " "), 401);
}

static void an_email_and_a_password_match_in_either_unicode_form(void **state)
{
    account_start(NULL);
    assert_int_equal(add_user("Zoë@example.com", "crème brûlée au café"), SF_OK);
    sf_assert_status(
        sf_test_post(
            stranger(), "/api/login",
            "{\"email\":\"ZOE\\u0308@example.com\",\"password\":\"cre\\u0300me brûlée au cafe\\u0301\"}"),
        200);
}

/* ASVS 6.2.4, 6.2.12 */
static void the_blocklist_is_read_however_it_was_saved(void **state)
{
    account_start(
        SF_NAMES("SF_PASSWORD_MIN_LENGTH=8",
                 blocklist("\xef\xbb\xbfPassword1\r\n\r\n  ПАРОЛЬ123 \rcafe\xcc\x81\xc2\xa0"
                           "cafe\xcc\x81")));
    for (const char *const *password = SF_NAMES("password1", "пароль123", "Café Café"); *password;
         password++)
        assert_has(sf_test_json(confirm_reset(stranger(), "x", *password), "fieldErrors.password"),
                   "too easy");
    assert_int_equal(add_user("a@example.com", "пароль123"), SF_INVALID);
    assert_int_equal(add_user("a@example.com", "k8Jq2mZp"), SF_OK);

    const char *const faults[][2] = {
        { blocklist("fine\ncaf\xe9\n"), "line 2 is not UTF-8" },
        { blocklist(scratch_repeat("x", 5000)), "one password a line" },
        { "SF_PASSWORD_BLOCKLIST=/nonexistent", "No such file" },
        { "SF_PASSWORD_MIN_LENGTH=7", "from 8 to 256" },
        { "SF_PASSWORD_MEMORY_MIB=18", "from 19" },
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        sf_error error;
        sf_test_try_start(&sample_options, SF_NAMES(faults[i][0]), &error);
        assert_has(error.message, faults[i][1]);
    }
}

static void a_hash_is_renewed_at_login_when_the_cost_has_risen(void **state)
{
    const char *folder = scratch_printf("SF_DATA_DIR=%s", scratch_folder());
    const char *query = "SELECT secret AS it FROM auth_credentials WHERE removed_at IS NULL";
    app = sf_test_new(&sample_options, SF_NAMES(folder));
    assert_int_equal(add_user(ADA, PASSWORD), SF_OK);
    assert_has(stored(query), "$argon2id$v=19$m=19456,t=2,");
    sf_test_free(app);
    app = sf_test_new(&sample_options, SF_NAMES(folder, "SF_PASSWORD_PASSES=3"));
    owner();
    assert_has(stored(query), "m=19456,t=3,");
    owner();
}

/* ASVS 6.2.10 */
static void a_password_never_expires(void **state)
{
    account_start(NULL);
    sf_test_advance(app, "1000d");
    sf_assert_status(sf_test_get(owner(), "/api/me"), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(length_counts_characters_and_nothing_is_cut),
        TEST(an_email_and_a_password_match_in_either_unicode_form),
        TEST(the_blocklist_is_read_however_it_was_saved),
        TEST(a_hash_is_renewed_at_login_when_the_cost_has_risen),
        TEST(a_password_never_expires),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
