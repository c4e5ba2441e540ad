#include "i18n/language.h"

enum { FULL_WEIGHT = 1000, MOST_ENTRIES = 64, EXACT = 63 };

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

static int fold(char c)
{
    return c == '_' ? '-' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* For the language "pt-BR": the tag "pt-BR" is closest, then "pt-BR-x", then "pt". Others are 0. */
static int closeness(sf_span tag, const char *language)
{
    size_t same = 0;
    while (same < tag.size && language[same] && fold(tag.data[same]) == fold(language[same]))
        same++;
    if (same == tag.size)
        return !language[same] ? EXACT : language[same] == '-';
    return !language[same] && fold(tag.data[same]) == '-' && same < EXACT ? (int)same : 0;
}

static int rank(int weight, int place, int close)
{
    return weight ? (weight * MOST_ENTRIES - place) * (EXACT + 1) + close : 0;
}

int sf_language_rank(const char *language, sf_span accepted)
{
    int best = 0;
    int any = 0;
    for (int place = 0; accepted.data && place < MOST_ENTRIES; place++) {
        sf_span parameter = sf_span_cut(&accepted, ',');
        sf_span tag = sf_span_trim(sf_span_cut(&parameter, ';'));
        bool wildcard = tag.size == 1 && *tag.data == '*';
        int close = closeness(tag, language);
        int weight = wildcard || close ? read_weight(parameter) : -1;
        if (weight < 0)
            continue;
        if (wildcard)
            any = rank(weight, place, 0);
        else if (weight == 0 && close == EXACT)
            return 0;
        else if (rank(weight, place, close) > best)
            best = rank(weight, place, close);
    }
    return best ? best : any;
}
