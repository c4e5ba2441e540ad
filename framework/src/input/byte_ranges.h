/* The Range header (RFC 9110, section 14). */
#ifndef SF_INPUT_BYTE_RANGES_H
#define SF_INPUT_BYTE_RANGES_H

#include "base/span.h"

enum { SF_BYTE_RANGE_CAP = 16 };

typedef struct sf_byte_range {
    int64_t offset;
    int64_t size;
} sf_byte_range;

typedef struct sf_byte_ranges {
    sf_byte_range items[SF_BYTE_RANGE_CAP];
    size_t count;
} sf_byte_ranges;

/*
 * Finds the parts of `size` bytes that the header asks for, in its order; there may be none.
 * Returns false if the whole is to be sent instead: the header is not valid, names too many
 * ranges, or asks for more bytes than there are.
 */
bool sf_byte_ranges_parse(sf_span header, int64_t size, sf_byte_ranges *ranges);

#endif
