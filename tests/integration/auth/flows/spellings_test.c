/* An international domain has two spellings, which are one account and one count. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"
#include "support/site.h"

#include "auth/throttle/throttle.h"

#define UNICODE "jo@bücher.example"
#define PUNYCODE "jo@xn--bcher-kva.example"

static const char *const spellings[] = { UNICODE, PUNYCODE };

static sf_status add(const char *email)
{
    return sf_auth_add_user(sf_test_task(app), email, PASSWORD, NULL, NULL, NULL);
}

/* Release 0.1.0 stored whichever spelling it was given. */
static void add_as_released(const char *email)
{
    assert_int_equal(add("new@example.com"), SF_OK);
    stored(scratch_printf("UPDATE auth_users SET email = '%s' WHERE email = 'new@example.com'",
                          email));
}

static void assert_reaches(const char *typed, const char *account)
{
    sf_test_client *client = stranger();
    sf_assert_status(sf_test_post(client, "/api/login", "email=%s&password=" PASSWORD, typed), 200);
    sf_assert_json(sf_test_get(client, "/api/me"), "email", account);

    sf_test_post(stranger(), "/api/reset", "email=%s", typed);
    const char *mail = next_link_mail(app);
    assert_has(mail, account);
    sf_assert_status(confirm_reset(stranger(), token_in(mail), PASSWORD), 200);
    sf_assert_status(sf_test_get(client, "/api/me"), 401);
}

static void a_domain_converts_both_ways_or_is_left_alone(void **state)
{
    const char *const cases[][3] = {
        { UNICODE, PUNYCODE, UNICODE },
        { PUNYCODE, PUNYCODE, UNICODE },
        { "jo@ｂücher。example", PUNYCODE, UNICODE },
        { "é@faß.example", "é@xn--fa-hia.example", "é@faß.example" },
        { "jo@xn--a.example", "jo@xn--a.example", "jo@xn--a.example" },
        { "jo@a＠b.example", "jo@a＠b.example", "jo@a＠b.example" },
        { "xn--bcher-kva", "xn--bcher-kva", "xn--bcher-kva" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_string_equal(sf_text_email_ascii(scratch_arena(), cases[i][0]), cases[i][1]);
        assert_string_equal(sf_text_email_unicode(scratch_arena(), cases[i][0]), cases[i][2]);
    }
}

static void an_account_under_either_spelling_is_found_by_both(void **state)
{
    for (size_t kept = 0; kept < 2; kept++) {
        account_start(NULL);
        add_as_released(spellings[kept]);
        for (size_t typed = 0; typed < 2; typed++) {
            assert_reaches(spellings[typed], spellings[kept]);
            assert_int_equal(add(spellings[typed]), SF_CONFLICT);
        }
        account_stop(state);
    }
}

static void two_released_accounts_both_work(void **state)
{
    account_start(NULL);
    add_as_released(PUNYCODE);
    add_as_released(UNICODE);
    assert_reaches(UNICODE, UNICODE);
    assert_reaches(PUNYCODE, PUNYCODE);
}

static void both_spellings_are_one_count(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    assert_string_equal(sf_auth_compound_key(scratch_arena(), "ip", PUNYCODE),
                        "ip:ab4f8dce36d28adeb07d5f4948e539f20d7ff8d4d77e31f714715201ef8d7423");
    sf_test_client *client = stranger();
    for (int i = 0; i < 6; i++)
        sf_assert_status(
            sf_test_post(client, "/api/login", "email=%s&password=x", spellings[i % 2]),
            i < 5 ? 401 : 429);
    cheapen_hashing(sf_test_task(app)->app);
    assert_in_range(guess_from_everywhere(UNICODE, 110), 1, 109);
    assert_int_equal(guess_from_everywhere(PUNYCODE, 1), 0);

    for (size_t i = 0; i < 2; i++) {
        int mails = 0;
        for (int asked = 0; asked < 20; asked++)
            sf_assert_status(sf_test_post(stranger(), "/api/signup", "email=%s", spellings[i]),
                             200);
        while (next_link_mail(app))
            mails++;
        assert_int_equal(mails > 0, i == 0);
    }
}

static void commands_take_either_spelling(void **state)
{
    const char *const *settings = SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder()));
    const char *program = BUILD_DIR "/sf-app";
    assert_exit(process_run(SF_NAMES(program, "user", "add", PUNYCODE), settings, PASSWORD), 0);
    assert_exit(process_run(SF_NAMES(program, "user", "disable", PUNYCODE), settings, NULL), 0);
    test_process *audit = process_run(SF_NAMES(program, "user", "audit", PUNYCODE), settings, NULL);
    assert_int_equal(count_of(process_output(audit), UNICODE), 2);
}

static sf_response *echo(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("email", sf_request_field(req, "email")));
}

static void a_field_has_one_spelling(void **state)
{
    const sf_module module = { ROUTES(
        ROUTE(SF_POST("/", echo), .fields = SF_FIELDS({ .name = "email", .type = SF_EMAIL }))) };
    site_start(module, NULL);
    sf_assert_json(sf_test_post(visitor, "/", "email=Jo@XN--bcher-kva.example"), "email", UNICODE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_domain_converts_both_ways_or_is_left_alone),
        TEST(an_account_under_either_spelling_is_found_by_both),
        TEST(two_released_accounts_both_work),
        TEST(both_spellings_are_one_count),
        TEST(commands_take_either_spelling),
        TEST(a_field_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
