#include "http/headers.h"

#include "base/arena.h"
#include "base/scope.h"
#include "base/span.h"

#include <locale.h>
#include <stdio.h>
#include <time.h>

void sf_headers_add_all(sf_headers *headers, const sf_header *items, size_t count)
{
    if (count > headers->capacity - headers->count) {
        size_t capacity = 2 * headers->capacity + count + 7;
        sf_header *grown = sf_arena_alloc(headers->arena, capacity * sizeof *grown);
        if (!grown)
            return;
        if (headers->count)
            memcpy(grown, headers->items, headers->count * sizeof *grown);
        headers->items = grown;
        headers->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++)
        headers->items[headers->count++] = items[i];
}

void sf_headers_add(sf_headers *headers, const char *name, const char *value)
{
    if (headers->count < headers->capacity)
        headers->items[headers->count++] = (sf_header){ name, value };
    else
        sf_headers_add_all(headers, &(sf_header){ name, value }, 1);
}

void sf_headers_add_number(sf_headers *headers, const char *name, int64_t value)
{
    char *room = sf_arena_alloc(headers->arena, SF_DECIMAL_SIZE);
    if (room)
        sf_headers_add(headers, name, sf_span_decimal(room, (uint64_t)value).data);
}

static bool frames_the_response(const char *name)
{
    return strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0 ||
           strcasecmp(name, "Connection") == 0 || strcasecmp(name, "Date") == 0;
}

void sf_headers_add_checked(sf_headers *headers, const char *name, const char *value)
{
    sf_arena *arena = headers->arena;
    if (!sf_is_token(name))
        sf_mistake(arena, "a header's name has a character that HTTP forbids");
    else if (frames_the_response(name))
        sf_mistake(arena, "the header %s is the server's to set", name);
    else if (!sf_is_header_value(value))
        sf_mistake(arena, "the header %s is NULL or has a control character", name);
    else if ((name = sf_arena_copy(arena, name, strlen(name))) &&
             (value = sf_arena_copy(arena, value, strlen(value))))
        sf_headers_add(headers, name, value);
}

const char *sf_headers_find(const sf_headers *headers, const char *name)
{
    for (size_t i = 0; i < headers->count; i++)
        if (strcasecmp(headers->items[i].name, name) == 0)
            return headers->items[i].value;
    return NULL;
}

bool sf_is_token(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
    return text && *text && !text[strspn(text, allowed)];
}

bool sf_is_header_value(const char *text)
{
    for (const char *c = text; c && *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            return false;
    return text != NULL;
}

/* strftime would follow the locale, if the app has set one. */
const char *sf_http_date(int64_t seconds, char text[SF_HTTP_DATE_SIZE])
{
    struct tm utc = { 0 };
    gmtime_r(&(time_t){ (time_t)seconds }, &utc);
    snprintf(text, SF_HTTP_DATE_SIZE, "%.3s, %02u %.3s %04u %02u:%02u:%02u GMT",
             &"SunMonTueWedThuFriSat"[3 * utc.tm_wday], (unsigned)utc.tm_mday % 100,
             &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * utc.tm_mon],
             (unsigned)(utc.tm_year + 1900) % 10000, (unsigned)utc.tm_hour % 100,
             (unsigned)utc.tm_min % 100, (unsigned)utc.tm_sec % 100);
    return text;
}

/* Only the C locale has HTTP's names for days and months. */
bool sf_http_date_parse(const char *text, int64_t *seconds)
{
    static const char *const formats[] = { "%a, %d %b %Y %T GMT", "%a, %d-%b-%y %T GMT",
                                           "%a %b %d %T %Y" };
    locale_t plain = text ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!plain)
        return false;

    locale_t before = uselocale(plain);
    bool valid = false;
    for (size_t i = 0; i < sizeof formats / sizeof *formats && !valid; i++) {
        struct tm utc = { 0 };
        const char *end = strptime(text, formats[i], &utc);
        valid = end && !*end;
        *seconds = timegm(&utc);
        if (*seconds == -1 && utc.tm_year > 70)
            *seconds = INT32_MAX; /* later than a 32-bit time_t can tell */
    }
    uselocale(before);
    freelocale(plain);
    return valid;
}
