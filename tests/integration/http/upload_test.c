/* Uploads to disk. Every test runs with files as this system makes them, and with named ones. */
#include "app/app.h"
#include "support/folder.h"
#include "support/site.h"

#include <sys/stat.h>
#include <sys/wait.h>

#define FORM "multipart/form-data; boundary=b"
#define PART(names, content)                                                                       \
    "--b\r\nContent-Disposition: form-data; " names "\r\n\r\n" content "\r\n"
#define CHUNKED "Transfer-Encoding: chunked"

static const char *folder;
static sf_spool *spool;
static int64_t room, taken_meanwhile;

static int64_t room_left(sf_request *req)
{
    int64_t left = room;
    room -= taken_meanwhile;
    return left;
}

static sf_response *keep_raw(sf_request *req)
{
    const sf_upload *file = sf_request_upload(req, NULL);
    sf_response *refusal = sf_upload_keep(req, file, folder, sf_request_field(req, "name"));
    return refusal ? refusal : sf_reply(req, 201, SF_JSON("size", file->size, "type", file->type));
}

static sf_response *keep_form(sf_request *req)
{
    const sf_upload *file = sf_request_upload(req, "file.0");
    char start[3] = "";
    assert_true(file->descriptor < 0 || pread(file->descriptor, start, 2, 0) >= 0);
    sf_response *refusal = sf_upload_keep(req, file, folder, file->filename);
    return refusal ? refusal
                   : sf_reply(req, 201,
                              SF_JSON("title", sf_request_field(req, "title"), "start", start));
}

static sf_response *keep_twice(sf_request *req)
{
    assert_null(sf_upload_keep(req, sf_request_upload(req, NULL), folder, "one"));
    return sf_upload_keep(req, sf_request_upload(req, NULL), folder, "two");
}

static sf_response *peek(sf_request *req, const char *name)
{
    return sf_request_field(req, name) ? sf_reply_empty(req, 403) : NULL;
}

static const sf_field form_fields[] = {
    { .name = "title" },
    { .name = "file", .type = SF_UPLOAD, .required = true, .many = true },
    { 0 }
};

static const sf_route *const routes[] = {
    ROUTE(SF_PUT("/raw/:name", keep_raw), .upload = { .max = INT64_C(1) << 62, .room = room_left },
          .fields = SF_FIELDS({ .name = "n", .in = SF_QUERY, .type = SF_INTEGER })),
    ROUTE(SF_PUT("/private", say_ok), .requireAuth = true, .upload.max = 10),
    ROUTE(SF_PUT("/twice", keep_twice), .upload.max = 10),
    ROUTE(SF_POST("/form", keep_form), .fields = form_fields, .maxBody = 4000,
          .upload.max = 100000),
    ROUTE(SF_POST("/peek", say_ok), .fields = form_fields, .upload.max = 9,
          .authorize = { peek, "title" }),
    ROUTE(SF_POST("/memory", keep_form), .fields = form_fields),
    NULL,
};

static const char *kept(const char *name)
{
    return scratch_read(scratch_printf("%s/%s", folder, name));
}

static const sf_test_response *post_form(const char *path, const char *parts)
{
    return ask("POST", path, SF_NAMES("Content-Type: " FORM), scratch_printf("%s--b--", parts));
}

static void a_raw_body_is_kept_and_replaced(void **state)
{
    sf_assert_json(ask("PUT", "/raw/a", SF_NAMES("Content-Type: a/b"), "first"), "type", "a/b");
    const char *large = scratch_repeat("0123456789", 200000);
    sf_assert_json(ask("PUT", "/raw/a", SF_NAMES(CHUNKED), large), "size", "2000000");
    assert_string_equal(kept("a"), large);
    sf_assert_json(ask("PUT", "/raw/a", NULL, NULL), "size", "0");
    assert_string_equal(kept("a"), "");
    assert_int_equal(count_entries(folder), 1);
}

static void a_form_gives_text_and_files_on_disk_or_in_memory(void **state)
{
    const char *large = scratch_repeat("ab\r\n--", 10000);
    for (const char *const *path = SF_NAMES("/form", "/memory"); *path; path++) {
        const sf_test_response *response =
            post_form(*path, scratch_printf(PART("name=file; filename=\"../%s\"", "%s")
                                                PART("name=file; filename=spare", "x")
                                                    PART("name=title", "Hi"),
                                            *path, large));
        sf_assert_json(response, "title", "Hi");
        sf_assert_json(response, "start", strcmp(*path, "/form") == 0 ? "ab" : "");
        assert_string_equal(kept(*path), large);
    }
    assert_int_equal(count_entries(folder), 2);
}

static void a_form_has_bounds(void **state)
{
    sf_assert_contains(post_form("/form", scratch_printf(PART("name=file; filename=a", "%s"),
                                                         scratch_repeat("x", 100001))),
                       "limit of 97.6 KiB");
    sf_assert_contains(
        post_form("/form", scratch_printf(PART("name=title", "%s"), scratch_repeat("x", 4000))),
        "limit of 3.9 KiB");
    sf_assert_json(post_form("/form", scratch_repeat(PART("name=file; filename=a", "x"), 33)),
                   "code", "too_many_files");
    sf_assert_json(
        ask("POST", "/form", SF_NAMES("Content-Type: " FORM), PART("name=file; filename=a", "x")),
        "code", "invalid_multipart");
    sf_assert_status(post_form("/form", PART("name=file; filename=\"\"", "")), 422);
    sf_assert_status(ask("POST", "/form", NULL, "title=Hi"), 422);
    assert_int_equal(count_entries(folder), 0);
}

/* Each body is shorter than declared, so reading it would give a 400. */
static void refusals_come_before_the_body(void **state)
{
    const char *const *eleven = SF_NAMES("Content-Length: 11");
    sf_assert_json(ask("PUT", "/raw/a", eleven, "x"), "code", "incomplete_body");
    sf_assert_status(ask("PUT", "/private", eleven, "x"), 401);
    sf_assert_status(ask("PUT", "/twice", eleven, "x"), 413);
    sf_assert_status(ask("PUT", "/raw/a?n=x", eleven, "x"), 422);
    sf_assert_status(ask("PUT", "/raw/a", SF_NAMES(*eleven, "Content-Encoding: gzip"), "x"), 415);
    sf_assert_json(ask("PUT", "/raw/a", SF_NAMES(*eleven, "Content-Range: bytes 1-11/12"), "x"),
                   "code", "partial_upload");
    sf_assert_status(ask("PUT", "/raw/a", SF_NAMES("Content-Length: 4000000000000000000"), "x"),
                     507);
    assert_has(post_form("/peek", PART("name=title", "Hi"))->log, "read after all checks");
    room = 10;
    sf_assert_json(ask("PUT", "/raw/a", eleven, "x"), "code", "over_quota");
    sf_assert_json(ask("PUT", "/raw/a", SF_NAMES(CHUNKED), "01234567890"), "code", "over_quota");
    assert_int_equal(count_entries(folder), 0);
    sf_assert_status(ask("PUT", "/raw/a", SF_NAMES(CHUNKED), "0123456789"), 201);
}

static void room_that_another_upload_took_meanwhile_is_not_given_twice(void **state)
{
    room = 10;
    taken_meanwhile = 6;
    sf_assert_json(ask("PUT", "/raw/a", NULL, "12345"), "code", "over_quota");
    assert_int_equal(count_entries(folder), 0);
    room = 10;
    sf_assert_status(ask("PUT", "/raw/a", NULL, "1234"), 201);
}

static void names_from_clients_stay_in_the_folder(void **state)
{
    for (const char *const *name = SF_NAMES("..%2Fa", "a%2Fb", "a%5C..%5C..%5Cb", "%5Cb", "C:%5Cb",
                                            ".hidden", "a%0Ab", scratch_repeat("x", 256));
         *name; name++)
        sf_assert_json(ask("PUT", scratch_printf("/raw/%s", *name), NULL, "x"), "code",
                       "invalid_name");
    sf_assert_status(ask("PUT", scratch_printf("/raw/%s", scratch_repeat("x", 255)), NULL, "x"),
                     201);
    sf_assert_status(post_form("/form", PART("name=file; filename=\"AC\\DC\"", "rock")), 201);
    assert_string_equal(scratch_read(scratch_printf("%s/AC\\DC", folder)), "rock");

    const char *outside = scratch_write(scratch_folder(), "outside", "safe");
    assert_int_equal(symlink(outside, scratch_printf("%s/link", folder)), 0);
    sf_assert_status(ask("PUT", "/raw/link", NULL, "x"), 201);
    assert_string_equal(scratch_read(outside), "safe");
    assert_int_equal(mkdir(scratch_printf("%s/inner", folder), 0700), 0);
    sf_assert_status(ask("PUT", "/raw/inner", NULL, "x"), 409);
    assert_has(ask("PUT", "/twice", NULL, "x")->log, "kept only once");
}

static void a_transport_can_feed_the_body(void **state)
{
    const char *body = PART("name=file; filename=fed", "content") "--b--";
    sf_responder responder = sf_dispatcher_responder(&sf_test_task(site)->app->dispatcher);
    sf_exchange exchange = {
        .arena = sf_arena_new(),
        .in = { "POST", "/form", .headers = &(sf_header){ "Content-Type", FORM }, .header_count = 1,
                .body_size = SF_BODY_CHUNKED },
    };
    assert_true(responder.admit(responder.context, &exchange));
    for (; *body; body++)
        assert_true(responder.feed(&exchange, body, 1));
    assert_false(responder.feed(&exchange, NULL, 0));
    responder.run(&exchange);
    responder.finish(&exchange, SF_ENDED_WHOLE);
    sf_arena_free(exchange.arena);
    assert_string_equal(kept("fed"), "content");
}

static void a_sweep_removes_the_files_of_dead_processes_alone(void **state)
{
    sf_arena *arena = sf_arena_new();
    sf_temp_file *temp;
    assert_int_equal(sf_temp_file_open(spool, arena, &temp), 0);
    pid_t child = fork();
    if (child == 0)
        raise(sf_temp_file_open(spool, arena, &temp) ? SIGABRT : SIGKILL);
    waitpid(child, NULL, 0);
    assert_int_equal(count_entries(spool->folder), spool->unnamed ? 0 : 2);
    sf_spool_sweep(spool);
    assert_int_equal(count_entries(spool->folder), spool->unnamed ? 0 : 1);
    sf_arena_free(arena);
}

static void declarations_that_cannot_work_stop_start_up(void **state)
{
    assert_site_refused((sf_module){ ROUTES(ROUTE(SF_PUT("/", say_ok), .upload.room = room_left)) },
                        NULL, "needs a .max");
    assert_site_refused((sf_module){ ROUTES(ROUTE(SF_PUT("/", say_ok), .upload.max = 1,
                                                  .fields = SF_FIELDS({ .name = "a" }))) },
                        NULL, "one raw file");
    assert_site_refused(
        (sf_module){ .routes = routes },
        SF_NAMES(scratch_printf("SF_UPLOAD_DIR=%s", scratch_write(scratch_folder(), "file", ""))),
        "SF_UPLOAD_DIR");
}

static int set_up(void **state)
{
    folder = scratch_printf("%s/not/made", scratch_folder());
    room = INT64_MAX;
    taken_meanwhile = 0;
    return 0;
}

static int nothing_is_left(void **state)
{
    return count_entries(spool->folder);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, nothing_is_left)

int main(void)
{
    site_start((sf_module){ .routes = routes }, NULL);
    spool = &sf_test_task(site)->app->site.spool;
    const struct CMUnitTest tests[] = {
        TEST(a_raw_body_is_kept_and_replaced),
        TEST(a_form_gives_text_and_files_on_disk_or_in_memory),
        TEST(a_form_has_bounds),
        TEST(refusals_come_before_the_body),
        TEST(room_that_another_upload_took_meanwhile_is_not_given_twice),
        TEST(names_from_clients_stay_in_the_folder),
        TEST(a_transport_can_feed_the_body),
        TEST(a_sweep_removes_the_files_of_dead_processes_alone),
        TEST(declarations_that_cannot_work_stop_start_up),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    spool->unnamed = false;
    return failed + cmocka_run_group_tests(tests, NULL, NULL);
}
