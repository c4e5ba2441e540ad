/* A view into text that somebody else owns, for parsers. */
#ifndef SF_BASE_SPAN_H
#define SF_BASE_SPAN_H

#include <endian.h>
#include <sf/common.h>
#include <string.h>
#include <strings.h>

#define SF_COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct sf_span {
    const char *data; /* NULL for no text at all, as opposed to empty text */
    size_t size;
} sf_span;

static inline sf_span sf_span_of(const char *text)
{
    return (sf_span){ text, text ? strlen(text) : 0 };
}

/* Drops ASCII white space from both ends. */
sf_span sf_span_trim(sf_span span);

/* Drops a UTF-8 byte order mark from the start. */
sf_span sf_span_without_mark(sf_span span);

/* Takes what comes before `separator` off `rest`. After the last piece `rest->data` is NULL. */
static inline sf_span sf_span_cut(sf_span *rest, char separator)
{
    sf_span piece = *rest;
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    if (found)
        piece.size = (size_t)(found - piece.data);
    *rest = found ? (sf_span){ found + 1, rest->size - piece.size - 1 } : (sf_span){ 0 };
    return piece;
}

static inline bool sf_span_equal(sf_span a, sf_span b)
{
    return a.size == b.size && (!a.data || !b.data || memcmp(a.data, b.data, a.size) == 0);
}

/* Compares with `word`, ignoring ASCII case. */
static inline bool sf_span_is(sf_span span, const char *word)
{
    return span.data && span.size == strlen(word) && strncasecmp(span.data, word, span.size) == 0;
}

enum { SF_DECIMAL_SIZE = 21 };

/* A number's digits without the cost of printf. They lie at the end of `room`, before a NUL. */
static inline sf_span sf_span_decimal(char room[SF_DECIMAL_SIZE], uint64_t number)
{
    char *end = room + SF_DECIMAL_SIZE - 1, *first = end;
    *end = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return (sf_span){ first, (size_t)(end - first) };
}

/* Reads a decimal integer with an optional sign, and nothing else. */
bool sf_span_to_int(sf_span span, int64_t *value);

/* strtod with a decimal point, also if the app has called setlocale. */
double sf_strtod(const char *text, char **end);

/* Reads true/false, 1/0, yes/no or on/off. */
bool sf_span_to_bool(sf_span span, bool *value);

/* Whether a list with commas between its items has `word`, ignoring ASCII case. */
bool sf_span_lists(sf_span list, const char *word);

/* Counts a list that ends in NULL, or is NULL. */
size_t sf_names_count(const char *const *names);

/* Whether `name` is among the first `count` names. */
bool sf_names_find(const char *const *names, size_t count, const char *name);

/* The bytes from `least` to `most`, but for up to five others than NUL. */
typedef struct sf_byte_set {
    unsigned char least, most, but[5];
} sf_byte_set;

static inline bool sf_byte_is_in(unsigned char byte, sf_byte_set set)
{
#pragma GCC unroll 5
    for (size_t i = 0; i < sizeof set.but; i++)
        if (set.but[i] && byte == set.but[i])
            return false;
    return byte >= set.least && byte <= set.most;
}

/* How many bytes at the start of the text are in the set. It looks at sixteen in one step. */
static inline size_t sf_span_count_in(sf_span text, sf_byte_set set)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    unsigned char block __attribute__((vector_size(16)));
    size_t count = 0;
    for (size_t last = text.size - sizeof block; text.size >= sizeof block;) {
        memcpy(&block, bytes + count, sizeof block);
        union {
            signed char each __attribute__((vector_size(16)));
            uint64_t halves[2];
        } out = { (block < set.least) | (block > set.most) };
#pragma GCC unroll 5
        for (size_t i = 0; i < sizeof set.but; i++)
            if (set.but[i])
                out.each |= block == set.but[i];
        if (out.halves[0])
            return count + (size_t)__builtin_ctzll(le64toh(out.halves[0])) / 8;
        if (out.halves[1])
            return count + 8 + (size_t)__builtin_ctzll(le64toh(out.halves[1])) / 8;
        if (count == last)
            return text.size;
        count = count + sizeof block < last ? count + sizeof block : last;
    }
    while (count < text.size && sf_byte_is_in(bytes[count], set))
        count++;
    return count;
}

#endif
