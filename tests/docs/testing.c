/* Runs the example of testing.md, as it stands in that page. */
#include "testing_example.h"

static const sf_module *const modules[] = { &sf_auth_module, NULL };
const sf_app_options app_options = { .name = "example", .modules = modules };

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_reset_link_lasts_fifteen_minutes) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
