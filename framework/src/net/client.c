#include "net/client.h"

#include "base/status.h"
#include "net/address.h"

/* By how many the requests without an address must outnumber the others to earn a warning. */
enum { GLOBAL_LEAD_MAX = 20 };

typedef struct global_watch {
    const sf_logger *logger;
    _Atomic int64_t requests;
    atomic_int lead; /* from 0 to about GLOBAL_LEAD_MAX, so a sound site only ever reads it */
    atomic_bool warned;
} global_watch;

struct sf_client_rules {
    global_watch *global;
    int64_t depth;
    const sf_ranges *proxies;
    bool trusts_unix; /* whoever connects through a Unix socket is a proxy too */
    const sf_ranges *allowlist;
};

static const sf_ranges *read_ranges(sf_arena *arena, sf_settings *settings, const char *name,
                                    sf_error *error)
{
    return sf_ranges_parse(arena, name, sf_setting_text(settings, name, NULL), error);
}

static const sf_ranges *read_proxies(sf_client_rules *rules, sf_arena *arena, sf_settings *settings,
                                     sf_error *error)
{
    const char *name = "RATE_LIMIT_TRUST_PROXY";
    sf_buffer ranges = { .arena = arena };
    for (sf_span rest = sf_span_of(sf_setting_text(settings, name, NULL)); rest.data;) {
        sf_span entry = sf_span_trim(sf_span_cut(&rest, ','));
        if (sf_span_is(entry, SF_UNIX_PEER))
            rules->trusts_unix = true;
        else
            sf_buffer_printf(&ranges, "%.*s,", (int)entry.size, entry.data);
    }
    return sf_ranges_parse(arena, name, ranges.data, error);
}

sf_client_rules *sf_client_rules_load(sf_arena *arena, sf_settings *settings,
                                      const sf_logger *logger, sf_error *error)
{
    sf_client_rules *rules = sf_arena_alloc(arena, sizeof *rules);
    global_watch *global = sf_arena_alloc(arena, sizeof *global);
    if (!rules || !global) {
        sf_no_memory(error);
        return NULL;
    }
    global->logger = logger;
    rules->global = global;
    rules->proxies = read_proxies(rules, arena, settings, error);
    if (rules->proxies)
        rules->allowlist = read_ranges(arena, settings, "RATE_LIMIT_ALLOWLIST", error);
    if (!rules->proxies || !rules->allowlist)
        return NULL;

    const char *depth = sf_setting_text(settings, "RATE_LIMIT_TRUST_PROXY_DEPTH", NULL);
    if (depth && sf_client_rules_trust_proxy(rules)) {
        sf_fail(error, SF_INVALID,
                "RATE_LIMIT_TRUST_PROXY_DEPTH and RATE_LIMIT_TRUST_PROXY are both set; choose one");
        return NULL;
    }
    if (depth && (!sf_span_to_int(sf_span_of(depth), &rules->depth) || rules->depth < 0)) {
        sf_logger_printf(logger, SF_LOG_WARN,
                         "RATE_LIMIT_TRUST_PROXY_DEPTH is \"%.80s\", but must be a whole number of "
                         "proxies; using 0, which ignores X-Forwarded-For",
                         depth);
        rules->depth = 0;
    }
    return rules;
}

bool sf_client_rules_trust_proxy(const sf_client_rules *rules)
{
    return rules->depth || rules->proxies->count || rules->trusts_unix;
}

/* Whether the entries hold the whole range between them, as 0.0.0.0/1 and 128.0.0.0/1 do. */
static bool hold_all_of(const sf_ranges *ranges, sf_range range)
{
    bool hold_a_part = false;
    for (size_t i = 0; i < ranges->count; i++) {
        if (sf_range_covers(&ranges->items[i], &range))
            return true;
        hold_a_part = hold_a_part || sf_range_covers(&range, &ranges->items[i]);
    }
    if (!hold_a_part)
        return false;
    sf_range upper = range;
    upper.base.bytes[range.bits / 8] |= (unsigned char)(0x80 >> range.bits % 8);
    upper.bits = ++range.bits;
    return hold_all_of(ranges, range) && hold_all_of(ranges, upper);
}

static bool hold_everyone(const sf_ranges *ranges)
{
    const sf_range v4 = { .base.bytes = { [10] = 0xff, [11] = 0xff }, .bits = 96 };
    const sf_range public_v6 = { .base.bytes = { 0x20 }, .bits = 3 };
    return hold_all_of(ranges, v4) || hold_all_of(ranges, public_v6);
}

void sf_client_rules_warn_if_open(const sf_client_rules *rules)
{
    if (hold_everyone(rules->allowlist))
        sf_logger_printf(rules->global->logger, SF_LOG_WARN,
                         "RATE_LIMIT_ALLOWLIST holds every address, so nobody is limited");
    if (hold_everyone(rules->proxies))
        sf_logger_printf(rules->global->logger, SF_LOG_WARN,
                         "RATE_LIMIT_TRUST_PROXY holds every address, so any client can choose its "
                         "own with X-Forwarded-For; list only your proxies");
}

bool sf_client_rules_allow(const sf_client_rules *rules, const sf_range *range)
{
    for (size_t i = 0; i < rules->allowlist->count; i++)
        if (sf_range_covers(&rules->allowlist->items[i], range))
            return true;
    return false;
}

/* Takes the last entry off the chain. After the first entry `chain->data` is NULL. */
static sf_span cut_last(sf_span *chain)
{
    sf_span entry = *chain;
    const char *comma = chain->size ? memrchr(chain->data, ',', chain->size) : NULL;
    if (!comma) {
        *chain = (sf_span){ 0 };
        return entry;
    }
    chain->size = (size_t)(comma - chain->data);
    return (sf_span){ comma + 1, entry.size - chain->size - 1 };
}

static bool find_by_depth(int64_t depth, sf_span chain, sf_address *client)
{
    for (; depth > 1 && chain.data; depth--)
        cut_last(&chain);
    return sf_address_parse(cut_last(&chain), client);
}

static bool find_past_proxies(const sf_client_rules *rules, sf_span peer, sf_span chain,
                              sf_address *client)
{
    bool known = sf_address_parse(peer, client);
    bool trusted = known ? sf_ranges_match(rules->proxies, client)
                         : rules->trusts_unix && sf_span_is(peer, SF_UNIX_PEER);
    if (!trusted || !sf_span_trim(chain).size)
        return known;
    while (chain.data) {
        sf_address hop;
        if (!sf_address_parse(cut_last(&chain), &hop))
            return false;
        if (!sf_ranges_match(rules->proxies, &hop)) {
            *client = hop;
            return true;
        }
    }
    return known;
}

static void note_global(const sf_client_rules *rules)
{
    global_watch *global = rules->global;
    global->requests++;
    if (global->lead < GLOBAL_LEAD_MAX)
        global->lead++;
    else if (!atomic_exchange(&global->warned, true))
        sf_logger_printf(
            global->logger, SF_LOG_WARN,
            "Most requests have no client address, so they share the one rate limit "
            "key \"global\". Check that %s fits the X-Forwarded-For that the proxy sends.",
            rules->depth ? "RATE_LIMIT_TRUST_PROXY_DEPTH" : "RATE_LIMIT_TRUST_PROXY");
}

static void note_address(global_watch *global)
{
    if (global->lead > 0 && --global->lead <= 0)
        global->warned = false;
}

int64_t sf_client_global_requests(const sf_client_rules *rules)
{
    return rules->global->requests;
}

void sf_client_identify(const sf_client_rules *rules, const char *peer, const char *forwarded_for,
                        sf_client *client)
{
    sf_span chain = sf_span_of(forwarded_for);
    sf_address address;
    bool found = rules->depth ? find_by_depth(rules->depth, chain, &address)
                              : find_past_proxies(rules, sf_span_of(peer), chain, &address);
    *client = (sf_client){ .key = "global" };
    if (found) {
        sf_address_key(&address, client->key);
        client->allowlisted = sf_ranges_match(rules->allowlist, &address);
        note_address(rules->global);
    } else {
        note_global(rules);
    }
}
