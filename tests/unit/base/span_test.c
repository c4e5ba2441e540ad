#include "base/span.h"
#include "support/process.h"

#include <stdlib.h>

/* Each text ends where its memory does, so that a sanitizer sees a read past it. */
static void the_first_byte_outside_a_set_is_found_at_every_place(void **state)
{
    const sf_byte_set set = { ' ', 0xf0, { '"', 0x90 } };
    const char inside[] = " !#\x7f\x80\x8f\x91\xf0";
    const char outside[] = "\x1f\"\x90\xf1\xff"; /* and its NUL */
    assert_int_equal(sf_span_count_in((sf_span){ 0 }, set), 0);
    for (size_t size = 1; size <= 50; size++) {
        char *text = malloc(size);
        for (size_t i = 0; i < size; i++)
            text[i] = inside[i % strlen(inside)];
        assert_int_equal(sf_span_count_in((sf_span){ text, size }, set), size);
        for (size_t at = size; at-- > 0;) {
            for (size_t i = 0; i < sizeof outside; i++) {
                text[at] = outside[i];
                assert_int_equal(sf_span_count_in((sf_span){ text, size }, set), at);
            }
            if (at % 3) /* some stay, so that the first of several is asked for too */
                text[at] = 'a';
        }
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_byte_outside_a_set_is_found_at_every_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
