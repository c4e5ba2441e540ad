/* Range and the conditional headers, for files on disk and embedded ones. */
#include "support/site.h"

#include <fcntl.h>
#include <sys/stat.h>

#define THEN "Sun, 06 Nov 1994 08:49:37 GMT"
#define EARLIER "Sun, 06 Nov 1994 08:49:36 GMT"
#define GET(path, ...) ask("GET", path, SF_NAMES(__VA_ARGS__), NULL)

static const char *folder, *etag;

static sf_response *file(sf_request *req)
{
    return sf_reply_file(req, folder, sf_request_field(req, "name"));
}

static sf_response *attachment(sf_request *req)
{
    return sf_reply_attachment(req, folder, sf_request_field(req, "name"), "Übung \"1\".html");
}

static void one_range_is_cut_to_the_file(void **state)
{
    const char *const cases[][3] = {
        { "bytes=2-4", "234", "bytes 2-4/10" },
        { "BYTES = 7-", "789", "bytes 7-9/10" },
        { "bytes=-2", "89", "bytes 8-9/10" },
        { "bytes=-20", "0123456789", "bytes 0-9/10" },
        { "bytes=9-99999999999999999999", "9", "bytes 9-9/10" },
        { "bytes=50-, ,0-0", "0", "bytes 0-0/10" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (const char *const *path = SF_NAMES("/a.txt", "/static/a.txt"); *path; path++) {
            const sf_test_response *part = GET(*path, scratch_printf("Range: %s", cases[i][0]));
            sf_assert_status(part, 206);
            assert_string_equal(part->body, cases[i][1]);
            sf_assert_header(part, "Content-Range", cases[i][2]);
        }
    }
}

static void a_range_that_is_invalid_or_wasteful_gets_the_whole(void **state)
{
    for (const char *const *range = SF_NAMES(
             "bytes=5-2", "bytes=", "bytes=-", "bytes=3", "bytes=a-", "bytes=+1-2", "lines=1-2",
             "bytes=0-,0-", scratch_printf("bytes=%s", scratch_repeat("50-,", 17)));
         *range; range++) {
        const sf_test_response *whole = GET("/a.txt", scratch_printf("Range: %s", *range));
        sf_assert_status(whole, 200);
        assert_string_equal(whole->body, "0123456789");
    }
    sf_assert_status(GET("/empty", "Range: bytes=-1"), 200);
}

static void a_range_past_the_end_is_416(void **state)
{
    for (const char *const *range = SF_NAMES("10-", "-0", "99999999999999999999-"); *range;
         range++) {
        const sf_test_response *none = GET("/a.txt", scratch_printf("Range: bytes=%s", *range));
        sf_assert_status(none, 416);
        sf_assert_header(none, "Content-Range", "bytes */10");
    }
    sf_assert_header(GET("/empty", "Range: bytes=0-"), "Content-Range", "bytes */0");
}

static void several_ranges_come_as_parts(void **state)
{
    for (const char *const *path = SF_NAMES("/a.txt", "/static/a.txt"); *path; path++) {
        const sf_test_response *parts = GET(*path, "Range: bytes=-2,1-3");
        sf_assert_status(parts, 206);
        const char *boundary = strchr(sf_test_header(parts, "Content-Type"), '=') + 1;
        const char *head = scratch_printf(
            "\r\n--%s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Range: bytes",
            boundary);
        assert_string_equal(parts->body,
                            scratch_printf("%s 8-9/10\r\n\r\n89%s 1-3/10\r\n\r\n123\r\n--%s--\r\n",
                                           head, head, boundary));
    }
}

static void conditions_are_weighed_in_order(void **state)
{
    const char *match = scratch_printf("If-Match: \"a,b\", %s", etag);
    const struct {
        int status;
        const char *first, *second;
    } cases[] = {
        { 200, match, "If-Unmodified-Since: " EARLIER },
        { 200, "If-Match: *", NULL },
        { 412, scratch_printf("If-Match: W/%s", etag), NULL },
        { 412, "If-Match: \"x\"", "If-None-Match: *" },
        { 412, "If-Unmodified-Since: " EARLIER, NULL },
        { 200, "If-Unmodified-Since: " THEN, NULL },
        { 200, "If-Unmodified-Since: yesterday", NULL },
        { 304, "If-Modified-Since: " THEN, "Range: bytes=0-1" },
        { 304, "If-Modified-Since: Sunday, 06-Nov-94 08:49:37 GMT", NULL },
        { 304, "If-Modified-Since: Sun Nov  6 08:49:37 1994", NULL },
        { 200, "If-Modified-Since: " EARLIER, NULL },
        { 200, "If-Modified-Since: " THEN, "If-None-Match: \"x\"" },
        { 206, "Range: bytes=0-1", scratch_printf("If-Range: %s", etag) },
        { 206, "Range: bytes=0-1", "If-Range: " THEN },
        { 200, "Range: bytes=0-1", scratch_printf("If-Range: W/%s", etag) },
        { 200, "Range: bytes=50-", "If-Range: " EARLIER },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        sf_assert_status(GET("/a.txt", cases[i].first, cases[i].second), cases[i].status);
}

static void a_file_may_be_larger_than_32_bits_can_count(void **state)
{
    int big = open(scratch_write(folder, "big", ""), O_WRONLY);
    assert_int_equal(pwrite(big, "end", 3, INT64_C(5) << 30), 3);
    close(big);
    const sf_test_response *head = ask("HEAD", "/big", SF_NAMES("Range: bytes=0-1"), NULL);
    sf_assert_status(head, 200);
    sf_assert_header(head, "Content-Length", "5368709123");
    sf_assert_header(head, "Accept-Ranges", "bytes");
    assert_string_equal(GET("/big", "Range: bytes=5368709120-")->body, "end");
}

static void an_attachment_cannot_run(void **state)
{
    const sf_test_response *saved = GET("/save/a.txt", "Range: bytes=0-1");
    assert_string_equal(saved->body, "01");
    sf_assert_header(saved, "Last-Modified", THEN);
    sf_assert_header(saved, "Content-Type", "application/octet-stream");
    sf_assert_header(saved, "Content-Security-Policy", "default-src 'none'; sandbox");
    assert_has(sf_test_header(saved, "Content-Disposition"),
               "attachment; filename=\"%C3%9Cbung%20%221%22.html\"");
    sf_assert_header(sf_test_get(visitor, "/save/none"), "Content-Disposition", NULL);
}

int main(void)
{
    folder = scratch_folder();
    scratch_write(folder, "empty", "");
    utimensat(AT_FDCWD, scratch_write(folder, "a.txt", "0123456789"),
              (struct timespec[]){ { .tv_sec = 784111777 }, { .tv_sec = 784111777 } }, 0);
    site_start(
        (sf_module){
            ROUTES(ROUTE(SF_GET("/:name", file)), ROUTE(SF_GET("/save/:name", attachment))),
            .files = (const sf_file[]){ { "static/a.txt", "0123456789", 10, "\"e\"" }, { 0 } } },
        NULL);
    etag = sf_test_header(sf_test_get(visitor, "/a.txt"), "ETag");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_range_is_cut_to_the_file),
        cmocka_unit_test(a_range_that_is_invalid_or_wasteful_gets_the_whole),
        cmocka_unit_test(a_range_past_the_end_is_416),
        cmocka_unit_test(several_ranges_come_as_parts),
        cmocka_unit_test(conditions_are_weighed_in_order),
        cmocka_unit_test(a_file_may_be_larger_than_32_bits_can_count),
        cmocka_unit_test(an_attachment_cannot_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
