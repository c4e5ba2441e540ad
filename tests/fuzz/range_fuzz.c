#include "fuzz.h"
#include "http/headers.h"
#include "input/byte_ranges.h"

static void check(sf_span header, int64_t size)
{
    sf_byte_ranges ranges;
    if (!sf_byte_ranges_parse(header, size, &ranges))
        return;
    REQUIRE(ranges.count <= SF_BYTE_RANGE_CAP);
    int64_t unclaimed = size;
    for (const sf_byte_range *range = ranges.items; range < ranges.items + ranges.count; range++) {
        REQUIRE(range->offset >= 0 && range->size > 0 && range->size <= size - range->offset);
        REQUIRE((unclaimed -= range->size) >= 0);
    }
}

/* The input is a Range header or a date, and is also tried cut short at every byte. */
static void fuzz(sf_arena *arena, sf_span input)
{
    static const int64_t sizes[] = { 0, 1, 1000, INT64_C(5) << 30, INT64_MAX };
    for (size_t end = 0; end <= input.size && end <= 512; end++)
        for (size_t i = 0; i < SF_COUNT(sizes); i++)
            check((sf_span){ input.data, end }, sizes[i]);

    int64_t date, again;
    char text[SF_HTTP_DATE_SIZE];
    if (sf_http_date_parse(input.data, &date) && date >= 0 && date < INT32_MAX)
        REQUIRE(sf_http_date_parse(sf_http_date(date, text), &again) && again == date);
}
