#include <sf/testing.h>

#include <string.h>

static void fail_with(const sf_test_response *response, const char *file, int line)
{
    print_error("\n%s\n", response->head);
    /* cmocka cuts each message at 1 KiB. */
    for (size_t done = 0; done < response->size && done < 8000; done += 1000)
        print_error("%.1000s", response->body + done);
    print_error("\n%.1000s\n", response->log ? response->log : "");
    _fail(file, line);
}

static void expect_text(const sf_test_response *response, const char *what, const char *found,
                        const char *expected, const char *file, int line)
{
    if (!response->status && !response->json) { /* or else everything would pass for absent */
        print_error("Expected a response in which to look for %s, but there is none.\n", what);
        _fail(file, line);
    }
    if (found && expected ? strcmp(found, expected) == 0 : found == expected)
        return;
    print_error("Expected %s to be %s, but it is %s, in:\n", what, expected ? expected : "absent",
                found ? found : "absent");
    fail_with(response, file, line);
}

void sf_assert_status_(const sf_test_response *response, int expected, const char *file, int line)
{
    if (response->status == expected)
        return;
    print_error("Expected status %d, but got:\n", expected);
    fail_with(response, file, line);
}

void sf_assert_header_(const sf_test_response *response, const char *name, const char *expected,
                       const char *file, int line)
{
    expect_text(response, name, sf_test_header(response, name), expected, file, line);
}

void sf_assert_json_(const sf_test_response *response, const char *path, const char *expected,
                     const char *file, int line)
{
    expect_text(response, path, sf_test_json(response, path), expected, file, line);
}

void sf_assert_contains_(const sf_test_response *response, const char *text, const char *file,
                         int line)
{
    if (strstr(response->body, text))
        return;
    print_error("Expected the body to contain \"%s\", in:\n", text);
    fail_with(response, file, line);
}
