/* Unicode text. Input that is not valid UTF-8 gives NULL, and so does NULL. */
#ifndef SF_TEXT_H
#define SF_TEXT_H

#include <sf/arena.h>

SF_BEGIN_DECLS

/* Counts code points. NULL has none. */
size_t sf_text_length(const char *text);

/* Returns the text without white space or a byte order mark at either end. */
const char *sf_text_trim(sf_arena *arena, const char *text);

/* Whether nothing of the text would show: it is NULL, or all spaces and invisible characters. */
bool sf_text_is_blank(const char *text);

/* Returns the text in Normalization Form C. */
const char *sf_text_nfc(sf_arena *arena, const char *text);

/* Returns it in Form D, with accents apart from their letters, as macOS names its files. */
const char *sf_text_nfd(sf_arena *arena, const char *text);

/* Returns the text trimmed, lower-cased and in NFC: the form in which emails are compared. */
const char *sf_text_canonical(sf_arena *arena, const char *text);

/* Returns only the letters and digits of a typed code, in lower case and with the digits 0 to 9. */
const char *sf_text_plain_code(sf_arena *arena, const char *text);

/* Whether the text is one bare address of at most 254 bytes that is safe in a mail header. */
bool sf_text_is_email(const char *text);

/*
 * Returns the address with an international domain in punycode, as mail servers want it. Whatever
 * is no address, or has a domain that IDNA refuses, comes back as it is.
 */
const char *sf_text_email_ascii(sf_arena *arena, const char *email);

/*
 * Likewise, but with the domain in Unicode. Given the result of sf_text_canonical, it returns the
 * same text for every spelling of a domain.
 */
const char *sf_text_email_unicode(sf_arena *arena, const char *email);

/* Returns the text with all but RFC 3986's unreserved characters percent-encoded. */
const char *sf_text_url_encode(sf_arena *arena, const char *text);

SF_END_DECLS

#endif
