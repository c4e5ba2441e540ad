/* The sample's files, over real sockets. */
/* test: on-events on-postgresql:no-sanitizer */
#include "support/database.h"
#include "support/folder.h"
#include "support/support.h"

#include <sys/resource.h>

#define BOB "bob@example.com"

enum { MB = 1000000 };

static test_server *server;
static const char *ada;

static const sf_test_response *call(const char *method, const char *name, const char *body)
{
    return http_send(server->port,
                     &(sf_test_request){ method, scratch_printf("/api/files/%s", name),
                                         SF_NAMES(ada), .body = body });
}

static int entries_in(const char *folder)
{
    return count_entries(scratch_printf("%s/%s", server->data_dir, folder));
}

/* Sends the head of a PUT, and leaves the connection open. */
static int begin_put(const char *name, const char *framing)
{
    int socket = http_connect(server->port);
    assert_true(http_write(
        socket, scratch_printf("PUT /api/files/%s HTTP/1.1\r\nHost: 127.0.0.1\r\n%s\r\n%s\r\n\r\n",
                               name, ada, framing)));
    return socket;
}

/* The same, but waits until the app has admitted it and asks for the body. */
static int begin_admitted_put(const char *name, int size)
{
    int socket =
        begin_put(name, scratch_printf("Expect: 100-continue\r\nContent-Length: %d", size));
    sf_assert_status(http_read(socket), 100);
    return socket;
}

static void restart(void)
{
    server = server_start(server->data_dir, server->settings);
}

static int start(void **state)
{
    server = server_start_with_ada(SF_NAMES("SAMPLE_FILE_QUOTA=10000000"));
    ada = server_sign_in(server, ADA, PASSWORD);
    return 0;
}

static int stop(void **state)
{
    server_stop(server);
    return entries_in("incoming");
}

static void a_file_is_stored_replaced_sent_and_deleted(void **state)
{
    const char *large = scratch_repeat("0123456789", 600000);
    sf_assert_status(call("PUT", "a%20b.html", large), 201);
    sf_assert_json(call("PUT", "a%20b.html", large), "size", "6000000");
    assert_int_equal(entries_in("files"), 1);

    const sf_test_response *whole = call("GET", "a%20b.html", NULL);
    assert_string_equal(whole->body, large);
    sf_assert_header(whole, "Content-Type", "application/octet-stream");
    const char *path = "/api/files/a%20b.html";
    assert_string_equal(http_get(server->port, path, SF_NAMES(ada, "Range: bytes=5999997-"))->body,
                        "789");
    sf_assert_status(http_get(server->port, path, NULL), 401);
    sf_assert_status(call("PUT", "..%2Fapp.db", "x"), 422);

    sf_assert_status(call("DELETE", "a%20b.html", NULL), 200);
    sf_assert_status(call("DELETE", "a%20b.html", NULL), 404);
    sf_assert_status(call("GET", "a%20b.html", NULL), 404);
    assert_int_equal(entries_in("files"), 0);
}

static void a_stored_file_is_never_a_page_or_a_script(void **state)
{
    for (const char *const *name = SF_NAMES("a.html", "a.js", "a.svg"); *name; name++) {
        sf_assert_status(call("PUT", *name, "<script>alert(1)</script>"), 201);
        for (const char *const *range = SF_NAMES("Range: none", "Range: bytes=1-"); *range;
             range++) {
            const sf_test_response *file = http_get(
                server->port, scratch_printf("/api/files/%s", *name), SF_NAMES(ada, *range));
            sf_assert_header(file, "Content-Type", "application/octet-stream");
            sf_assert_header(file, "X-Content-Type-Options", "nosniff");
            sf_assert_header(file, "Content-Security-Policy", "default-src 'none'; sandbox");
            assert_has(file->head, "Content-Disposition: attachment;");
        }
    }
}

static void a_file_that_is_being_replaced_is_always_there(void **state)
{
    const char *const *headers = SF_NAMES(ada);
    http_call calls[24];
    sf_assert_status(call("PUT", "a", "x"), 201);
    for (int round = 0; round < 10; round++) {
        for (size_t i = 0; i < COUNT(calls); i++)
            calls[i] = (http_call){ .port = server->port,
                                    .request = { i % 4 ? "GET" : "PUT", "/api/files/a", headers,
                                                 .body = i % 4 ? NULL : "x" } };
        http_at_once(calls, COUNT(calls));
        assert_int_equal(http_count(calls, COUNT(calls), 201), 6);
        assert_int_equal(http_count(calls, COUNT(calls), 200), 18);
    }
}

static void the_page_uploads_lists_and_deletes(void **state)
{
    sf_test_request form = {
        "POST", "/files", SF_NAMES(ada), "multipart/form-data; boundary=b",
        .body =
            "--b\r\nContent-Disposition: form-data; name=file; filename=\"<i>#.txt\"\r\n\r\nhi\r\n--b--"
    };
    sf_assert_header(http_send(server->port, &form), "Location", "/files");
    const sf_test_response *page =
        http_get(server->port, "/files", SF_NAMES(ada, "Accept-Language: de"));
    sf_assert_contains(page, "<a href=\"/api/files/%3Ci%3E%23.txt\">&lt;i&gt;#.txt</a>");
    sf_assert_contains(page, "Hochladen");

    form.body = "--b\r\nContent-Disposition: form-data; name=file; filename=.a\r\n\r\nhi\r\n--b--";
    page = http_send(server->port, &form);
    sf_assert_status(page, 422);
    sf_assert_contains(page, "no dot at the start");
    sf_assert_status(http_post(server->port, "/files/%3Ci%3E%23.txt/delete", SF_NAMES(ada), "a=b"),
                     303);
    assert_int_equal(entries_in("files"), 0);
}

#define FILE_PART(field)                                                                           \
    "--b\r\nContent-Disposition: form-data; name=" field "; filename=\"%s\"\r\n\r\n%s\r\n"

static const sf_test_response *post_parts(const char *parts)
{
    return http_send(server->port, &(sf_test_request){ "POST", "/files", SF_NAMES(ada),
                                                       "multipart/form-data; boundary=b",
                                                       .body = scratch_printf("%s--b--", parts) });
}

static void a_file_has_the_name_that_its_user_sees(void **state)
{
    static const char *const names[][2] = {
        { "27%22 monitor.jpg", "27%22%20monitor.jpg" },
        { "\\\"older\\\"; client", "%22older%22;%20client" },
        { "AC\\DC", "AC%5CDC" },
        { "last\\", "last%5C" },
        { "100%0Apple", "100%250Apple" },
        { "C:\\Users\\ada\\one", "one" },
        { "a\\..\\..\\two", "two" },
        { "Re\u0301sume\u0301.pdf", "R%C3%A9sum%C3%A9.pdf" },
        { "R\u00e9sum\u00e9.pdf", "Re%CC%81sume%CC%81.pdf" },
    };
    for (size_t i = 0; i < COUNT(names); i++) {
        sf_assert_status(post_parts(scratch_printf(FILE_PART("file"), names[i][0], names[i][0])),
                         303);
        assert_string_equal(call("GET", names[i][1], NULL)->body, names[i][0]);
    }
    sf_assert_status(call("PUT", "Re%CC%81sume%CC%81.pdf", "x"), 201);
    assert_int_equal(entries_in("files"), COUNT(names) - 1);
    sf_assert_status(call("PUT", ".a%5Cb", "x"), 422);
}

/* 0.2.0 stored a name as it came. */
static void a_file_that_was_stored_with_decomposed_accents_gets_no_twin(void **state)
{
    sf_assert_status(call("PUT", "a", scratch_repeat("x", 8 * MB)), 201);
    const char *url = scratch_printf("sqlite:%s/app.db", server->data_dir);
    for (const char *const *setting = server->settings; *setting; setting++)
        if (strncmp(*setting, "SF_DATABASE_URL=", strlen("SF_DATABASE_URL=")) == 0)
            url = strchr(*setting, '=') + 1;
    test_database data = database_open(url, NULL);
    sf_db_query(database_handle(&data), "UPDATE files SET name = $1", "Re\u0301sume\u0301");
    database_close(&data);

    const char *nine = scratch_repeat("x", 9 * MB);
    sf_assert_status(post_parts(scratch_printf(FILE_PART("file"), "Re\u0301sume\u0301", nine)),
                     303);
    sf_assert_status(call("PUT", "R%C3%A9sum%C3%A9", "newest"), 201);
    assert_int_equal(entries_in("files"), 1);
    assert_string_equal(call("GET", "Re%CC%81sume%CC%81", NULL)->body, "newest");
    sf_assert_status(call("DELETE", "R%C3%A9sum%C3%A9", NULL), 200);
    assert_int_equal(entries_in("files"), 0);
}

static void a_form_may_replace_a_file_with_one_that_then_fits(void **state)
{
    const char *nine = scratch_repeat("x", 9 * MB);
    sf_assert_status(call("PUT", "a", scratch_repeat("x", 8 * MB)), 201);
    sf_assert_status(post_parts(scratch_printf(FILE_PART("file"), "a", nine)), 303);
    sf_assert_contains(
        post_parts(scratch_printf(FILE_PART("file"), "a", scratch_repeat("x", 11 * MB))),
        "larger than the 9.5 MiB left");
    sf_assert_contains(
        post_parts(scratch_printf(FILE_PART("decoy") FILE_PART("file"), "a", "", "b", nine)),
        "larger than the 976 KiB left");
    assert_int_equal(entries_in("files"), 1);
}

static void the_quota_holds_for_declared_chunked_and_parallel_uploads(void **state)
{
    int socket = begin_put("a", "Expect: 100-continue\r\nContent-Length: 10000001");
    sf_assert_json(http_read(socket), "code", "over_quota");
    close(socket);

    int sockets[3], stored = 0;
    const char *body = scratch_repeat("x", 4 * MB);
    for (int i = 0; i < 3; i++)
        sockets[i] = begin_admitted_put(scratch_printf("%d", i), 4 * MB);
    for (int i = 0; i < 3; i++)
        assert_true(http_write(sockets[i], body));
    for (int i = 0; i < 3; i++) {
        const sf_test_response *response = http_read(sockets[i]);
        stored += response->status == 201;
        sf_assert_json(response, "code", response->status == 201 ? NULL : "over_quota");
        close(sockets[i]);
    }
    assert_int_equal(stored, 2);

    socket = begin_put("a", "Transfer-Encoding: chunked");
    http_write(socket, scratch_printf("%x\r\n%s\r\n0\r\n\r\n", 4 * MB, body));
    sf_assert_contains(http_read(socket), "1.9 MiB");
    close(socket);
    assert_int_equal(entries_in("files"), 2);
}

static void a_user_has_eight_uploads_at_once(void **state)
{
    int sockets[8];
    for (size_t i = 0; i < COUNT(sockets); i++)
        sockets[i] = begin_admitted_put("a", 1);
    sf_assert_status(call("PUT", "a", "x"), 429);
    for (size_t i = 0; i < COUNT(sockets); i++)
        close(sockets[i]);
}

static void a_cut_or_killed_upload_leaves_the_old_file_and_nothing_else(void **state)
{
    sf_assert_status(call("PUT", "a", "old"), 201);
    int socket = begin_admitted_put("a", 9 * MB);
    assert_true(http_write(socket, scratch_repeat("x", MB)));
    close(socket);
    process_await(server->process, "status=400");

    socket = begin_admitted_put("a", 9 * MB);
    assert_true(http_write(socket, scratch_repeat("x", 8 * MB)));
    process_stop(server->process, SIGKILL);
    close(socket);
    restart();
    assert_int_equal(entries_in("incoming"), 0);
    assert_int_equal(entries_in("files"), 1);
    assert_string_equal(call("GET", "a", NULL)->body, "old");
}

/* A limit on the size of files makes writes fail as a full disk does, and needs no privilege. */
static void a_full_disk_is_a_translated_507(void **state)
{
    assert_int_equal(
        prlimit(server->process->pid, RLIMIT_FSIZE, &(struct rlimit){ 2 * MB, 2 * MB }, NULL), 0);
    const sf_test_response *response =
        http_send(server->port,
                  &(sf_test_request){ "PUT", "/api/files/a", SF_NAMES(ada, "Accept-Language: de"),
                                      .body = scratch_repeat("x", 3 * MB) });
    sf_assert_status(response, 507);
    sf_assert_contains(response, "keinen Platz");
    process_await(server->process, "cannot store an upload");
    assert_int_equal(entries_in("files"), 0);
    sf_assert_status(call("PUT", "a", "small"), 201);
}

static void files_are_private_and_go_with_their_account(void **state)
{
    sf_assert_status(call("PUT", "a", "Ada's"), 201);
    server_add_user(server, BOB, PASSWORD);
    ada = server_sign_in(server, BOB, PASSWORD);
    sf_assert_status(call("GET", "a", NULL), 404);
    sf_assert_status(call("PUT", "a", "Bob's"), 201);

    assert_exit(server_command(server, SF_NAMES("user", "delete", ADA), NULL), 0);
    server_stop(server);
    restart();
    for (int waited = 0; entries_in("files") != 1;)
        assert_true(keep_waiting(&waited));
    assert_string_equal(call("GET", "a", NULL)->body, "Bob's");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_file_is_stored_replaced_sent_and_deleted),
        TEST(a_stored_file_is_never_a_page_or_a_script),
        TEST(a_file_that_is_being_replaced_is_always_there),
        TEST(the_page_uploads_lists_and_deletes),
        TEST(a_file_has_the_name_that_its_user_sees),
        TEST(a_file_that_was_stored_with_decomposed_accents_gets_no_twin),
        TEST(a_form_may_replace_a_file_with_one_that_then_fits),
        TEST(the_quota_holds_for_declared_chunked_and_parallel_uploads),
        TEST(a_user_has_eight_uploads_at_once),
        TEST(a_cut_or_killed_upload_leaves_the_old_file_and_nothing_else),
        TEST(a_full_disk_is_a_translated_507),
        TEST(files_are_private_and_go_with_their_account),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
