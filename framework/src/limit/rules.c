#include "limit/rules.h"

#include "base/status.h"
#include "crypto/siphash.h"
#include "net/address.h"

#include <endian.h>
#include <time.h>

enum { V4, V6, FAMILIES, MOST_LENGTHS = 129 };

/* A range as a number in two halves, left-aligned. */
typedef struct network {
    uint64_t high, low;
    int family;
    int length;
} network;

typedef struct entry {
    struct entry *next;
    uint64_t hash;
    const char *prefix;
    const char *key; /* NULL for a network */
    network network;
    sf_ruling ruling;
} entry;

/* A hash table, in which an address is looked up once for each length that some range has. */
typedef struct sf_rule_index {
    sf_arena *arena;
    sf_siphash_key text_seed;
    uint64_t multiplier; /* random and odd, so that nobody can choose addresses that collide */
    int shift;           /* takes a hash to its bucket */
    bool has_text;
    int length_count[FAMILIES];
    unsigned char lengths[FAMILIES][MOST_LENGTHS]; /* the longest first */
    entry *buckets[];
} sf_rule_index;

static uint64_t first_bits(uint64_t half, int count)
{
    return count <= 0 ? 0 : count >= 64 ? half : half & UINT64_MAX << (64 - count);
}

static network widen(network net, int length)
{
    return (network){ first_bits(net.high, length), first_bits(net.low, length - 64), net.family,
                      length };
}

static network network_of(const sf_range *range)
{
    uint64_t halves[2];
    memcpy(halves, range->base.bytes, sizeof halves);
    return sf_address_is_v4(&range->base)
               ? widen((network){ be64toh(halves[1]) << 32, 0, V4, 0 }, range->bits - 96)
               : widen((network){ be64toh(halves[0]), be64toh(halves[1]), V6, 0 }, range->bits);
}

static uint64_t hash_network(const sf_rule_index *index, network net)
{
    uint64_t both = net.high ^ net.low * index->multiplier;
    return (both ^ both >> 32 ^ (uint64_t)net.length) * index->multiplier;
}

static bool add(sf_rule_index *index, const sf_rule *rule, bool used[FAMILIES][MOST_LENGTHS])
{
    entry *added = sf_arena_alloc(index->arena, sizeof *added);
    if (!added)
        return false;
    added->prefix = sf_arena_copy(index->arena, rule->prefix, strlen(rule->prefix));
    added->ruling = rule->ruling;

    sf_range range;
    char spelling[48] = "";
    if (sf_clients_parse(sf_span_of(rule->key), 128, &range))
        sf_clients_key(&range, spelling);
    if (*spelling && strcmp(spelling, rule->key) == 0) {
        added->network = network_of(&range);
        added->hash = hash_network(index, added->network);
        used[added->network.family][added->network.length] = true;
    } else {
        added->key = sf_arena_copy(index->arena, rule->key, strlen(rule->key));
        added->hash = sf_siphash(&index->text_seed, rule->key).low;
        index->has_text = true;
    }
    entry **bucket = &index->buckets[added->hash >> index->shift];
    added->next = *bucket;
    *bucket = added;
    return !sf_arena_failed(index->arena);
}

static sf_rule_index *build(sf_arena *arena, const sf_rule *list, size_t count)
{
    int bits = 4;
    while ((size_t)1 << bits < 2 * count)
        bits++;
    sf_rule_index *index = sf_arena_alloc(arena, sizeof *index + (sizeof(entry *) << bits));
    if (!index || !sf_siphash_key_draw(&index->text_seed))
        return NULL;
    index->arena = arena;
    index->shift = 64 - bits;
    index->multiplier = sf_siphash(&index->text_seed, "").high | 1;

    bool used[FAMILIES][MOST_LENGTHS] = { 0 };
    for (size_t i = 0; i < count; i++)
        if (!add(index, &list[i], used))
            return NULL;
    for (int family = 0; family < FAMILIES; family++)
        for (int length = MOST_LENGTHS - 1; length >= 0; length--)
            if (used[family][length])
                index->lengths[family][index->length_count[family]++] = (unsigned char)length;
    return index;
}

sf_status sf_rules_replace(sf_rules *rules, const sf_rule *list, size_t count, sf_error *error)
{
    sf_arena *arena = count ? sf_arena_new() : NULL;
    sf_rule_index *index = arena ? build(arena, list, count) : NULL;
    if (count && !index) {
        sf_arena_free(arena);
        return sf_no_memory(error);
    }

    sf_rule_index *old = atomic_exchange(&rules->index, index);
    if (!old)
        return SF_OK;
    /* A reader that arrives after its stripe was seen empty can only get the new index. */
    for (size_t i = 0; i < SF_STRIPES; i++)
        while (rules->readers[i].count)
            nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
    sf_arena_free(old->arena);
    return SF_OK;
}

/* Rules come from the narrowest to the widest, so the first numbers stay. */
static void merge(sf_ruling *found, const sf_ruling *next)
{
    if (next->banned_until > found->banned_until)
        found->banned_until = next->banned_until;
    if (!found->points) {
        found->points = next->points;
        found->window_ms = next->window_ms;
    }
}

static void find_text(const sf_rule_index *index, const char *prefix, const char *key,
                      sf_ruling *found)
{
    uint64_t hash = sf_siphash(&index->text_seed, key).low;
    for (const entry *each = index->buckets[hash >> index->shift]; each; each = each->next)
        if (each->hash == hash && each->key && strcmp(each->key, key) == 0 &&
            (strcmp(each->prefix, prefix) == 0 ||
             (*each->prefix == '*' && strcmp(key, "global") == 0)))
            merge(found, &each->ruling);
}

static void find_network(const sf_rule_index *index, const char *prefix, network net,
                         sf_ruling *found)
{
    uint64_t hash = hash_network(index, net);
    for (const entry *each = index->buckets[hash >> index->shift]; each; each = each->next)
        if (!each->key && each->network.high == net.high && each->network.low == net.low &&
            each->network.length == net.length && each->network.family == net.family &&
            (*each->prefix == '*' || strcmp(each->prefix, prefix) == 0))
            merge(found, &each->ruling);
}

static sf_ruling find(const sf_rule_index *index, const char *prefix, const char *key)
{
    sf_ruling found = { 0 };
    if (index->has_text)
        find_text(index, prefix, key, &found);

    sf_range range;
    if (!(index->length_count[V4] || index->length_count[V6]) ||
        !sf_clients_parse(sf_span_of(key), 128, &range))
        return found;
    network net = network_of(&range);
    for (int i = 0; i < index->length_count[net.family]; i++)
        if (index->lengths[net.family][i] <= net.length)
            find_network(index, prefix, widen(net, index->lengths[net.family][i]), &found);
    return found;
}

sf_ruling sf_rules_find(sf_rules *rules, const char *prefix, const char *key)
{
    atomic_int *readers = &rules->readers[sf_own_stripe()].count;
    ++*readers;
    const sf_rule_index *index = rules->index;
    sf_ruling found = index ? find(index, prefix, key) : (sf_ruling){ 0 };
    --*readers;
    return found;
}
