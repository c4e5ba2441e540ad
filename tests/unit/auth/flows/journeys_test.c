/* What the sign-in pages carry from one to the next. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#define NEXT "?next=%2Fnotes%3Fa%3D1"
#define BOB "bob@example.com"

static const sf_test_response *follow(sf_test_client *client, const sf_test_response *response)
{
    sf_assert_status(response, 303);
    return sf_test_get(client, sf_test_header(response, "Location"));
}

/* The path and query of the link in the next mail. */
static const char *mailed_link(void)
{
    const char *mail = next_link_mail(app);
    assert_has(mail ? mail : "no mail", "\nhttp://");
    const char *path = mail ? strchr(strstr(mail, "\nhttp://") + strlen("\nhttp://"), '/') : "";
    return scratch_printf("%.*s", (int)strcspn(path, "\r\n"), path);
}

static const sf_test_response *choose_password(sf_test_client *client, const char *link)
{
    return sf_test_post(client, link, "token=%s&password=" NEW_PASSWORD, token_in(link));
}

static void ask_in_german(const char *path, const char *body)
{
    const sf_test_request request = { "POST", path, SF_NAMES("Accept-Language: de"), .body = body };
    sf_assert_status(sf_test_send(stranger(), &request), 303);
}

static void every_way_out_of_a_sign_in_page_keeps_the_page_asked_for(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    for (const char *const *path = SF_NAMES("/login", "/reset", "/signup", "/login/verify"); *path;
         path++) {
        const sf_test_response *page = sf_test_get(stranger(), scratch_printf("%s%s", *path, NEXT));
        sf_assert_contains(page, "href=\"/login" NEXT "\"");
        assert_null(strstr(page->body, "href=\"/login\""));
    }
    sf_assert_contains(sf_test_get(stranger(), "/login" NEXT), "/login/leave" NEXT);
    sf_assert_contains(sf_test_get(stranger(), "/?a=1"), "href=\"/login?next=%2F%3Fa%3D1\"");
    assert_redirect(sf_test_get(owner(), "/signup" NEXT), "/notes?a=1");
}

static void the_page_and_the_email_survive_a_reset_in_another_browser(void **state)
{
    account_start(NULL);
    sf_test_client *laptop = stranger(), *phone = stranger();
    const sf_test_response *left =
        sf_test_post(laptop, "/login/leave" NEXT, "to=/reset&email=+Ada@example.com&password=half");
    assert_redirect(left, "/reset" NEXT);
    sf_assert_contains(follow(laptop, left), "value=\"" ADA "\"");
    sf_assert_status(sf_test_post(laptop, "/reset" NEXT, "email=" ADA), 303);

    const char *link = mailed_link();
    assert_string_equal(link, scratch_printf("/reset/confirm?token=%s", token_in(link)));
    const sf_test_response *done = choose_password(phone, link);
    assert_redirect(done, "/login" NEXT);
    sf_assert_contains(follow(phone, done), "value=\"" ADA "\"");
    assert_redirect(sf_test_post(phone, "/login" NEXT, "email=" ADA "&password=" NEW_PASSWORD),
                    "/notes?a=1");
    assert_null(sf_test_cookie(phone, "sf_email"));
    /* A request's id is hexadecimal, so it may hold the name alone. */
    assert_null(strstr(sf_test_log(app), "ada@"));
    assert_null(strstr(sf_test_log(app), "ada%40"));
}

static void a_sign_up_leads_to_the_page_asked_for_and_never_off_the_site(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    sf_assert_status(sf_test_post(stranger(), "/signup" NEXT, "email=" BOB), 303);
    assert_redirect(choose_password(stranger(), mailed_link()), "/notes?a=1");
    sf_assert_status(sf_test_post(stranger(), "/signup?next=//example.com", "email=c@example.com"),
                     303);
    assert_redirect(choose_password(stranger(), mailed_link()), "/account");
    sf_assert_status(sf_test_post(stranger(), "/login/leave", "to=//example.com"), 422);
}

static void an_expired_link_remembers_the_page_asked_for_for_a_day(void **state)
{
    account_start(NULL);
    sf_assert_status(sf_test_post(stranger(), "/reset" NEXT, "email=" ADA), 303);
    const char *link = mailed_link();
    sf_test_advance(app, "23h");
    sf_test_run_jobs(app);
    sf_assert_contains(sf_test_get(stranger(), link), "href=\"/reset" NEXT "\"");
    sf_assert_status(choose_password(stranger(), link), 400);
    sf_test_advance(app, "2h");
    sf_test_run_jobs(app);
    sf_assert_contains(sf_test_get(stranger(), link), "href=\"/reset\"");
}

static void a_second_sign_up_leads_to_a_reset_form_that_is_filled_in(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    ask_in_german("/signup" NEXT, "email=" ADA);
    sf_test_client *client = stranger();
    const char *link = mailed_link();
    const sf_test_response *opened = sf_test_get(client, link);
    assert_redirect(opened, "/reset" NEXT);
    const sf_test_response *page = follow(client, opened);
    sf_assert_contains(page, "value=\"" ADA "\"");
    sf_assert_header(page, "Content-Language", "de");
    sf_assert_status(confirm_reset(client, strchr(link, '=') + 1, NEW_PASSWORD), 400);
}

static void a_link_opens_in_its_own_language_unless_the_browser_has_chosen(void **state)
{
    account_start(NULL);
    ask_in_german("/reset", "email=" ADA);
    const char *link = mailed_link();
    sf_test_client *fresh = stranger(), *decided = stranger();
    sf_assert_status(sf_test_post(decided, "/language", "locale=pl"), 303);
    sf_assert_header(sf_test_get(decided, link), "Content-Language", "pl");
    sf_assert_header(sf_test_get(fresh, link), "Content-Language", "de");
    sf_assert_header(follow(fresh, choose_password(fresh, link)), "Content-Language", "de");
}

static void check_your_email_shows_the_address_and_survives_a_reload(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    for (const char *const *path = SF_NAMES("/reset", "/signup"); *path; path++) {
        sf_test_client *client = stranger();
        const sf_test_response *sent = sf_test_post(client, *path, "email=" BOB);
        assert_has(sf_test_header(sent, "Location"), scratch_printf("%s?sent=", *path));
        assert_null(strstr(sf_test_header(sent, "Location"), "example"));
        for (int load = 0; load < 2; load++) {
            const sf_test_response *page = follow(client, sent);
            sf_assert_contains(page, "<strong>" BOB "</strong>");
            sf_assert_contains(page, "each hour");
        }
        sf_assert_contains(sf_test_get(client, *path), "value=\"" BOB "\"");
        sf_assert_contains(follow(stranger(), sent), "Send the link");
    }
}

static void a_reset_beside_another_account_says_so_and_offers_to_switch(void **state)
{
    account_start(NULL);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), BOB, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *client = owner();
    sf_assert_status(sf_test_post(stranger(), "/reset" NEXT, "email=" BOB), 303);
    const sf_test_response *page = follow(client, choose_password(client, mailed_link()));
    sf_assert_contains(page, "The account " BOB " has its new password.");
    sf_assert_contains(page, "You are signed in as " ADA);
    sf_assert_contains(page, "action=\"/logout" NEXT "\"");

    const sf_test_response *out = sf_test_post(client, "/logout" NEXT, "switch=1");
    assert_redirect(out, "/login" NEXT);
    sf_assert_contains(follow(client, out), "value=\"" BOB "\"");

    client = owner();
    sf_assert_status(sf_test_post(client, "/reset", "email=" ADA), 303);
    sf_assert_contains(follow(client, choose_password(client, mailed_link())),
                       "Sign in with it now");
}

static void opening_the_sign_out_address_asks_first(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    sf_assert_contains(sf_test_get(client, "/logout"), "You are signed in as " ADA);
    sf_assert_status(sf_test_get(client, "/api/me"), 200);
    assert_redirect(sf_test_get(stranger(), "/logout"), "/login");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_way_out_of_a_sign_in_page_keeps_the_page_asked_for),
        TEST(the_page_and_the_email_survive_a_reset_in_another_browser),
        TEST(a_sign_up_leads_to_the_page_asked_for_and_never_off_the_site),
        TEST(an_expired_link_remembers_the_page_asked_for_for_a_day),
        TEST(a_second_sign_up_leads_to_a_reset_form_that_is_filled_in),
        TEST(a_link_opens_in_its_own_language_unless_the_browser_has_chosen),
        TEST(check_your_email_shows_the_address_and_survives_a_reload),
        TEST(a_reset_beside_another_account_says_so_and_offers_to_switch),
        TEST(opening_the_sign_out_address_asks_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
