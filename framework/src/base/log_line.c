/* Nothing here calls printf or gmtime, which are slow for every request and unsafe in a crash. */
#include "base/log_line.h"

#include <string.h>

enum { DAY_MS = 24 * 3600 * 1000 };

static inline void add_bytes(sf_log_line *out, const char *bytes, size_t size)
{
    size_t room = SF_LOG_LINE_CAP - 1 - out->size;
    if (size <= room) /* for a literal this is a move or two */
        memcpy(out->text + out->size, bytes, size);
    else
        memcpy(out->text + out->size, bytes, size = room);
    out->size += size;
}

static inline void add(sf_log_line *out, const char *text)
{
    add_bytes(out, text, strlen(text));
}

/* Adds `before`, and then the number with zeros in front up to `width` digits. */
static inline void add_number(sf_log_line *out, const char *before, uint64_t number, int width)
{
    char digits[20];
    size_t first = sizeof digits;
    for (; number || width > 0; number /= 10, width--)
        digits[--first] = (char)('0' + number % 10);
    add(out, before);
    add_bytes(out, digits + first, sizeof digits - first);
}

/* The length of the printable UTF-8 character that starts at `c`, or 0. */
static size_t printable(const unsigned char *c)
{
    if (*c < 0x80)
        return *c >= ' ' && *c != 0x7f;
    size_t size = *c < 0xe0 ? 2 : *c < 0xf0 ? 3 : 4;
    unsigned low = *c == 0xc2 || *c == 0xe0 ? 0xa0 : *c == 0xf0 ? 0x90 : 0x80;
    unsigned high = *c == 0xed ? 0x9f : *c == 0xf4 ? 0x8f : 0xbf;
    if (*c < 0xc2 || *c > 0xf4 || c[1] < low || c[1] > high)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((c[i] & 0xc0) != 0x80)
            return 0;
    return size;
}

/* Cuts the text short where the rest of the line would otherwise have no room. */
static void add_escaped(sf_log_line *out, const char *text, bool quoted)
{
    enum { LAST = SF_LOG_LINE_CAP - 512 };
    const char *end =
        out->text + (out->size + SF_LOG_VALUE_CAP < LAST ? out->size + SF_LOG_VALUE_CAP : LAST);
    if (quoted)
        add(out, "\"");

    char *next = out->text + out->size;
    for (char c; (c = *text) && next < end;) {
        if (c > '"' && c < 0x7f && c != '\\') {
            *next++ = c;
            text++;
            continue;
        }
        size_t size = printable((const unsigned char *)text);
        if (size == 0) {
            unsigned char byte = (unsigned char)*text++;
            next = stpcpy(next, "\\u00");
            *next++ = "0123456789abcdef"[byte >> 4];
            *next++ = "0123456789abcdef"[byte & 15];
            continue;
        }
        if (quoted && (*text == '"' || *text == '\\'))
            *next++ = '\\';
        do
            *next++ = *text++;
        while (--size);
    }
    out->size = (size_t)(next - out->text);
    if (quoted)
        add(out, "\"");
}

static unsigned days_of_year(unsigned year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 366 : 365;
}

static void add_date(sf_log_line *out, unsigned days_since_1970)
{
    /* No year is shorter than 365 days, so the guess is right or a little too late. */
    unsigned year = 1970 + days_since_1970 / 365;
    unsigned leap_days = (year - 1969) / 4 - (year - 1901) / 100 + (year - 1601) / 400;
    int day = (int)(days_since_1970 % 365) - (int)leap_days;
    while (day < 0)
        day += (int)days_of_year(--year);

    const int months[] = { 31, (int)days_of_year(year) - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30 };
    unsigned month = 0;
    while (month < 11 && day >= months[month])
        day -= months[month++];
    add_number(out, "", year, 4);
    add_number(out, "-", month + 1, 2);
    add_number(out, "-", (unsigned)day + 1, 2);
}

/* Most lines fall in the same second as the thread's last, and so repeat its text. */
static void add_time(sf_log_line *out, int64_t wall_ms)
{
    static _Thread_local int64_t second = -1;
    static _Thread_local char text[sizeof "2000-01-01T00:00:00" - 1];
    unsigned ms = (unsigned)(wall_ms % DAY_MS);
    size_t start = out->size;
    if (wall_ms / 1000 == second) {
        add_bytes(out, text, sizeof text);
    } else {
        add_date(out, (unsigned)(wall_ms / DAY_MS));
        add_number(out, "T", ms / 3600000, 2);
        add_number(out, ":", ms / 60000 % 60, 2);
        add_number(out, ":", ms / 1000 % 60, 2);
        memcpy(text, out->text + start, sizeof text);
        second = out->size - start == sizeof text ? wall_ms / 1000 : -1;
    }
    add_number(out, ".", ms % 1000, 3);
    add(out, "Z");
}

static void add_field(sf_log_line *out, const sf_log_field *field, bool json)
{
    add_bytes(out, json ? ",\"" : " ", json ? 2 : 1);
    add(out, field->name);
    add_bytes(out, json ? "\":" : "=", json ? 2 : 1);
    if (field->text)
        add_escaped(out, field->text, json || strpbrk(field->text, " \""));
    else if (field->number < 0)
        add_number(out, "-", -(uint64_t)field->number, 1);
    else
        add_number(out, "", (uint64_t)field->number, 1);
}

void sf_log_line_format(sf_log_line *out, bool json, int64_t wall_ms, sf_log_level level,
                        const char *message, const sf_log_field *fields)
{
    static const char *const names[] = { "debug", "info", "warn", "error" };
    static const char *const labels[] = { " DEBUG ", " INFO  ", " WARN  ", " ERROR " };

    out->size = 0;
    add(out, json ? "{\"time\":\"" : "");
    add_time(out, wall_ms);
    if (json) {
        add(out, "\",\"level\":\"");
        add(out, names[level]);
        add(out, "\",\"message\":");
    } else {
        add(out, labels[level]);
    }
    add_escaped(out, message, json);
    for (; fields && fields->name; fields++)
        add_field(out, fields, json);
    add(out, json ? "}" : "");
    out->text[out->size++] = '\n';
}
