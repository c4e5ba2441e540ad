/* Lists of header fields, and what HTTP allows in them. */
#ifndef SF_HTTP_HEADERS_H
#define SF_HTTP_HEADERS_H

#include <sf/arena.h>

typedef struct sf_header {
    const char *name;
    const char *value;
} sf_header;

/* It borrows its names and values. Start with `{ .arena = arena }`. */
typedef struct sf_headers {
    sf_arena *arena;
    sf_header *items;
    size_t count;
    size_t capacity;
} sf_headers;

/* These append a header whose parts are known to be safe. A failure marks the arena. */
void sf_headers_add(sf_headers *headers, const char *name, const char *value);
void sf_headers_add_number(sf_headers *headers, const char *name, int64_t value);
void sf_headers_add_all(sf_headers *headers, const sf_header *items, size_t count);

/* Appends a copy of a header that came from the app. One that is not valid is a mistake. */
void sf_headers_add_checked(sf_headers *headers, const char *name, const char *value);

/* The first value with this name in any case, or NULL. */
const char *sf_headers_find(const sf_headers *headers, const char *name);

/* Whether the text is an HTTP token, as the name of a method, header or cookie must be. */
bool sf_is_token(const char *text);

/* Whether the text has no control character. False for NULL. */
bool sf_is_header_value(const char *text);

/* Writes a time as HTTP does, as in "Sun, 06 Nov 1994 08:49:37 GMT", and returns `text`. */
enum { SF_HTTP_DATE_SIZE = 32 };
const char *sf_http_date(int64_t seconds, char text[SF_HTTP_DATE_SIZE]);

/* Reads a time in any of HTTP's three formats. False for anything else, and for NULL. */
bool sf_http_date_parse(const char *text, int64_t *seconds);

#endif
