#include "input/byte_ranges.h"

/* Digits and nothing else, or -1. A number too large to hold is past the end of any file. */
static int64_t position(sf_span digits)
{
    int64_t number;
    for (size_t i = 0; i < digits.size; i++)
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return -1;
    return !digits.size ? -1 : sf_span_to_int(digits, &number) ? number : INT64_MAX;
}

/* Returns whether the text is valid. The range is empty if it lies past the end. */
static bool parse_one(sf_span text, int64_t size, sf_byte_range *range)
{
    sf_span start = sf_span_cut(&text, '-');
    int64_t first = position(start), last = position(text);
    if (!start.size) {
        range->size = last < size ? last : size;
        range->offset = last < 0 ? 0 : size - range->size;
        /* No Content-Range can describe the end of an empty file. */
        return last == 0 || (last > 0 && size > 0);
    }
    if (text.data && !text.size)
        last = INT64_MAX;
    if (first < 0 || last < first)
        return false;
    *range = (sf_byte_range){ first, first < size ? (last < size ? last + 1 : size) - first : 0 };
    return true;
}

bool sf_byte_ranges_parse(sf_span header, int64_t size, sf_byte_ranges *ranges)
{
    size_t named = 0;
    int64_t unclaimed = size;
    ranges->count = 0;
    if (!sf_span_is(sf_span_trim(sf_span_cut(&header, '=')), "bytes"))
        return false;

    while (header.data) {
        sf_span text = sf_span_trim(sf_span_cut(&header, ','));
        sf_byte_range range;
        if (!text.size)
            continue;
        if (++named > SF_BYTE_RANGE_CAP || !parse_one(text, size, &range) || range.size > unclaimed)
            return false;
        unclaimed -= range.size;
        if (range.size)
            ranges->items[ranges->count++] = range;
    }
    return named > 0;
}
