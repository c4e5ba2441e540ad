/* This program never calls sf_reply_template, so it is an app without pages. */
#include "support/site.h"

#include <sf/auth.h>

#define BROWSER "Accept: text/html,application/xhtml+xml"

static const char *program;

static int64_t form_tables(void)
{
    return (int64_t)sf_rows_count(sf_db_query(
        sf_test_task(site)->db,
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'sf_form%'"));
}

static void it_has_none_of_their_code_or_tables(void **state)
{
    const char *symbols = process_output(
        process_run(SF_NAMES(require_program("nm"), "--defined-only", program), NULL, NULL));
    assert_has(symbols, " sf_phases_run\n");
    assert_has(symbols, " sf_auth_module\n");
    for (const char *const *name = SF_NAMES(" sf_forms_", " sf_post_", " sf_once_", " sf_draft_",
                                            " sf_flash_", " sf_form_add_tokens", " sf_mark_");
         *name; name++)
        if (strstr(symbols, *name))
            fail_msg("the program has%s", *name);

    site_start((sf_module){ .needs = (const sf_module *const[]){ &sf_auth_module, NULL } }, NULL);
    assert_int_equal(form_tables(), 0);
    sf_assert_contains(ask("GET", "/api/me", SF_NAMES(BROWSER), NULL), "<h1>You need to sign in");
}

static void it_opens_a_database_that_has_those_tables(void **state)
{
    const char *folder = scratch_folder();
    assert_exit(process_run(SF_NAMES(require_program("cp"),
                                     (SOURCE_DIR "/tests/data/releases/0.2.0/app.db"), folder),
                            NULL, NULL),
                0);
    site_start((sf_module){ 0 }, SF_NAMES("SF_SECRET=the secret of release 0.2.0",
                                          scratch_printf("SF_DATA_DIR=%s", folder)));
    assert_int_equal(form_tables(), 2);
}

static sf_response *form_in_bytes(sf_request *req)
{
    return sf_reply_bytes(req, 200, "text/html", (sf_bytes){ "<FORM method=post>", 18 });
}

static void it_sends_no_form_without_a_token(void **state)
{
    assert_site_refused(
        (sf_module){ ROUTES(ROUTE(SF_POST("/", say_ok), .page = true, .once = true)) }, NULL,
        "&sf_forms_module");

    static const char html[] = "<form method=post action=/leave>";
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", form_in_bytes), .ownPages = true)),
                            .files = (const sf_file[]){ { "templates/footer.html", html,
                                                          sizeof html - 1, NULL },
                                                        { 0 } } },
               NULL);
    for (const char *const *path = SF_NAMES("/", "/missing"); *path; path++) {
        const sf_test_response *response = ask("GET", *path, SF_NAMES(BROWSER), NULL);
        sf_assert_status(response, 500);
        assert_null(strstr(response->body, "method=post"));
        assert_has(response->log, "add &sf_forms_module");
    }
}

int main(int argc, char **argv)
{
    program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_none_of_their_code_or_tables),
        cmocka_unit_test(it_opens_a_database_that_has_those_tables),
        cmocka_unit_test(it_sends_no_form_without_a_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
