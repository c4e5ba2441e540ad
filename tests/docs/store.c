/* The example in sf/store.h passes the suite of the built-in stores. */
#include <sf/store.h>
#include <sf/testing.h>

#include "store_example.h"

static void it_conforms(void **state)
{
    (void)state;
    sf_test_store(&list_store, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(it_conforms) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
