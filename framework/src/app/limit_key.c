#include "app/limit_key.h"

#include "app/app.h"
#include "base/status.h"
#include "http/gate.h"

#include <sf/text.h>

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"

enum { LONGEST_KEY = 512, DIGEST_LENGTH = 64 };

static size_t count_outside(sf_span text, const char *characters)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !strchr(characters, text.data[i]);
    return count;
}

static size_t count_of(sf_span text, const char *characters)
{
    return text.size - count_outside(text, characters);
}

/* Whether the text has the shape of an address or a range, but for a slip or two. */
static bool resembles_address(const char *text)
{
    if (strstr(text, "://"))
        text = strstr(text, "://") + 3;
    sf_span all = sf_span_of(text);
    size_t digits = strspn(text, DIGITS);
    if (count_of(all, ".,") >= 2 || (digits && text[digits] == '.' && count_of(all, "/*")))
        if (count_of(all, DIGITS) >= 2 && count_outside(all, DIGITS ".,:/*-xX[]'\" ") <= 2)
            return true;

    size_t group = strspn(text, HEX);
    bool starts_as_v6 = *text == '[' || (text[group] == ':' && (group == 4 || group == 0));
    return count_of(all, ":") >= 2 &&
           count_outside(all, HEX ".,:/*-[]'\" ") <= (starts_as_v6 ? 2 : 0) &&
           (starts_as_v6 || strstr(text, "::"));
}

static const char *spell(sf_arena *arena, const sf_range *range)
{
    char text[48];
    sf_clients_key(range, text);
    return sf_arena_copy(arena, text, strlen(text));
}

/* Sign-in's ADDRESS:DIGEST, with the address in its one spelling. NULL for any other text. */
static const char *read_compound(sf_arena *arena, const char *text, int ipv6_bits, sf_range *range)
{
    const char *colon = strrchr(text, ':');
    if (!colon || strspn(colon + 1, HEX) != DIGEST_LENGTH || colon[1 + DIGEST_LENGTH] ||
        !sf_clients_parse((sf_span){ text, (size_t)(colon - text) }, ipv6_bits, range))
        return NULL;
    return sf_arena_printf(arena, "%s%s", spell(arena, range), sf_text_canonical(arena, colon));
}

static bool has_control_character(const char *text)
{
    while ((unsigned char)*text >= ' ' && *text != 0x7f)
        text++;
    return *text;
}

/* A range or a compound key in its one spelling. NULL for any other text. */
static const char *read_clients(sf_arena *arena, const char *text, int ipv6_bits, sf_range *range)
{
    return sf_clients_parse(sf_span_of(text), ipv6_bits, range)
               ? spell(arena, range)
               : read_compound(arena, text, ipv6_bits, range);
}

const char *sf_limit_key_widen(const sf_task *task, const char *text)
{
    int ipv6_bits = sf_client_rules_ipv6_bits(task->app->site.client_rules);
    sf_range range;
    const char *same = strchr(text, '/') ? read_clients(task->arena, text, 128, &range) : NULL;
    return same && strcmp(same, text) == 0 ? read_clients(task->arena, text, ipv6_bits, &range)
                                           : text;
}

sf_status sf_limit_key_read(const sf_task *task, const char *typed, sf_limit_key *key,
                            sf_error *error)
{
    sf_arena *arena = task->arena;
    int ipv6_bits = sf_client_rules_ipv6_bits(task->app->site.client_rules);
    *key = (sf_limit_key){ 0 };
    const char *text = sf_text_trim(arena, typed);
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    if (!text || !*text || has_control_character(text))
        return sf_fail(error, SF_INVALID, "the key must be one line of text, such as an address");

    if (strncmp(text, "key:", 4) == 0) {
        key->text = sf_function_key(arena, text + 4);
        key->typed = sf_arena_printf(arena, "raw:%s", key->text ? key->text : "");
    } else if (strlen(text) > LONGEST_KEY) {
        return sf_fail(error, SF_INVALID, "the key must be at most %d bytes long", LONGEST_KEY);
    } else if (strncmp(text, "raw:", 4) == 0) {
        key->text = text + 4;
        key->typed = text;
        key->is_raw = true;
    } else if ((key->text = read_clients(arena, text, ipv6_bits, &key->range))) {
        key->has_range = true;
        key->is_wide = key->range.bits < (sf_address_is_v4(&key->range.base) ? 128 : ipv6_bits);
        key->typed = key->text;
    } else if (resembles_address(text)) {
        return sf_fail(error, SF_INVALID,
                       "\"%.80s\" is neither an address nor a range such as 203.0.113.0/24; if it "
                       "is a key of another kind, put \"raw:\" before it",
                       text);
    } else {
        key->text = key->typed = text;
    }
    return sf_arena_failed(arena) ? sf_no_memory(error) : SF_OK;
}
