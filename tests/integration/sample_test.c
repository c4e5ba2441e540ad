#include "sample.h"
#include "support/scratch.h"

#include <sf/auth.h>
#include <sf/testing.h>
#include <string.h>

static sf_test *test;
static sf_test_client *ada, *bob, *stranger;

static sf_arena *arena;

static sf_test_client *member(const char *email, const char *const *features)
{
    int64_t id;
    assert_int_equal(
        sf_auth_add_user(sf_test_task(test), email, "harbour lantern gravel", features, &id, NULL),
        SF_OK);
    sf_user *user = sf_arena_alloc(arena, sizeof *user);
    *user = (sf_user){ sf_arena_printf(arena, "%lld", (long long)id), email, features };
    sf_test_client *client = sf_test_connect(test, NULL);
    sf_test_sign_in(client, user);
    return client;
}

static int start(void **state)
{
    test = sf_test_new(&sample_options, NULL);
    arena = sf_test_task(test)->arena;
    ada = member("ada@example.com", SF_NAMES("admin"));
    bob = member("bob@example.com", NULL);
    stranger = sf_test_connect(test, NULL);
    return 0;
}

static int stop(void **state)
{
    sf_test_free(test);
    return 0;
}

static const sf_test_response *call(sf_test_client *client, const char *method, const char *path,
                                    const char *body)
{
    return sf_test_send(client, &(sf_test_request){ .method = method, .path = path, .body = body });
}

static const char *repeat(const char *piece, int count)
{
    sf_buffer text = { .arena = arena };
    while (count-- > 0)
        sf_buffer_add(&text, piece, strlen(piece));
    return sf_buffer_text(&text);
}

static void spend(sf_test_client *client, const char *path, int calls)
{
    while (calls-- > 0)
        sf_assert_status(sf_test_get(client, path), 200);
}

static void assert_refused(const sf_test_response *response, const char *seconds)
{
    sf_assert_status(response, 429);
    sf_assert_header(response, "Retry-After", seconds);
}

static void ping_has_a_fixed_window_and_health_has_none(void **state)
{
    assert_string_equal(sf_test_get(stranger, "/api/ping")->body, "{\"ok\":true}");
    sf_test_advance(test, "13s");
    spend(stranger, "/api/ping", 599);
    assert_refused(sf_test_get(stranger, "/api/ping"), "47");
    spend(stranger, "/healthz", 2000);
    sf_test_advance(test, "47s");
    spend(stranger, "/api/ping", 600);
}

static void reports_refill_smoothly(void **state)
{
    sf_assert_json(sf_test_get(stranger, "/api/reports"), "client", "192.0.2.1");
    spend(stranger, "/api/reports", 9);
    assert_refused(sf_test_get(stranger, "/api/reports"), "6");
    sf_test_advance(test, "6s");
    spend(stranger, "/api/reports", 1);
    assert_refused(sf_test_get(stranger, "/api/reports"), "6");
}

static void the_home_page_shares_the_reports_limit(void **state)
{
    sf_assert_contains(sf_test_get(stranger, "/"), "Requests left: 10");
    spend(stranger, "/api/reports", 9);
    sf_assert_contains(sf_test_get(stranger, "/"), "Requests left: 1<");
    sf_assert_status(call(stranger, "POST", "/", NULL), 303);

    const sf_test_response *page = call(stranger, "POST", "/", NULL);
    assert_refused(page, "6");
    sf_assert_contains(page, "You can try again in 6 seconds.");
    assert_refused(sf_test_get(stranger, "/api/reports"), "6");
}

static void exports_count_for_each_user(void **state)
{
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=Mine"), 201);
    sf_assert_json(sf_test_get(ada, "/api/exports"), "notes.0.title", "Mine");
    spend(ada, "/api/exports", 4);
    assert_refused(sf_test_get(ada, "/api/exports"), "720");
    sf_assert_json(sf_test_get(bob, "/api/exports"), "notes", "[]");
    sf_assert_status(sf_test_get(stranger, "/api/exports"), 401);
}

static void summaries_are_charged_after_the_work(void **state)
{
    const sf_test_response *response =
        sf_test_post(ada, "/api/summaries", "{\"text\":\" one\\r\\n two\\tthree \"}");
    sf_assert_json(response, "summary", "one two three");
    sf_assert_json(response, "words", "3");

    /* 1,999 words in all: a thousand must drain, at 3.6 s each. */
    sf_assert_json(sf_test_post(ada, "/api/summaries", "text=%s", repeat("w+", 1996)), "words",
                   "1996");
    assert_refused(sf_test_post(ada, "/api/summaries", "text=more"), "3600");
    sf_assert_status(sf_test_post(bob, "/api/summaries", "text=more"), 200);
    sf_test_advance(test, "1h");
    sf_assert_status(sf_test_post(ada, "/api/summaries", "text=more"), 200);
}

static void the_cap_on_a_summary_counts_characters(void **state)
{
    const char *longest = repeat("\\ud83d\\ude00", 100000);
    sf_assert_status(sf_test_post(ada, "/api/summaries", "{\"text\":\"%s\"}", longest), 200);
    sf_assert_status(sf_test_post(ada, "/api/summaries", "{\"text\":\"%s!\"}", longest), 422);
}

static void a_note_is_created_changed_and_deleted(void **state)
{
    const sf_test_response *note =
        sf_test_post(ada, "/api/notes", "{\"title\":\" Zażółć \",\"body\":\"'; --\"}");
    sf_assert_status(note, 201);
    assert_string_equal(sf_test_get(ada, "/api/notes/1")->body,
                        "{\"id\":1,\"title\":\"Zażółć\",\"body\":\"'; --\"}");

    sf_assert_json(call(ada, "PATCH", "/api/notes/1", "{\"title\":\"New\"}"), "body", "'; --");
    sf_assert_json(call(ada, "PATCH", "/api/notes/1", "{\"body\":\"Text\"}"), "title", "New");
    sf_assert_json(call(ada, "PATCH", "/api/notes/1", "{\"body\":\"\"}"), "body", "");
    sf_assert_json(call(ada, "PATCH", "/api/notes/1", "{\"body\":\"Text\"}"), "body", "Text");
    sf_assert_json(call(ada, "PUT", "/api/notes/1", "{\"title\":\"Bare\"}"), "body", "");

    sf_assert_status(call(ada, "DELETE", "/api/notes/1", NULL), 200);
    sf_assert_status(sf_test_get(ada, "/api/notes/1"), 404);
}

static const sf_test_response *call_if(const char *etag, const char *method, const char *body)
{
    const sf_test_request request = { .method = method,
                                      .path = "/api/notes/1",
                                      .body = body,
                                      .headers =
                                          SF_NAMES(sf_arena_printf(arena, "If-Match: %s", etag)) };
    return sf_test_send(ada, &request);
}

static void if_match_keeps_a_newer_note(void **state)
{
    const char *first = sf_test_header(sf_test_post(ada, "/api/notes", "title=First"), "ETag");
    assert_non_null(first);
    sf_assert_header(sf_test_get(ada, "/api/notes/1"), "ETag", first);
    const char *second = sf_test_header(call_if(first, "PATCH", "title=Second"), "ETag");
    assert_non_null(second);
    for (const char *const *method = SF_NAMES("PUT", "PATCH", "DELETE"); *method; method++) {
        const sf_test_response *refused = call_if(first, *method, "title=Older");
        sf_assert_status(refused, 412);
        sf_assert_json(refused, "code", "outdated");
    }
    sf_assert_json(sf_test_get(ada, "/api/notes/1"), "title", "Second");
    sf_assert_status(call_if("*", "PATCH", "title=Second"), 200);
    sf_assert_status(call_if(sf_arena_printf(arena, "%s, W/%s", first, second), "DELETE", NULL),
                     200);
    sf_assert_status(call_if(second, "DELETE", NULL), 404);
}

static void a_note_needs_a_title(void **state)
{
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=Kept"), 201);
    sf_assert_status(sf_test_post(ada, "/api/notes", "body=Text"), 422);
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=%s", repeat("x", 201)), 422);
    sf_assert_status(call(ada, "PATCH", "/api/notes/1", "{\"title\":\"  \"}"), 422);
    sf_assert_json(sf_test_get(ada, "/api/notes"), "notes.0.title", "Kept");
}

static void nobody_reaches_anothers_note(void **state)
{
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=Private"), 201);
    for (const char *const *method = SF_NAMES("GET", "PUT", "PATCH", "DELETE"); *method; method++) {
        sf_assert_status(call(bob, *method, "/api/notes/1", "title=Taken"), 404);
        sf_assert_status(call(stranger, *method, "/api/notes/1", "title=Taken"), 401);
    }
    sf_assert_json(sf_test_get(bob, "/api/notes"), "notes", "[]");
    sf_assert_status(sf_test_get(bob, "/notes/1"), 404);
    sf_assert_status(sf_test_post(bob, "/notes/1", "title=Taken"), 404);
    sf_assert_status(call(bob, "POST", "/notes/1/delete", NULL), 303);
    sf_assert_json(sf_test_get(ada, "/api/notes/1"), "title", "Private");
}

static void notes_come_in_batches(void **state)
{
    for (int i = 1; i <= 21; i++)
        sf_assert_status(sf_test_post(ada, "/api/notes", "title=Note+%d", i), 201);

    const sf_test_response *first = sf_test_get(ada, "/api/notes");
    sf_assert_json(first, "notes.0.title", "Note 21");
    sf_assert_json(first, "notes.20", NULL);
    sf_assert_json(first, "next", "2");
    const sf_test_response *last = sf_test_get(ada, "/api/notes?before=2&limit=1");
    sf_assert_json(last, "notes.0.title", "Note 1");
    sf_assert_json(last, "next", "null");
    sf_assert_status(sf_test_get(ada, "/api/notes?limit=101"), 422);
    sf_assert_contains(sf_test_get(ada, "/notes"), "href=\"/notes?before=2\"");
}

static void a_batch_of_long_notes_is_shorter_and_still_leads_to_the_next(void **state)
{
    for (int i = 1; i <= 7; i++)
        sf_assert_status(
            sf_test_post(ada, "/api/notes", "title=Note+%d&body=%s", i, scratch_repeat("x", 50000)),
            201);

    const sf_test_response *first = sf_test_get(ada, "/api/notes?limit=100");
    sf_assert_json(first, "notes.4.title", "Note 3");
    sf_assert_json(first, "notes.5", NULL);
    sf_assert_json(first, "next", "3");
    const sf_test_response *last = sf_test_get(ada, "/api/notes?before=3&limit=100");
    sf_assert_json(last, "notes.0.title", "Note 2");
    sf_assert_json(last, "notes.1.title", "Note 1");
    sf_assert_json(last, "next", "null");
}

static void the_notes_api_and_pages_share_a_quota(void **state)
{
    spend(ada, "/api/notes", 999);
    spend(ada, "/notes", 1);
    assert_refused(sf_test_get(ada, "/api/notes/1"), "4");
    spend(bob, "/api/notes", 1);

    const sf_test_response *form =
        sf_test_post(ada, "/notes/new", "title=Later&body=A+long+thought");
    assert_refused(form, "4");
    sf_assert_contains(form, "A long thought</textarea>");
}

static void a_refused_form_keeps_what_was_typed(void **state)
{
    const sf_test_response *form =
        sf_test_post(ada, "/notes/new", "title=+&body=</textarea><script>");
    sf_assert_status(form, 422);
    sf_assert_contains(form, "id=\"title-fault\"");
    sf_assert_contains(form, "&lt;script&gt;</textarea>");
}

static void a_form_saves_plain_line_feeds(void **state)
{
    sf_assert_header(sf_test_post(ada, "/notes/new", "title=List&body=a%%0D%%0Ab"), "Location",
                     "/notes");
    sf_assert_json(sf_test_get(ada, "/api/notes/1"), "body", "a\nb");
    sf_assert_header(sf_test_post(ada, "/notes/1", "title=List&body="), "Location", "/notes");
    sf_assert_json(sf_test_get(ada, "/api/notes/1"), "body", "");
}

static void only_an_admin_lists_users(void **state)
{
    sf_assert_json(sf_test_get(ada, "/api/admin/users"), "users.0.email", "ada@example.com");
    sf_assert_json(sf_test_get(ada, "/api/admin/users?after=1"), "users.0.email",
                   "bob@example.com");
    sf_db_query(sf_test_task(test)->db, "UPDATE auth_users SET email = 'bob' WHERE id = 2");
    sf_assert_contains(sf_test_get(ada, "/api/admin/users"), "\"name\":\"bob\",\"email\":null");
    sf_assert_status(sf_test_get(bob, "/api/admin/users"), 403);
    sf_assert_status(sf_test_get(stranger, "/api/admin/users"), 401);
}

static void choosing_a_language_leads_back_within_the_site(void **state)
{
    sf_assert_header(sf_test_post(stranger, "/language", "locale=pl&next=/login"), "Location",
                     "/login");
    sf_assert_header(sf_test_get(stranger, "/login"), "Content-Language", "pl");
    sf_assert_header(sf_test_post(stranger, "/language", "locale=de&next=//example.com"),
                     "Location", "/");
    sf_assert_status(sf_test_post(stranger, "/language", "locale=xx"), 422);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ping_has_a_fixed_window_and_health_has_none),
        TEST(reports_refill_smoothly),
        TEST(the_home_page_shares_the_reports_limit),
        TEST(exports_count_for_each_user),
        TEST(summaries_are_charged_after_the_work),
        TEST(the_cap_on_a_summary_counts_characters),
        TEST(a_note_is_created_changed_and_deleted),
        TEST(if_match_keeps_a_newer_note),
        TEST(a_note_needs_a_title),
        TEST(nobody_reaches_anothers_note),
        TEST(notes_come_in_batches),
        TEST(a_batch_of_long_notes_is_shorter_and_still_leads_to_the_next),
        TEST(the_notes_api_and_pages_share_a_quota),
        TEST(a_refused_form_keeps_what_was_typed),
        TEST(a_form_saves_plain_line_feeds),
        TEST(only_an_admin_lists_users),
        TEST(choosing_a_language_leads_back_within_the_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
