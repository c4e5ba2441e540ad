#include "i18n/language.h"

#include "base/arena.h"

#include <stdlib.h>

enum { FULL_WEIGHT = 1000, MOST_ENTRIES = 64 };

/* How well a language fits a tag that a client asks for. */
enum {
    UNRELATED,
    OTHER_SCRIPT,
    OTHER_REGION,
    USUAL_REGION,
    NO_REGION,
    SAME_REGION,
    SAME_PARTS,
    EXACT
};

typedef sf_language_parts tag_parts;

typedef struct tag_pair {
    tag_parts from, to;
} tag_pair;

#include "i18n/cldr.inc"

/* Reads ";q=0.8" (without its ";") in thousandths. A malformed weight is negative. */
static int read_weight(sf_span parameter)
{
    if (!parameter.data)
        return FULL_WEIGHT;
    if (!sf_span_is(sf_span_trim(sf_span_cut(&parameter, '=')), "q"))
        return -1;

    sf_span fraction = sf_span_trim(parameter);
    sf_span whole = sf_span_cut(&fraction, '.');
    if (sf_span_is(whole, "1"))
        return FULL_WEIGHT;
    if (!sf_span_is(whole, "0") && (whole.size || !fraction.size))
        return -1;

    int weight = 0;
    int unit = FULL_WEIGHT;
    for (size_t i = 0; i < fraction.size; i++) {
        if (fraction.data[i] < '0' || fraction.data[i] > '9')
            return -1;
        unit /= 10;
        weight += unit * (fraction.data[i] - '0');
    }
    return weight;
}

static char fold(char c)
{
    return (char)(c == '_' ? '-' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool is_spelled_alike(sf_span a, sf_span b)
{
    size_t same = 0;
    while (same < a.size && same < b.size && fold(a.data[same]) == fold(b.data[same]))
        same++;
    return same == a.size && same == b.size;
}

/* Takes the next part off the tag, if its length is one of these. */
static void take_part(sf_span *tag, size_t least, size_t most, char *part)
{
    size_t size = 0;
    while (size < tag->size && fold(tag->data[size]) != '-')
        size++;
    if (size < least || size > most)
        return;
    for (size_t i = 0; i < size; i++)
        part[i] = fold(tag->data[i]);
    size += size < tag->size;
    *tag = (sf_span){ tag->data + size, tag->size - size };
}

static int compare_tags(const void *a, const void *b)
{
    const tag_parts *left = a, *right = b;
    int first =
        (unsigned char)*left->language - (unsigned char)*right->language; /* spares most calls */
    return first ? first : memcmp(a, b, sizeof(tag_parts));
}

static const tag_parts *look_up(const tag_pair *table, size_t count, tag_parts key)
{
    const tag_pair *found = bsearch(&key, table, count, sizeof *table, compare_tags);
    return found ? &found->to : NULL;
}

static tag_parts bare(tag_parts tag)
{
    tag_parts only = { 0 };
    memcpy(only.language, tag.language, sizeof only.language);
    return only;
}

/* `more` may be NULL. */
static tag_parts fill_in(tag_parts tag, const tag_parts *more)
{
    if (more && !*tag.script)
        memcpy(tag.script, more->script, sizeof tag.script);
    if (more && !*tag.region)
        memcpy(tag.region, more->region, sizeof tag.region);
    return tag;
}

/* Gives the language its present name, as in "he" for "iw". Variants are dropped. */
static tag_parts read_tag(sf_span text)
{
    tag_parts tag = { 0 };
    take_part(&text, 2, 3, tag.language);
    take_part(&text, 4, 4, tag.script);
    take_part(&text, 2, 3, tag.region);
    if (*tag.script <= '9') /* a variant such as 1996 */
        memset(tag.script, 0, sizeof tag.script);
    const tag_parts *present = look_up(aliases, SF_COUNT(aliases), bare(tag));
    if (present)
        memcpy(tag.language, present->language, sizeof tag.language);
    return fill_in(tag, present);
}

/* Adds the script and region that go without saying, as in "zh-Hant-HK" for "zh-HK". */
static tag_parts complete(tag_parts tag)
{
    const tag_parts *usual = look_up(likely, SF_COUNT(likely), tag);
    return fill_in(tag, usual ? usual : look_up(likely, SF_COUNT(likely), bare(tag)));
}

static bool is_bare(tag_parts tag)
{
    return !*tag.script && !*tag.region;
}

static int closeness(tag_parts asked, tag_parts offered)
{
    if (!*asked.language || memcmp(asked.language, offered.language, sizeof asked.language) != 0)
        return UNRELATED;
    if (compare_tags(&asked, &offered) == 0)
        return SAME_PARTS;
    tag_parts wish = complete(asked), offer = complete(offered);
    if (strcmp(wish.script, offer.script) != 0)
        return is_bare(asked) || is_bare(offered) ? OTHER_SCRIPT : UNRELATED;
    if (!*offered.region)
        return NO_REGION;
    if (strcmp(wish.region, offer.region) == 0)
        return SAME_REGION;

    tag_parts of_script = bare(offer);
    memcpy(of_script.script, offer.script, sizeof offer.script);
    return strcmp(complete(of_script).region, offer.region) == 0 ? USUAL_REGION : OTHER_REGION;
}

static int rank(int weight, int place, int close)
{
    return weight ? (weight * MOST_ENTRIES - place) * (EXACT + 1) + close : 0;
}

sf_language sf_language_read(sf_span tag)
{
    return (sf_language){ tag, read_tag(tag) };
}

typedef struct wishes {
    int count;
    struct {
        sf_language language;
        int weight;
    } each[MOST_ENTRIES];
} wishes;

static void read_wishes(wishes *list, sf_span accepted)
{
    for (list->count = 0; accepted.data && list->count < MOST_ENTRIES; list->count++) {
        sf_span parameter = sf_span_cut(&accepted, ',');
        list->each[list->count].language =
            sf_language_read(sf_span_trim(sf_span_cut(&parameter, ';')));
        list->each[list->count].weight = read_weight(parameter);
    }
}

/* Higher is better, and 0 is not wanted. */
static int rank_offer(const sf_language *offered, const wishes *list)
{
    int best = 0;
    int any = 0;
    for (int place = 0; place < list->count; place++) {
        const sf_language *asked = &list->each[place].language;
        int weight = list->each[place].weight;
        int close = is_spelled_alike(asked->tag, offered->tag)
                        ? EXACT
                        : closeness(asked->parts, offered->parts);
        if (weight < 0)
            continue;
        if (asked->tag.size == 1 && *asked->tag.data == '*')
            any = rank(weight, place, 0);
        else if (weight == 0 && close == EXACT)
            return 0;
        else if (close && rank(weight, place, close) > best)
            best = rank(weight, place, close);
    }
    return best ? best : any;
}

const sf_language *sf_language_choose(const sf_language *offered, size_t count, sf_span accepted)
{
    /* The `locale` cookie is one offered tag, and so is the header of many programs. */
    for (size_t i = 0; i < count; i++)
        if (is_spelled_alike(accepted, offered[i].tag))
            return &offered[i];

    wishes list;
    read_wishes(&list, accepted);
    const sf_language *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; list.count && i < count; i++) {
        int its_rank = rank_offer(&offered[i], &list);
        if (its_rank > best_rank) {
            best = &offered[i];
            best_rank = its_rank;
        }
    }
    return best;
}

const char *sf_language_direction(const char *language)
{
    tag_parts tag = complete(read_tag(sf_span_of(language)));
    for (size_t i = 0; i < SF_COUNT(right_to_left); i++)
        if (memcmp(tag.script, right_to_left[i], sizeof tag.script) == 0)
            return "rtl";
    return "ltr";
}

const char *sf_language_of_locale(sf_arena *arena, sf_span locale)
{
    static const char *const scripts[][2] = { { "latin", "-Latn" },
                                              { "cyrillic", "-Cyrl" },
                                              { "devanagari", "-Deva" },
                                              { "arabic", "-Arab" } };
    sf_span modifier = locale, rest = sf_span_cut(&modifier, '@');
    sf_span language = sf_span_cut(&rest, '_');
    sf_buffer tag = { .arena = arena };
    sf_buffer_add(&tag, language.data, language.size);
    for (size_t i = 0; i < SF_COUNT(scripts); i++)
        if (sf_span_is(modifier, scripts[i][0])) {
            sf_buffer_add_text(&tag, scripts[i][1]);
            modifier = (sf_span){ 0 };
        }
    while (rest.data) {
        sf_span part = sf_span_cut(&rest, '_');
        sf_buffer_printf(&tag, "-%.*s", (int)part.size, part.data);
    }
    if (modifier.size)
        sf_buffer_printf(&tag, "-%.*s", (int)modifier.size, modifier.data);
    return sf_buffer_text(&tag);
}
