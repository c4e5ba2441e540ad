/* A process's copy of the bans and overrides. */
/* test: tsan */
#include "limit/rules.h"
#include "net/address.h"
#include "support/support.h"

#include <pthread.h>

static sf_rules rules;

/* Addresses from so small a space that ranges often hold each other. */
static const char *random_clients(unsigned short *seed, bool wide)
{
    long a = nrand48(seed) % 3 * 127, b = nrand48(seed) % 4 * 85;
    const char *text = nrand48(seed) % 2
                           ? scratch_printf("%ld.0.%ld.%ld/%ld", a, b, nrand48(seed) % 4,
                                            wide ? nrand48(seed) % 33 : 32)
                           : scratch_printf("%lx00:%lx:0:%lx::/%ld", a, b, nrand48(seed) % 4,
                                            wide ? nrand48(seed) % 65 : 64);
    sf_range range;
    char key[48];
    assert_true(sf_clients_parse(sf_span_of(text), 64, &range));
    sf_clients_key(&range, key);
    return scratch_printf("%s", key);
}

static void the_index_finds_what_a_search_of_every_rule_finds(void **state)
{
    unsigned short seed[3] = { 21 };
    int banned = 0, free = 0;
    for (int round = 0; round < 40; round++) {
        sf_rule list[12];
        for (size_t i = 0; i < COUNT(list); i++)
            list[i] = (sf_rule){ SF_NAMES("a", "b", "*")[nrand48(seed) % 3],
                                 random_clients(seed, true),
                                 { .banned_until = 1 + nrand48(seed) } };
        assert_int_equal(sf_rules_replace(&rules, list, COUNT(list), NULL), SF_OK);

        for (int call = 0; call < 30; call++) {
            const char *client = random_clients(seed, false);
            const char *address = scratch_printf("%.*s", (int)strcspn(client, "/"), client);
            int64_t expected = 0;
            for (const sf_rule *rule = list; rule < list + COUNT(list); rule++)
                if (*rule->prefix != 'b' && !strchr(rule->key, ':') == !strchr(client, ':') &&
                    sf_ranges_hold(sf_ranges_parse(scratch_arena(), "", rule->key, NULL),
                                   address) &&
                    rule->ruling.banned_until > expected)
                    expected = rule->ruling.banned_until;
            assert_int_equal(sf_rules_find(&rules, "a", client).banned_until, expected);
            ++*(expected ? &banned : &free);
        }
    }
    assert_true(banned > 200 && free > 200);
    sf_rules_replace(&rules, NULL, 0, NULL);
}

static atomic_bool done;
static atomic_int lookups, misses;

static void *look_up(void *unused)
{
    for (; !done; lookups++)
        misses += !sf_rules_find(&rules, "a", "192.0.2.7").banned_until ||
                  sf_rules_find(&rules, "a", "ada").points != 5;
    return NULL;
}

static void no_reader_misses_a_rule_while_the_copy_is_replaced(void **state)
{
    const sf_rule list[] = { { "a", "192.0.2.0/24", { .banned_until = 1 } },
                             { "a", "ada", { .points = 5 } } };
    pthread_t readers[2];
    sf_rules_replace(&rules, list, COUNT(list), NULL);
    for (size_t i = 0; i < COUNT(readers); i++)
        pthread_create(&readers[i], NULL, look_up, NULL);
    for (int i = 0; i < 50 || lookups < 5000; i++)
        assert_int_equal(sf_rules_replace(&rules, list, COUNT(list), NULL), SF_OK);
    done = true;
    for (size_t i = 0; i < COUNT(readers); i++)
        pthread_join(readers[i], NULL);
    assert_int_equal(misses, 0);
    sf_rules_replace(&rules, NULL, 0, NULL);
    assert_false(sf_rules_exist(&rules));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_finds_what_a_search_of_every_rule_finds),
        cmocka_unit_test(no_reader_misses_a_rule_while_the_copy_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
