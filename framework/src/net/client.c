#include "net/client.h"

#include "base/status.h"
#include "net/address.h"

/* By how many the requests without an address must outnumber the others to earn a warning. */
enum { GLOBAL_LEAD_MAX = 20 };

/* Why a request's proxy headers were not read. */
enum { NO_DOUBT, NO_PROXY_IS_SET, PEER_IS_NOT_LISTED, HEADER_IS_MISSING, DOUBTS };

typedef struct global_watch {
    const sf_logger *logger;
    _Atomic int64_t requests;
    atomic_int lead; /* from 0 to about GLOBAL_LEAD_MAX, so a sound site only ever reads it */
    atomic_bool warned;
    atomic_bool doubt_logged[DOUBTS];
} global_watch;

struct sf_client_rules {
    global_watch *global;
    int64_t depth;
    const char *header;
    bool has_pairs; /* the header is Forwarded, of RFC 7239, and no plain list of addresses */
    int ipv6_bits;
    const sf_ranges *proxies;
    bool trusts_unix; /* whoever connects through a Unix socket is a proxy too */
    const sf_ranges *allowlist;
};

/* Whether a proxy's header is ever believed. */
static bool has_proxy(const sf_client_rules *rules)
{
    return rules->depth || rules->proxies->count || rules->trusts_unix;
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

static sf_status read_header(sf_client_rules *rules, sf_settings *settings, sf_error *error)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    const char *name = sf_setting_text(settings, "RATE_LIMIT_TRUST_PROXY_HEADER", NULL);
    if (name && name[strspn(name, letters)])
        return sf_fail(error, SF_INVALID,
                       "RATE_LIMIT_TRUST_PROXY_HEADER is \"%.80s\", but must name one header, such "
                       "as Forwarded or X-Real-IP",
                       name);
    if (name && !has_proxy(rules))
        return sf_fail(error, SF_INVALID,
                       "RATE_LIMIT_TRUST_PROXY_HEADER is set, so RATE_LIMIT_TRUST_PROXY must list "
                       "the proxies that may send it");
    rules->header = name ? name : "X-Forwarded-For";
    rules->has_pairs = strcasecmp(rules->header, "Forwarded") == 0;
    return SF_OK;
}

static sf_status read_ipv6_bits(sf_client_rules *rules, sf_settings *settings, sf_error *error)
{
    const char *text = sf_setting_text(settings, "RATE_LIMIT_IPV6_PREFIX", NULL);
    int64_t bits = SF_USUAL_IPV6_BITS;
    if (text &&
        (!sf_span_to_int(sf_span_of(text + (*text == '/')), &bits) || bits < 32 || bits > 128))
        return sf_fail(error, SF_INVALID,
                       "RATE_LIMIT_IPV6_PREFIX is \"%.80s\", but must be a number from 32 to 128",
                       text);
    rules->ipv6_bits = (int)bits;
    return SF_OK;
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
        rules->allowlist =
            sf_ranges_parse(arena, "RATE_LIMIT_ALLOWLIST",
                            sf_setting_text(settings, "RATE_LIMIT_ALLOWLIST", NULL), error);
    if (!rules->proxies || !rules->allowlist)
        return NULL;

    const char *depth = sf_setting_text(settings, "RATE_LIMIT_TRUST_PROXY_DEPTH", NULL);
    if (depth && has_proxy(rules)) {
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
    return read_header(rules, settings, error) == SF_OK &&
                   read_ipv6_bits(rules, settings, error) == SF_OK
               ? rules
               : NULL;
}

const char *sf_client_rules_header(const sf_client_rules *rules)
{
    return rules->header;
}

int sf_client_rules_ipv6_bits(const sf_client_rules *rules)
{
    return rules ? rules->ipv6_bits : SF_USUAL_IPV6_BITS;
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
                         "own with %s; list only your proxies",
                         rules->header);
}

bool sf_client_rules_allow(const sf_client_rules *rules, const sf_range *range)
{
    for (size_t i = 0; i < rules->allowlist->count; i++)
        if (sf_range_covers(&rules->allowlist->items[i], range))
            return true;
    return false;
}

static bool is_escaped(sf_span text, size_t at)
{
    size_t start = at;
    while (start && text.data[start - 1] == '\\')
        start--;
    return (at - start) % 2;
}

/*
 * Takes the last entry off a list. After the first entry `list->data` is NULL. It reads backwards,
 * so that a quote which a client leaves open cannot swallow what a proxy has added.
 */
static sf_span cut_last(sf_span *list, char separator, bool has_quotes)
{
    sf_span all = *list;
    bool quoted = false;
    for (size_t i = all.size; all.data && i--;) {
        if (has_quotes && all.data[i] == '"' && !is_escaped(all, i))
            quoted = !quoted;
        if (all.data[i] == separator && !quoted) {
            list->size = i;
            return (sf_span){ all.data + i + 1, all.size - i - 1 };
        }
    }
    *list = (sf_span){ 0 };
    return all;
}

/* The value of `for` in an entry of Forwarded, such as for="[2001:db8::7]:443";proto=https. */
static sf_span value_of_for(sf_span entry)
{
    sf_span found = { 0 };
    while (entry.data) {
        sf_span value = cut_last(&entry, ';', true);
        if (!sf_span_is(sf_span_trim(sf_span_cut(&value, '=')), "for"))
            continue;
        if (found.data)
            return (sf_span){ 0 };
        found = sf_span_trim(value);
    }
    if (found.size >= 2 && found.data[0] == '"' && found.data[found.size - 1] == '"')
        found = (sf_span){ found.data + 1, found.size - 2 };
    const char *hidden_port = found.size ? memmem(found.data, found.size, ":_", 2) : NULL;
    return hidden_port ? (sf_span){ found.data, (size_t)(hidden_port - found.data) } : found;
}

/* Takes the last hop off the chain, and returns whether it is an address. */
static bool take_hop(const sf_client_rules *rules, sf_span *chain, sf_address *hop)
{
    sf_span entry = cut_last(chain, ',', rules->has_pairs);
    return sf_address_parse(rules->has_pairs ? value_of_for(entry) : entry, hop);
}

static bool find_by_depth(const sf_client_rules *rules, sf_span chain, sf_address *client)
{
    for (int64_t depth = rules->depth; depth > 1 && chain.data; depth--)
        cut_last(&chain, ',', rules->has_pairs);
    return take_hop(rules, &chain, client);
}

/* The first hop from the right that is no listed proxy, or else the leftmost. */
static bool find_past_proxies(const sf_client_rules *rules, sf_span chain, sf_address *client)
{
    bool found;
    do
        found = take_hop(rules, &chain, client);
    while (found && chain.data && sf_ranges_match(rules->proxies, client));
    return found;
}

/* An address that only carries a proxy's IPv4 address is not that proxy. */
bool sf_client_rules_list_proxy(const sf_client_rules *rules, const char *peer)
{
    if (rules->trusts_unix && sf_span_is(sf_span_of(peer), SF_UNIX_PEER))
        return true;
    return rules->proxies->count && sf_ranges_hold(rules->proxies, peer);
}

static void note_global(const sf_client_rules *rules)
{
    global_watch *global = rules->global;
    global->requests++;
    if (global->lead < GLOBAL_LEAD_MAX)
        global->lead++;
    else if (!atomic_exchange(&global->warned, true))
        sf_logger_printf(global->logger, SF_LOG_WARN,
                         "Most requests have no client address, so they share the one rate limit "
                         "key \"global\". Check that %s fits the %s that the proxy sends.",
                         rules->depth ? "RATE_LIMIT_TRUST_PROXY_DEPTH" : "RATE_LIMIT_TRUST_PROXY",
                         rules->header);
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

void sf_client_identify(const sf_client_rules *rules, const char *peer, const char *forwarded,
                        sf_client *client)
{
    sf_span chain = sf_span_trim(sf_span_of(forwarded));
    bool believed = rules->depth || sf_client_rules_list_proxy(rules, peer);
    sf_address address;
    bool found = rules->depth             ? find_by_depth(rules, chain, &address)
                 : believed && chain.size ? find_past_proxies(rules, chain, &address)
                                          : sf_address_parse(sf_span_of(peer), &address);
    int doubt = believed           ? (chain.size ? NO_DOUBT : HEADER_IS_MISSING)
                : has_proxy(rules) ? PEER_IS_NOT_LISTED
                                   : NO_PROXY_IS_SET;
    *client = (sf_client){ .key = "global",
                           .doubt = rules->global->doubt_logged[doubt] ? NO_DOUBT : doubt };
    if (!found) {
        note_global(rules);
        return;
    }
    sf_range range = sf_address_client(&address, rules->ipv6_bits);
    sf_clients_key(&range, client->key);
    client->allowlisted = sf_ranges_match(rules->allowlist, &address) ||
                          sf_ranges_match(rules->allowlist, &range.base);
    note_address(rules->global);
}

/* The header's name as we spell it, if proxies are known to name a client in it. Else NULL. */
static const char *proxy_header(const sf_client_rules *rules, const char *name)
{
    const char *const known[] = { rules->header,      "X-Forwarded-For", "Forwarded",
                                  "X-Real-IP",        "X-Client-IP",     "True-Client-IP",
                                  "CF-Connecting-IP", "Fly-Client-IP",   "Fastly-Client-IP" };
    for (size_t i = 0; i < SF_COUNT(known); i++)
        if (!((*name ^ *known[i]) & ~0x20) && strcasecmp(name, known[i]) == 0)
            return known[i];
    return NULL;
}

void sf_client_warn_of_header(const sf_client_rules *rules, const sf_client *client,
                              const char *peer, const char *name)
{
    const char *header = proxy_header(rules, name);
    bool is_chosen = header == rules->header;
    if (!header || (is_chosen && client->doubt == HEADER_IS_MISSING) ||
        atomic_exchange(&rules->global->doubt_logged[client->doubt], true))
        return;
    const char *cure =
        client->doubt == NO_PROXY_IS_SET
            ? "set RATE_LIMIT_TRUST_PROXY to its address, or RATE_LIMIT_TRUST_PROXY_DEPTH"
        : client->doubt == PEER_IS_NOT_LISTED ? "add its address to RATE_LIMIT_TRUST_PROXY"
                                              : "choose that header";
    bool rename = !is_chosen && client->doubt != PEER_IS_NOT_LISTED;
    sf_logger_printf(rules->global->logger, SF_LOG_WARN,
                     "a request from %s came with %s, which was ignored. If that is your proxy, "
                     "all clients share its limits until you %s%s%s",
                     peer ? peer : "no address", header, cure,
                     rename ? ", with RATE_LIMIT_TRUST_PROXY_HEADER=" : "", rename ? header : "");
}
