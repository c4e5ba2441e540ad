#include "base/span.h"

#include <locale.h>
#include <stdlib.h>

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

sf_span sf_span_trim(sf_span span)
{
    while (span.size && is_space(span.data[span.size - 1]))
        span.size--;
    while (span.size && is_space(*span.data))
        span = (sf_span){ span.data + 1, span.size - 1 };
    return span;
}

sf_span sf_span_without_mark(sf_span span)
{
    bool marked = span.size >= 3 && memcmp(span.data, "\xef\xbb\xbf", 3) == 0;
    return marked ? (sf_span){ span.data + 3, span.size - 3 } : span;
}

bool sf_span_to_int(sf_span span, int64_t *value)
{
    bool negative = span.size && *span.data == '-';
    size_t first = span.size && (negative || *span.data == '+');
    int64_t sum = 0;

    for (size_t i = first; i < span.size; i++) {
        int digit = span.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum))
            return false;
    }
    *value = sum;
    return span.size > first;
}

double sf_strtod(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", 0); /* glibc has it ready, so this cannot fail */
    double number = strtod_l(text, end, plain);
    freelocale(plain);
    return number;
}

bool sf_span_to_bool(sf_span span, bool *value)
{
    static const char *const words[] = { "false", "true", "0", "1", "no", "yes", "off", "on" };
    for (size_t i = 0; i < SF_COUNT(words); i++) {
        if (sf_span_is(span, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

bool sf_span_lists(sf_span list, const char *word)
{
    while (list.data)
        if (sf_span_is(sf_span_trim(sf_span_cut(&list, ',')), word))
            return true;
    return false;
}

size_t sf_names_count(const char *const *names)
{
    size_t count = 0;
    while (names && names[count])
        count++;
    return count;
}

bool sf_names_find(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}
