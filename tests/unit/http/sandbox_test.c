/* What a user may have written runs neither as a page of the site nor inside one. */
#include "support/site.h"

#include <sf/stream.h>

static const char *folder;

static bool produce(sf_request *req, sf_buffer *out, void *state)
{
    sf_buffer_add(out, "x", 1);
    return false;
}

static sf_response *send_it(sf_request *req)
{
    const char *how = sf_request_field(req, "how"), *name = sf_request_field(req, "name");
    const char *type = sf_request_header(req, "Type");
    sf_reply_header(req, "Content-Security-Policy", "script-src 'self'");
    if (strcmp(how, "retyped") == 0)
        sf_reply_header(req, "Content-Type", type);
    if (strcmp(how, "bytes") == 0)
        return sf_reply_bytes(req, 200, type, (sf_bytes){ "x", 1 });
    if (strcmp(how, "produced") == 0)
        return sf_reply_produced(req, type, produce, NULL, 0);
    if (strcmp(how, "download") == 0)
        return sf_reply_download(req, name, (sf_bytes){ "x", 1 });
    return sf_reply_file(req, folder, name);
}

static void only_the_apps_own_files_may_run(void **state)
{
    static const struct {
        const char *name, *type;
        bool as_text, sandboxed;
    } files[] = {
        { "a.html", "text/html; charset=utf-8", false, true },
        { "a.svg", "image/svg+xml", false, true },
        { "a.xml", "application/xml", false, true },
        { "a.js", "text/javascript; charset=utf-8", true, true },
        { "a.css", "text/css; charset=utf-8", true, true },
        { "a.pdf", "application/pdf", false, false },
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        scratch_write(folder, files[i].name, "x");
        const char *const *headers = SF_NAMES(scratch_printf("Type: %s", files[i].type));
        for (const char *const *how = SF_NAMES("file", "retyped", "bytes", "produced", "download");
             *how; how++) {
            for (int own = 0; own < 2; own++) {
                const sf_test_response *sent = ask(
                    "GET", scratch_printf("/%s/%s/%s", own ? "own" : "any", *how, files[i].name),
                    headers, NULL);
                bool guarded = !own || strcmp(*how, "download") == 0;
                assert_string_equal(sent->body, "x");
                sf_assert_header(sent, "Content-Type",
                                 guarded && files[i].as_text ? "text/plain; charset=utf-8"
                                                             : files[i].type);
                assert_int_equal(count_of(sent->head, "Content-Security-Policy: sandbox;"),
                                 guarded && files[i].sandboxed);
            }
        }
    }
    assert_has(ask("GET", "/any/file/a.html", SF_NAMES("If-None-Match: *"), NULL)->head, "sandbox");
    assert_null(strstr(ask("GET", "/any/file/missing", NULL, NULL)->head, "sandbox"));
}

int main(void)
{
    folder = scratch_folder();
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/any/:how/:name", send_it), .page = true),
                                   ROUTE(SF_GET("/own/:how/:name", send_it), .ownPages = true)) },
               NULL);
    const struct CMUnitTest tests[] = { cmocka_unit_test(only_the_apps_own_files_may_run) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
