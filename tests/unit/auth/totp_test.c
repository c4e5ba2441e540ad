#include "auth/totp/totp.h"
#include "support/support.h"

/* Appendix B of RFC 6238, cut to six digits. Its key is "12345678901234567890". */
static void codes_match_the_rfcs_vectors(void **state)
{
    const struct {
        int64_t seconds;
        const char *code;
    } vectors[] = {
        { 59, "287082" },         { 1111111109, "081804" }, { 1111111111, "050471" },
        { 1234567890, "005924" }, { 2000000000, "279037" }, { 20000000000, "353130" },
    };
    for (size_t i = 0; i < COUNT(vectors); i++)
        assert_int_equal(sf_auth_totp_match("GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ", vectors[i].code,
                                            vectors[i].seconds * 1000),
                         vectors[i].seconds / 30);
    assert_int_equal(sf_auth_totp_match("not a secret", "287082", 59000), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_match_the_rfcs_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
