/*
 * Fails each of our allocations, and Jansson's, in turn. Under AddressSanitizer every request to an
 * arena is an allocation of its own, and the sanitizer reports any leak.
 */
#include "app/app.h"
#include "faults/countdown.h"
#include "sample.h"
#include "support/account.h"
#include "support/direct.h"
#include "support/folder.h"
#include "testing/test.h"

#include <execinfo.h>

enum { MOST_ALLOCATIONS = 50000, CALLERS = 16 };

/* For each allocation of a start-up, a hash of the calls that led to it. */
static uintptr_t chains[MOST_ALLOCATIONS];
static atomic_long chain_count;

static void note_chain(void)
{
    void *callers[CALLERS];
    uintptr_t hash = 0;
    for (int left = backtrace(callers, CALLERS); left > 0; left--)
        hash = hash * 31 + (uintptr_t)callers[left - 1];
    long at = chain_count++;
    if (at < MOST_ALLOCATIONS)
        chains[at] = hash;
}

/* The templates repeat a few chains thousands of times, and each failure costs a whole start-up. */
static bool first_or_last_of_its_chain(long at)
{
    bool earlier = false, later = false;
    for (long other = 0; other < chain_count && !(earlier && later); other++)
        if (chains[other] == chains[at] && other != at)
            *(other < at ? &earlier : &later) = true;
    return !earlier || !later;
}

/* Returns whether the app started while allocation `nth` failed, or none for 0. */
static bool starts(const sf_app_options *options, long nth)
{
    sf_error error = { 0 };
    arm(nth);
    sf_app *started = sf_app_new(options, &error);
    bool ready = started && sf_app_start(started, &error) == SF_OK;
    bool short_of_memory = disarm();
    sf_app_free(started);
    if (!ready && !short_of_memory)
        fail_msg("start-up failed with all the memory it asked for: %s", error.message);
    if (!ready)
        assert_has(error.message, "memory");
    return ready;
}

static void start_up_fails_in_words(void **state)
{
    const char *locales = scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR);
    const char *folder = scratch_printf("SF_DATA_DIR=%s", scratch_folder());
    sf_app_options options = sample_options;
    options.settings =
        SF_NAMES(locales, folder, "SF_METRICS_TOKEN=metrics", "RATE_LIMIT_STRATEGY=sqlite",
                 "SF_TRUSTED_ORIGINS=https://a.example");
    starts(&options, 0); /* so that all the later ones find the same database */
    observer = note_chain;
    starts(&options, 0);
    observer = NULL;
    assert_in_range(chain_count, 1, MOST_ALLOCATIONS);

    long failed = 0, refusals = 0;
    for (long at = 0; at < chain_count; at++)
        if (first_or_last_of_its_chain(at)) {
            failed++;
            refusals += !starts(&options, at + 1);
        }
    assert_true(refusals > 0);
    print_message("%ld of %ld allocations in start-up\n", failed, (long)chain_count);
}

static sf_app *target;
static const char *bearer;

static void start_sample(void)
{
    app = sf_test_new(
        &sample_options,
        SF_NAMES("SF_LOG_LEVEL=error", "RATE_LIMIT_LOGIN_IP_POINTS=1000000",
                 "RATE_LIMIT_LOGIN_POINTS=1000000", "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1000000",
                 "RATE_LIMIT_API_QUOTA_POINTS=1000000", "RATE_LIMIT_RESET_IP_POINTS=1000000",
                 "RATE_LIMIT_RESET_POINTS=1000000", "RATE_LIMIT_RESET_MAIL_POINTS=1000000",
                 "RATE_LIMIT_RESET_CONFIRM_POINTS=1000000", "RATE_LIMIT_EXPORTS_POINTS=1000000"));
    target = sf_test_task(app)->app;
    target->site.logger.level = SF_LOG_ERROR + 1; /* the kit's log would allocate too */
    cheapen_hashing(target);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    bearer = scratch_printf("Bearer %s", sf_test_cookie(owner(), "sf_session"));
}

static int send_once(const char *path, const char *authorization, const char *body)
{
    const sf_header headers[] = {
        { "Authorization", authorization },
        { "Accept-Language", "de" },
        { "Content-Type",
          body && *body == '{' ? "application/json" : "application/x-www-form-urlencoded" },
    };
    const sf_incoming in = { body ? "POST" : "GET", path, .headers = headers,
                             .header_count = COUNT(headers) };
    return dispatch_directly(target, in, (sf_bytes){ body, body ? strlen(body) : 0 });
}

/* Short of memory, a request gets its usual status or an error, and never a success instead. */
static void fail_each_allocation(const char *path, const char *authorization, const char *body,
                                 int usual)
{
    long nth = 0;
    for (bool more = true; more;) {
        arm(++nth);
        int status = send_once(path, authorization, body);
        more = disarm();
        if (status != usual && !(more && status >= 500))
            fail_msg("%s gave %d when allocation %ld failed", path, status, nth);
    }
    print_message("%ld allocations in %s\n", nth - 1, path);
}

static void a_login_succeeds_only_with_the_password(void **state)
{
    start_sample();
    fail_each_allocation("/api/login", "", RIGHT_LOGIN, 200);
    fail_each_allocation("/api/login", "", "{\"email\":\"" ADA "\",\"password\":\"wrong\"}", 401);
    fail_each_allocation("/login", "", WRONG_LOGIN, 401);
}

static void nothing_gets_past_require_auth(void **state)
{
    start_sample();
    const char *forged = scratch_printf("Bearer %s", scratch_repeat("A", 43));
    fail_each_allocation("/api/notes", forged, "title=Forged", 401);
    fail_each_allocation("/api/admin/users", bearer, NULL, 403);
    assert_null(stored("SELECT 1 AS it FROM notes"));
    fail_each_allocation(
        "/api/notes", bearer,
        "{\"title\":\"Mine\",\"body\":\"Long enough that a parser must grow its buffer\"}", 201);
    assert_null(stored(
        "SELECT 1 AS it FROM notes WHERE title <> 'Mine' OR body <> 'Long enough that a parser must grow its buffer'"));
    stored("DELETE FROM notes WHERE id <> (SELECT min(id) FROM notes)");
    fail_each_allocation("/api/notes", bearer, NULL, 200);
    fail_each_allocation("/account", bearer, NULL, 200);
}

/* Notices of changes and sign-ins come in between. */
static const char *only_token_mailed(void)
{
    const char *token = NULL;
    for (const char *mail; (mail = sf_test_take_mail(app));)
        if (strstr(mail, "/reset/confirm?token=")) {
            assert_null(token);
            token = token_in(mail);
        }
    assert_non_null(token);
    return token;
}

static void a_reset_is_mailed_and_confirmed_whole_or_not_at_all(void **state)
{
    start_sample();
    fail_each_allocation("/api/reset", "", "email=" ADA, 200);
    stored("DELETE FROM sf_queue_jobs");
    for (long nth = 1, more = true; more; nth++) {
        sf_error error;
        sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);
        arm(nth);
        sf_jobs_run_now(target->jobs, &error);
        more = disarm();
        sf_test_advance(app, "20s");
        const char *body = scratch_printf("token=%s&password=" NEW_PASSWORD, only_token_mailed());

        arm(nth);
        int status = send_once("/api/reset/confirm", "", body);
        more |= disarm();
        assert_true(status == 200 || status >= 500);
        if (status != 200)
            send_once("/api/reset/confirm", "", body);
        assert_int_equal(send_once("/api/reset/confirm", "", body), 400);
        sf_assert_status(log_in(stranger(), NEW_PASSWORD), 200);
    }
}

/* Sends a request of Ada's while allocation `nth` fails, or none for 0. Sets `more` as disarm does.
 */
static sf_test_outcome exchange(const char *method, const char *path, sf_header header,
                                const char *body, long nth, bool *more)
{
    const sf_header headers[] = { { "Authorization", bearer }, header };
    const sf_incoming in = { method, path, .peer = "192.0.2.1", .headers = headers,
                             .header_count = header.name ? 2 : 1 };
    sf_arena *arena = sf_arena_new();
    arm(nth);
    sf_test_outcome outcome =
        sf_test_begin_exchange(target, in, (sf_bytes){ body, strlen(body) }, false, arena);
    *more = disarm();
    const char *text = scratch_printf("%s", sf_buffer_text(&outcome.body));
    outcome.body = (sf_buffer){ .data = (char *)text, .size = strlen(text) };
    outcome.out_of_memory = sf_arena_failed(arena); /* so the copy is not what was sent */
    sf_arena_free(arena);
    return outcome;
}

static const char *body_of(const char *path, sf_header header)
{
    sf_test_outcome outcome = exchange("GET", path, header, "", 0, &(bool){ false });
    assert_in_range(outcome.status, 200, 206);
    return outcome.body.data;
}

/* Returns the size of the body, which never passes for whole with less. */
static size_t assert_whole_or_failed(const char *path, sf_header header)
{
    size_t size = strlen(body_of(path, header));
    bool more = true;
    for (long nth = 1; more; nth++) {
        sf_test_outcome outcome = exchange("GET", path, header, "", nth, &more);
        if (more && (outcome.status >= 500 || outcome.ending || outcome.out_of_memory))
            continue;
        assert_in_range(outcome.status, 200, 206);
        assert_int_equal(outcome.body.size, size);
    }
    return size;
}

static void a_file_is_stored_and_sent_whole_or_not_at_all(void **state)
{
    start_sample();
    const sf_header none = { 0 }, form = { "Content-Type", "multipart/form-data; boundary=b" };
    exchange("PUT", "/api/files/a", none, "text 0", 0, &(bool){ false });
    for (int raw = 0; raw < 2; raw++) {
        bool more = true;
        for (long nth = 1; more; nth++) {
            const char *old = body_of("/api/files/a", none);
            const char *text = scratch_printf("text %d of %ld", raw, nth);
            const char *parts = scratch_printf(
                "--b\r\nContent-Disposition: form-data; name=file; filename=a\r\n\r\n%s\r\n--b--",
                text);
            int status = raw ? exchange("PUT", "/api/files/a", none, text, nth, &more).status
                             : exchange("POST", "/files", form, parts, nth, &more).status;
            const char *kept = body_of("/api/files/a", none);
            assert_true(status == (raw ? 201 : 303) || (more && status >= 500));
            if (status < 500 || strcmp(kept, old) != 0)
                assert_string_equal(kept, text);
        }
    }
    assert_whole_or_failed("/api/files/a", none);
    assert_whole_or_failed("/api/files/a", (sf_header){ "Range", "bytes=0-1,3-4" });

    sf_test_advance(app, "2h");
    sf_test_run_jobs(app);
    assert_int_equal(count_entries(scratch_printf("%s/incoming", sf_app_data_dir(target))), 0);
    assert_int_equal(count_entries(scratch_printf("%s/files", sf_app_data_dir(target))), 1);
}

static void a_page_with_a_flash_is_whole_or_fails(void **state)
{
    start_sample();
    /* So long that each copy of it is an allocation, without a sanitizer too. */
    const char *cookie = scratch_printf("sf_notice=noteSaved:%s", scratch_repeat("x", 30000));
    assert_whole_or_failed("/notes", (sf_header){ "Cookie", cookie });
}

static void an_export_is_whole_or_cut(void **state)
{
    start_sample();
    const char *note = scratch_printf("title=a&body=%s", scratch_repeat("x", 4200));
    for (int i = 0; i < 9; i++)
        assert_int_equal(send_once("/api/notes", bearer, note), 201);
    assert_true(assert_whole_or_failed("/api/exports", (sf_header){ 0 }) > 9 * 4200);
}

/* A place that a failure left taken would show as a 429, since the sample allows ten. */
static void an_event_stream_misses_nothing_or_is_cut(void **state)
{
    start_sample();
    fail_each_allocation("/api/events", bearer, NULL, 200);
    bool more = true;
    for (long nth = 1; more; nth++) {
        sf_source *stream = exchange("GET", "/api/events", (sf_header){ 0 }, "", 0, &more).stream;
        assert_non_null(stream);
        sf_test_advance(app, "5s");
        arm(nth);
        int status = send_once("/api/notes", bearer, "title=News");
        sf_piece piece = stream->next(stream);
        more = disarm();
        assert_int_not_equal(piece.kind, SF_PIECE_LAST);
        if (!more || (status == 201 && piece.kind != SF_PIECE_FAILED))
            assert_has(scratch_printf("%.*s", (int)piece.bytes.size,
                                      piece.bytes.size ? (const char *)piece.bytes.data : ""),
                       "News");
        stream->close(stream, SF_ENDED_WHOLE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(start_up_fails_in_words),
        TEST(a_login_succeeds_only_with_the_password),
        TEST(nothing_gets_past_require_auth),
        TEST(a_reset_is_mailed_and_confirmed_whole_or_not_at_all),
        TEST(a_file_is_stored_and_sent_whole_or_not_at_all),
        TEST(a_page_with_a_flash_is_whole_or_fails),
        TEST(an_export_is_whole_or_cut),
        TEST(an_event_stream_misses_nothing_or_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
