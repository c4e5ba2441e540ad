#include "base/clock.h"
#include "base/span.h"

#include <stdio.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const struct {
    const char *names;
    double ms;
} units[] = {
    { "ms msec msecs millisecond milliseconds", 1 },
    { "s sec secs second seconds", 1e3 },
    { "m min mins minute minutes", 60e3 },
    { "h hr hrs hour hours", 3600e3 },
    { "d day days", 24 * 3600e3 },
    { "w week weeks", 7 * 24 * 3600e3 },
    { "y yr yrs year years", 365 * 24 * 3600e3 },
};

/* Takes the next run of `characters`, and the spaces after it, off `text`. */
static sf_span take(const char **text, const char *characters)
{
    sf_span run = { *text, strspn(*text, characters) };
    *text += run.size + strspn(*text + run.size, SPACES);
    return run;
}

static double unit_ms(sf_span word)
{
    for (size_t i = 0; i < SF_COUNT(units); i++) {
        for (sf_span names = sf_span_of(units[i].names); names.data;) {
            sf_span name = sf_span_cut(&names, ' ');
            if (name.size == word.size && strncasecmp(name.data, word.data, word.size) == 0)
                return units[i].ms;
        }
    }
    return 0;
}

/* Negative if it is no number. strtod would follow the locale, and take "1e3" and "inf". */
static double decimal(sf_span fraction)
{
    sf_span whole = sf_span_cut(&fraction, '.');
    double value = 0;
    double scale = 1;

    if (whole.size + fraction.size == 0)
        return -1;
    for (size_t i = 0; i < whole.size; i++)
        value = value * 10 + (whole.data[i] - '0');
    for (size_t i = 0; i < fraction.size; i++) {
        if (fraction.data[i] == '.')
            return -1;
        scale /= 10;
        value += scale * (fraction.data[i] - '0');
    }
    return value;
}

sf_status sf_duration_parse(const char *text, int64_t *ms, sf_error *error)
{
    const char *whole = text ? text : "";
    const char *rest = whole + strspn(whole, SPACES);
    double sum = 0;

    do {
        double count = decimal(take(&rest, DIGITS "."));
        double unit = unit_ms(take(&rest, LETTERS));
        if (count < 0 || unit == 0)
            return sf_fail(
                error, SF_INVALID,
                "\"%.80s\" is not a duration: give numbers with units, such as 30s or 1h30m",
                whole);
        sum += count * unit;
    } while (*rest);

    if (sum > (double)SF_TEN_YEARS_MS)
        return sf_fail(error, SF_INVALID, "\"%.80s\" is longer than ten years", whole);
    *ms = (int64_t)(sum * 2 + 1) / 2;
    return SF_OK;
}

sf_status sf_seconds_or_duration(const char *text, int64_t *ms, sf_error *error)
{
    char seconds[32];
    bool bare = strlen(text) < sizeof seconds - 1 && !text[strspn(text, DIGITS ".")];
    snprintf(seconds, sizeof seconds, "%ss", text);
    return sf_duration_parse(bare ? seconds : text, ms, error);
}
