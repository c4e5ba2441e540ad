#include "base/settings.h"
#include "net/client.h"
#include "support/process.h"

static const char *warning;

static void keep_line(void *data, sf_log_level level, const char *line)
{
    warning = scratch_printf("%s", line);
}

static sf_client_rules *load(const char *const *entries, sf_error *error)
{
    static const sf_logger logger = { .sink.write = keep_line };
    sf_arena *arena = scratch_arena();
    return sf_client_rules_load(arena, sf_settings_load(arena, entries), &logger, error);
}

static const char *key(const char *setting, const char *peer, const char *chain)
{
    sf_client client;
    sf_client_identify(load(SF_NAMES(setting), NULL), peer, chain, &client);
    return scratch_printf("%s%s", client.key, client.allowlisted ? " allowed" : "");
}

static void by_default_the_peer_is_the_client(void **state)
{
    assert_string_equal(key("X=", "192.0.2.1", "203.0.113.7"), "192.0.2.1");
    assert_string_equal(key("X=", "::ffff:100.10.0.255", NULL), "100.10.0.255");
    assert_string_equal(key("X=", "", "203.0.113.7"), "global");
    assert_string_equal(key("X=", NULL, NULL), "global");
}

static void every_spelling_of_an_address_is_one_key(void **state)
{
    const char *depth = "RATE_LIMIT_TRUST_PROXY_DEPTH=1";
    for (const char *const *v4 = SF_NAMES("203.0.113.7", " 203.0.113.7:50001\t",
                                          "::ffff:203.0.113.7", "[::FFFF:cb00:7107]:443");
         *v4; v4++)
        assert_string_equal(key(depth, "10.0.0.1", *v4), "203.0.113.7");
    for (const char *const *v6 = SF_NAMES("2001:db8::7", "[2001:DB8::8]:50001",
                                          "[2001:db8::1%eth0]", "2001:0db8:0:0:ffff:1:2:3%1");
         *v6; v6++)
        assert_string_equal(key(depth, "10.0.0.1", *v6), "2001:db8::/64");
    assert_string_equal(key(depth, "10.0.0.1", "2001:db8:0:1::7"), "2001:db8:0:1::/64");
}

static void depth_counts_from_the_end_and_never_takes_another_entry(void **state)
{
    const char *depth = "RATE_LIMIT_TRUST_PROXY_DEPTH=2";
    assert_string_equal(key(depth, "10.0.0.1", "192.0.2.9, 203.0.113.7,10.0.0.2"), "203.0.113.7");
    assert_string_equal(key(depth, "10.0.0.1", NULL), "global");
    assert_string_equal(key(depth, "10.0.0.1", "203.0.113.7"), "global");
    for (const char *const *bad = SF_NAMES("", "unknown", "203.0.113", "203.0.113.07",
                                           "203.0.113.7:x", "203.0.113.7:65536", "[::1", "[::1]x",
                                           "example.com", scratch_repeat("1:", 500));
         *bad; bad++)
        assert_string_equal(key(depth, "10.0.0.1", scratch_printf("192.0.2.9,%s,10.0.0.2", *bad)),
                            "global");
    assert_string_equal(key("RATE_LIMIT_TRUST_PROXY_DEPTH=9223372036854775807", "10.0.0.1", "::1"),
                        "global");
}

static void listed_proxies_are_skipped_from_the_right(void **state)
{
    const char *list = "RATE_LIMIT_TRUST_PROXY=10.0.0.0/9, 2001:DB8::1 ,";
    assert_string_equal(key(list, "10.0.0.1", "192.0.2.9, 203.0.113.7, 2001:db8::1, 10.127.0.1"),
                        "203.0.113.7");
    assert_string_equal(key(list, "::ffff:10.0.0.1", "192.0.2.9, 10.128.0.1"), "10.128.0.1");
    assert_string_equal(key(list, "10.0.0.1", "192.0.2.9, 2001:db8::2"), "2001:db8::/64");
    assert_string_equal(key(list, "192.0.2.1", "203.0.113.7"), "192.0.2.1");
    assert_string_equal(key(list, "10.0.0.1", "10.4.0.21, 10.0.0.2"), "10.4.0.21");
    assert_string_equal(key(list, "10.0.0.1", NULL), "10.0.0.1");
    assert_string_equal(key(list, "10.0.0.1", "203.0.113.7, unknown, 10.0.0.2"), "global");
}

static void an_address_that_carries_an_ipv4_one_counts_as_that(void **state)
{
    for (const char *const *peer =
             SF_NAMES("64:ff9b::192.0.2.10", "64:ff9b:1::c000:20a", "::ffff:0:192.0.2.10",
                      "::192.0.2.10", "2002:c000:20a:7::1", "2001:0:4136:e378:8000:63bf:3fff:fdf5");
         *peer; peer++) {
        assert_string_equal(key("X=", *peer, NULL), "192.0.2.10");
        assert_string_equal(key("RATE_LIMIT_TRUST_PROXY=192.0.2.10", *peer, "203.0.113.7"),
                            "192.0.2.10");
        assert_string_equal(key("RATE_LIMIT_ALLOWLIST=192.0.2.10", *peer, NULL),
                            "192.0.2.10 allowed");
    }
    assert_string_equal(key("X=", "::1", NULL), "::/64");
}

static void the_size_of_an_ipv6_client_can_be_set(void **state)
{
    const char *peer = "2001:db8:0:12ff::7";
    assert_string_equal(key("RATE_LIMIT_IPV6_PREFIX=56", peer, NULL), "2001:db8:0:1200::/56");
    assert_string_equal(key("RATE_LIMIT_IPV6_PREFIX=/128", peer, NULL), "2001:db8:0:12ff::7/128");
    assert_string_equal(key("RATE_LIMIT_IPV6_PREFIX=32", "64:ff9b::192.0.2.1", NULL), "192.0.2.1");
    sf_error error;
    assert_null(load(SF_NAMES("RATE_LIMIT_IPV6_PREFIX=0"), &error));
    assert_has(error.message, "from 32 to 128");
}

static const char *key_in_forwarded(const char *chain)
{
    sf_client client;
    sf_client_identify(load(SF_NAMES("RATE_LIMIT_TRUST_PROXY=10.0.0.0/8",
                                     "RATE_LIMIT_TRUST_PROXY_HEADER=forwarded"),
                            NULL),
                       "10.0.0.1", chain, &client);
    return scratch_printf("%s", client.key);
}

static void forwarded_is_read_from_the_right_whatever_a_client_quotes(void **state)
{
    for (const char *const *chain = SF_NAMES(
             "for=192.0.2.60;proto=http;by=203.0.113.43",
             "For=\"192.0.2.60:_hidden\", for=10.0.0.2", "for=203.0.113.7;x=\", for=192.0.2.60",
             "for=192.0.2.60;host=\"a,for=203.0.113.7\"",
             "host=\"a\\\";for=203.0.113.7;b=\\\\\"; for=192.0.2.60");
         *chain; chain++)
        assert_string_equal(key_in_forwarded(*chain), "192.0.2.60");
    assert_string_equal(key_in_forwarded("for=\"[2001:db8:cafe::17]:4711\""), "2001:db8:cafe::/64");
    for (const char *const *chain =
             SF_NAMES("for=192.0.2.60, for=unknown", "for=_gazonk", "192.0.2.60",
                      "for=192.0.2.60, proto=https", "for=192.0.2.60;for=192.0.2.61");
         *chain; chain++)
        assert_string_equal(key_in_forwarded(*chain), "global");
}

static void the_allowlist_holds_whole_addresses(void **state)
{
    const char *list = "RATE_LIMIT_ALLOWLIST=192.0.2.0/25,2001:db8::1";
    assert_string_equal(key(list, "192.0.2.127", NULL), "192.0.2.127 allowed");
    assert_string_equal(key(list, "192.0.2.128", "192.0.2.1"), "192.0.2.128");
    assert_string_equal(key(list, "2001:db8::1", NULL), "2001:db8::/64 allowed");
    assert_string_equal(key(list, "2001:db8::2", NULL), "2001:db8::/64");
    assert_string_equal(key("RATE_LIMIT_ALLOWLIST=0.0.0.0/0", "2001:db8::2", NULL),
                        "2001:db8::/64");
    assert_string_equal(key("RATE_LIMIT_ALLOWLIST=::/0", "unknown", NULL), "global");
}

static void bad_settings_are_named(void **state)
{
    sf_error error;
    for (const char *const *bad =
             SF_NAMES("10.0.0.0/33", "::/129", "10.0.0.0/", "10.0.0.0/-1", "proxy");
         *bad; bad++) {
        assert_null(load(SF_NAMES(scratch_printf("RATE_LIMIT_ALLOWLIST=::1,%s", *bad)), &error));
        assert_has(error.message, scratch_printf("RATE_LIMIT_ALLOWLIST has \"%s\"", *bad));
    }
    assert_null(
        load(SF_NAMES("RATE_LIMIT_TRUST_PROXY=::1", "RATE_LIMIT_TRUST_PROXY_DEPTH=1"), &error));
    assert_has(error.message, "both set");
    assert_null(load(SF_NAMES("RATE_LIMIT_TRUST_PROXY_HEADER=X-Real-IP"), &error));
    assert_has(error.message, "must list the proxies");
    assert_null(
        load(SF_NAMES("RATE_LIMIT_TRUST_PROXY=::1", "RATE_LIMIT_TRUST_PROXY_HEADER=A, B"), &error));
    assert_has(error.message, "must name one header");
}

static void a_bad_depth_warns_and_means_zero(void **state)
{
    for (const char *const *bad = SF_NAMES("-1", "true", "1.5", "99999999999999999999"); *bad;
         bad++) {
        const char *setting = scratch_printf("RATE_LIMIT_TRUST_PROXY_DEPTH=%s", *bad);
        warning = "";
        assert_string_equal(key(setting, "192.0.2.1", "203.0.113.7"), "192.0.2.1");
        assert_has(warning, *bad);
    }
}

static void only_a_majority_without_an_address_earns_a_warning(void **state)
{
    const sf_client_rules *rules = load(SF_NAMES("RATE_LIMIT_TRUST_PROXY_DEPTH=1"), NULL);
    sf_client client;
    warning = "";
    for (int i = 0; i < 300; i++)
        sf_client_identify(rules, "10.0.0.1", i % 3 ? "203.0.113.7" : NULL, &client);
    assert_string_equal(warning, "");
    for (int i = 0; i < 300; i++)
        sf_client_identify(rules, "10.0.0.1", i % 3 ? NULL : "203.0.113.7", &client);
    assert_has(warning, "RATE_LIMIT_TRUST_PROXY_DEPTH");
    assert_int_equal(sf_client_global_requests(rules), 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_the_peer_is_the_client),
        cmocka_unit_test(every_spelling_of_an_address_is_one_key),
        cmocka_unit_test(depth_counts_from_the_end_and_never_takes_another_entry),
        cmocka_unit_test(listed_proxies_are_skipped_from_the_right),
        cmocka_unit_test(an_address_that_carries_an_ipv4_one_counts_as_that),
        cmocka_unit_test(the_size_of_an_ipv6_client_can_be_set),
        cmocka_unit_test(forwarded_is_read_from_the_right_whatever_a_client_quotes),
        cmocka_unit_test(the_allowlist_holds_whole_addresses),
        cmocka_unit_test(bad_settings_are_named),
        cmocka_unit_test(a_bad_depth_warns_and_means_zero),
        cmocka_unit_test(only_a_majority_without_an_address_earns_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
