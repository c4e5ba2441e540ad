#include "i18n/text.h"

#include "base/arena.h"
#include "loaded/idn2.h"

#include <idn2.h>
#include <utf8proc.h>

enum { BYTE_ORDER_MARK = 0xfeff, NEXT_LINE = 0x85, SIGMA = 0x3c3, FINAL_SIGMA = 0x3c2 };
enum { BLANK_BRAILLE = 0x2800 };

/* No script needs more combining marks in a row (Unicode's stream-safe format). */
enum { MOST_MARKS = 30 };

/* Takes one code point off text that is not empty. Negative, taking nothing, if it is not UTF-8. */
static int32_t take(sf_span *text)
{
    int32_t point = (unsigned char)*text->data;
    utf8proc_ssize_t size = 1;
    if (point >= 0x80)
        size = utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &point);
    if (size < 0)
        return -1;
    *text = (sf_span){ text->data + size, text->size - (size_t)size };
    return point;
}

bool sf_text_is_valid(sf_span bytes)
{
    while (bytes.size) {
        if ((signed char)*bytes.data > 0) {
            size_t ascii = sf_span_count_in(bytes, (sf_byte_set){ .least = 1, .most = 0x7f });
            bytes = (sf_span){ bytes.data + ascii, bytes.size - ascii };
        } else if (take(&bytes) <= 0) {
            return false;
        }
    }
    return true;
}

static bool is_usable(const char *text)
{
    return text && sf_text_is_valid(sf_span_of(text));
}

size_t sf_text_length(const char *text)
{
    size_t count = 0;
    for (; text && *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static bool is_between(int32_t point, utf8proc_category_t first, utf8proc_category_t last)
{
    utf8proc_category_t category = utf8proc_category(point);
    return category >= first && category <= last;
}

static bool is_space(int32_t point)
{
    if (point < 0x80)
        return point == ' ' || (point >= '\t' && point <= '\r');
    return point == NEXT_LINE || point == BYTE_ORDER_MARK ||
           is_between(point, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

static bool is_mark(int32_t point)
{
    return is_between(point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME);
}

static sf_span trim(const char *text)
{
    sf_span kept = { text, 0 };
    for (sf_span rest = sf_span_of(text); rest.size;) {
        if (!is_space(take(&rest)))
            kept.size = (size_t)(rest.data - kept.data);
        else if (!kept.size)
            kept.data = rest.data;
    }
    return kept;
}

const char *sf_text_trim(sf_arena *arena, const char *text)
{
    if (!is_usable(text))
        return NULL;
    sf_span kept = trim(text);
    return sf_arena_copy(arena, kept.data, kept.size);
}

static bool is_invisible(int32_t point)
{
    return is_space(point) || point == BLANK_BRAILLE || utf8proc_get_property(point)->ignorable ||
           utf8proc_category(point) == UTF8PROC_CATEGORY_CC;
}

bool sf_text_is_blank(const char *text)
{
    for (sf_span rest = sf_span_of(text); rest.size;) {
        int32_t point = take(&rest);
        if (point < 0 || !is_invisible(point))
            return false;
    }
    return true;
}

/* utf8proc sorts a run of marks in quadratic time, so it is given a long run in pieces. */
static sf_span take_piece(sf_span *text)
{
    const char *start = text->data;
    for (int marks = 0; text->size && marks < MOST_MARKS;)
        marks = is_mark(take(text)) ? marks + 1 : 0;
    return (sf_span){ start, (size_t)(text->data - start) };
}

/* A capital sigma that ends a word has a lower case of its own. */
static void lower_case(int32_t *points, utf8proc_ssize_t count)
{
    bool after_letter = false;
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        int32_t lower = utf8proc_tolower(points[i]);
        bool final = lower == SIGMA && points[i] != SIGMA && after_letter &&
                     !is_between(points[i + 1], UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT);
        points[i] = final ? FINAL_SIGMA : lower;
        if (!is_mark(lower))
            after_letter = is_between(lower, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT);
    }
}

typedef enum text_form { COMPOSED, COMPOSED_LOWER, DECOMPOSED } text_form;

static const char *normalise_unicode(sf_arena *arena, sf_span text, text_form form)
{
    /* A character decomposes into fewer than two code points for each of its bytes. */
    utf8proc_ssize_t capacity = 2 * (utf8proc_ssize_t)text.size;
    int32_t *points = sf_arena_alloc(arena, ((size_t)capacity + 1) * sizeof *points);
    if (!points)
        return NULL;

    utf8proc_ssize_t count = 0;
    while (text.size) {
        sf_span piece = take_piece(&text);
        count += utf8proc_decompose((const uint8_t *)piece.data, (utf8proc_ssize_t)piece.size,
                                    points + count, capacity - count, UTF8PROC_DECOMPOSE);
    }
    if (form == COMPOSED_LOWER)
        lower_case(points, count);
    utf8proc_reencode(points, count, form == DECOMPOSED ? 0 : UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    return (const char *)points;
}

static const char *normalise(sf_arena *arena, sf_span text, text_form form)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] & 0x80)
            return normalise_unicode(arena, text, form);

    char *copy = sf_arena_copy(arena, text.data, text.size);
    for (char *c = copy; form == COMPOSED_LOWER && c && *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return copy;
}

const char *sf_text_nfc(sf_arena *arena, const char *text)
{
    return is_usable(text) ? normalise(arena, sf_span_of(text), COMPOSED) : NULL;
}

const char *sf_text_nfd(sf_arena *arena, const char *text)
{
    return is_usable(text) ? normalise(arena, sf_span_of(text), DECOMPOSED) : NULL;
}

const char *sf_text_canonical(sf_arena *arena, const char *text)
{
    return is_usable(text) ? normalise(arena, trim(text), COMPOSED_LOWER) : NULL;
}

/* Unicode gives each script's digits as a run from zero to nine, and some runs touch. */
static int32_t ascii_digit(int32_t digit)
{
    int32_t first = digit;
    while (utf8proc_category(first - 1) == UTF8PROC_CATEGORY_ND)
        first--;
    return '0' + (digit - first) % 10;
}

const char *sf_text_plain_code(sf_arena *arena, const char *text)
{
    enum { LONGEST_DECOMPOSITION = 18 };
    if (!is_usable(text))
        return NULL;
    sf_buffer code = { .arena = arena };
    for (sf_span rest = sf_span_of(text); rest.size;) {
        int32_t parts[LONGEST_DECOMPOSITION] = { 0 };
        utf8proc_decompose_char(take(&rest), parts, LONGEST_DECOMPOSITION,
                                UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, NULL);
        if (utf8proc_category(parts[0]) == UTF8PROC_CATEGORY_ND)
            parts[0] = ascii_digit(parts[0]);
        else if (!is_between(parts[0], UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO))
            continue;
        uint8_t bytes[4];
        sf_buffer_add(&code, bytes, (size_t)utf8proc_encode_char(parts[0], bytes));
    }
    return sf_buffer_text(&code);
}

static bool is_alphanumeric(int32_t point)
{
    return (point >= '0' && point <= '9') || ((point | 0x20) >= 'a' && (point | 0x20) <= 'z');
}

/* Whether the text is words between single dots, of visible characters and those in `symbols`. */
static bool is_dotted(sf_span text, const char *symbols)
{
    int32_t previous = '.';
    while (text.size) {
        int32_t point = take(&text);
        bool allowed = point == '.' ? previous != '.'
                       : point >= 0x80
                           ? !is_between(point, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_CO)
                           : is_alphanumeric(point) || strchr(symbols, point);
        if (!allowed)
            return false;
        previous = point;
    }
    return previous != '.';
}

bool sf_text_is_email(const char *text)
{
    /* Mail clients would decode "=?" as the start of an encoded word, and show another address. */
    if (!text || strnlen(text, 255) > 254 || !is_usable(text) || strstr(text, "=?"))
        return false;
    sf_span domain = sf_span_of(text);
    sf_span local = sf_span_cut(&domain, '@');
    return is_dotted(local, "!#$%&'*+-/=?^_`{|}~") && is_dotted(domain, "-");
}

/* Frees `domain`, which libidn2 made. IDNA maps some characters to ones that no address has. */
static const char *with_domain(sf_arena *arena, const char *email, char *domain)
{
    const char *changed =
        sf_arena_printf(arena, "%.*s@%s", (int)strcspn(email, "@"), email, domain);
    idn2_free(domain);
    return sf_text_is_email(changed) ? changed : email;
}

const char *sf_text_email_ascii(sf_arena *arena, const char *email)
{
    const char *domain = sf_text_is_email(email) ? strchr(email, '@') + 1 : "";
    char *ascii;
    /* Transitional processing would turn "ß" into "ss", which is somebody else's domain. */
    if (sf_text_length(domain) == strlen(domain) || !sf_library_use(&libidn2, arena) ||
        idn2_to_ascii_8z(domain, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK)
        return email;
    return with_domain(arena, email, ascii);
}

const char *sf_text_email_unicode(sf_arena *arena, const char *email)
{
    const char *ascii = sf_text_email_ascii(arena, email);
    char *domain;
    if (!ascii || !strstr(ascii, "xn--") || !sf_text_is_email(ascii) ||
        !sf_library_use(&libidn2, arena) ||
        idn2_to_unicode_8z8z(strchr(ascii, '@') + 1, &domain, 0) != IDN2_OK)
        return ascii;
    /* Punycode can also spell what IDNA would map to another domain. */
    const char *unicode = with_domain(arena, ascii, domain);
    return strcmp(sf_text_email_ascii(arena, unicode), ascii) == 0 ? unicode : ascii;
}

const char *sf_text_url_encode(sf_arena *arena, const char *text)
{
    static const char digits[] = "0123456789ABCDEF";
    char *encoded = is_usable(text) ? sf_arena_alloc(arena, 3 * strlen(text) + 1) : NULL;
    for (char *out = encoded; out && *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (is_alphanumeric(byte) || strchr("-._~", byte)) {
            *out++ = *text;
        } else {
            *out++ = '%';
            *out++ = digits[byte / 16];
            *out++ = digits[byte % 16];
        }
    }
    return encoded;
}
