/* The rule as a pure function: the addresses here are text, and nothing opens a socket. */
#include "fetch/addresses.h"
#include "support/support.h"

static sf_address_rule rule_allowing(const char *allowed)
{
    sf_error error;
    sf_address_rule rule = { .allowed = sf_ranges_parse(scratch_arena(), "list", allowed, &error) };
    assert_non_null(rule.allowed);
    assert_int_equal(sf_address_rule_prepare(&rule, scratch_arena(), &error), SF_OK);
    return rule;
}

static void expect(const sf_address_rule *rule, const char *address, bool permitted)
{
    if (sf_address_rule_permits(rule, address) != permitted)
        fail_msg("%s is %s", address, permitted ? "refused" : "permitted");
}

#define V4(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

static void expect_in_every_form(const sf_address_rule *rule, uint32_t address, bool permitted)
{
    unsigned high = address >> 16, low = address & 0xffff;
    const char *dotted = scratch_printf("%u.%u.%u.%u", high >> 8, high & 255, low >> 8, low & 255);
    expect(rule, dotted, permitted);
    expect(rule, scratch_printf("::ffff:%s", dotted), permitted);
    expect(rule, scratch_printf("64:ff9b::%x:%x", high, low), permitted);
    expect(rule, scratch_printf("2002:%x:%x::1", high, low), permitted);

    /* The compatible, translated, local NAT64 and Teredo forms are never public. */
    expect(rule, scratch_printf("::%s", dotted), false);
    expect(rule, scratch_printf("::ffff:0:%s", dotted), false);
    expect(rule, scratch_printf("64:ff9b:1::%s", dotted), false);
    expect(rule, scratch_printf("2001::%s", dotted), false);
}

static void each_ipv4_range_is_refused_to_its_edges(void **state)
{
    static const uint32_t ranges[][2] = {
        { V4(0, 0, 0, 0), V4(0, 255, 255, 255) },
        { V4(10, 0, 0, 0), V4(10, 255, 255, 255) },
        { V4(100, 64, 0, 0), V4(100, 127, 255, 255) },
        { V4(127, 0, 0, 0), V4(127, 255, 255, 255) },
        { V4(169, 254, 0, 0), V4(169, 254, 255, 255) },
        { V4(172, 16, 0, 0), V4(172, 31, 255, 255) },
        { V4(192, 0, 0, 0), V4(192, 0, 0, 255) },
        { V4(192, 0, 2, 0), V4(192, 0, 2, 255) },
        { V4(192, 31, 196, 0), V4(192, 31, 196, 255) },
        { V4(192, 52, 193, 0), V4(192, 52, 193, 255) },
        { V4(192, 88, 99, 0), V4(192, 88, 99, 255) },
        { V4(192, 168, 0, 0), V4(192, 168, 255, 255) },
        { V4(192, 175, 48, 0), V4(192, 175, 48, 255) },
        { V4(198, 18, 0, 0), V4(198, 19, 255, 255) },
        { V4(198, 51, 100, 0), V4(198, 51, 100, 255) },
        { V4(203, 0, 113, 0), V4(203, 0, 113, 255) },
        { V4(224, 0, 0, 0), V4(255, 255, 255, 255) },
    };
    sf_address_rule rule = rule_allowing(NULL);
    for (size_t i = 0; i < COUNT(ranges); i++) {
        expect_in_every_form(&rule, ranges[i][0], false);
        expect_in_every_form(&rule, ranges[i][1], false);
        if (ranges[i][0] > 0)
            expect_in_every_form(&rule, ranges[i][0] - 1, true);
        if (ranges[i][1] < UINT32_MAX)
            expect_in_every_form(&rule, ranges[i][1] + 1, true);
    }
}

static void only_global_ipv6_is_public(void **state)
{
    sf_address_rule rule = rule_allowing(NULL);
    const char *const *refused =
        SF_NAMES("::", "::1", "100::1", "1fff:ffff::", "2001::", "2001:2::1",
                 "2001:1ff:ffff::", "2001:db8::", "2001:db8:ffff::", "2620:4f:8000::1",
                 "3fff::", "3fff:fff::", "4000::", "5f00::1", "fc00::", "fdff::1", "fe80::1",
                 "fec0::1", "ff02::1", "", "localhost", "1.2.3");
    for (; *refused; refused++)
        expect(&rule, *refused, false);
    const char *const *permitted =
        SF_NAMES("2000::", "2001:200::", "2001:db7:ffff::", "2001:db9::", "2003::", "3fff:1000::");
    for (; *permitted; permitted++)
        expect(&rule, *permitted, true);
}

static void the_list_adds_just_what_it_names(void **state)
{
    sf_address_rule rule = rule_allowing(" 127.0.0.1 , 10.1.0.0/16,FD00::/8,");
    expect(&rule, "127.0.0.1", true);
    expect(&rule, "::ffff:127.0.0.1", true);
    expect(&rule, "10.1.255.255", true);
    expect(&rule, "fd12::1", true);
    expect(&rule, "2003::", true);
    expect(&rule, "127.0.0.2", false);
    expect(&rule, "::1", false);
    expect(&rule, "10.2.0.0", false);
    expect(&rule, "64:ff9b::127.0.0.1", false); /* that is the gateway's loopback */

    rule.listed_only = true;
    expect(&rule, "127.0.0.1", true);
    expect(&rule, "2003::", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ipv4_range_is_refused_to_its_edges),
        cmocka_unit_test(only_global_ipv6_is_public),
        cmocka_unit_test(the_list_adds_just_what_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
