#include "mailer.h"

#include <string.h>
#include <time.h>

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 "

/* The longest line that mail allows, and the lengths at which encoded text is folded. */
enum { LINE_MAX_BYTES = 998, BODY_FOLD = 72, WORD_FOLD = 42 };

static bool is_printable_ascii(const char *text, const char *or_one_of)
{
    for (; *text; text++)
        if ((*text < ' ' || *text > '~') && !strchr(or_one_of, *text))
            return false;
    return true;
}

/* RFC 2047's encoded words, which are never split inside a character. */
static void add_words(sf_buffer *out, const char *text)
{
    sf_buffer_printf(out, "=?utf-8?q?");
    for (size_t start = out->size; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (out->size - start > WORD_FOLD && (byte & 0xc0) != 0x80) {
            sf_buffer_printf(out, "?=\r\n =?utf-8?q?");
            start = out->size;
        }
        if (byte <= ' ')
            sf_buffer_add(out, "_", 1);
        else
            sf_buffer_printf(out, strchr(PLAIN, byte) ? "%c" : "=%02X", byte);
    }
    sf_buffer_printf(out, "?=");
}

static void add_head(sf_buffer *out, const sf_mailer *mailer, const sf_letter *letter)
{
    /* strftime would name the month in the program's locale. */
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    time_t seconds = (time_t)(letter->queued_at / 1000);
    struct tm utc = { 0 };
    gmtime_r(&seconds, &utc);
    sf_buffer_printf(out, "Date: %d %.3s %d %02d:%02d:%02d +0000\r\nFrom: ", utc.tm_mday,
                     &months[3 * utc.tm_mon], 1900 + utc.tm_year, utc.tm_hour, utc.tm_min,
                     utc.tm_sec);

    const char *name = mailer->from_name;
    if (name[strspn(name, PLAIN "-_'")])
        add_words(out, name);
    else
        sf_buffer_printf(out, "%s", name);
    sf_buffer_printf(out, *name ? " <%s>\r\n" : "%s\r\n", mailer->from_address);

    const char *subject = letter->mail.subject;
    sf_buffer_printf(out, "To: %s\r\nSubject: ", letter->mail.to);
    if (is_printable_ascii(subject, "") && !strstr(subject, "=?") &&
        strlen(subject) <= LINE_MAX_BYTES - strlen("Subject: "))
        sf_buffer_printf(out, "%s", subject);
    else
        add_words(out, subject);

    sf_buffer_printf(out, "\r\nMessage-ID: <%s%s>\r\nAuto-Submitted: auto-generated\r\n",
                     letter->token, strrchr(mailer->from_address, '@'));
    if (letter->mail.language)
        sf_buffer_printf(out, "Content-Language: %s\r\n", letter->mail.language);
}

static bool has_overlong_line(const char *text)
{
    for (size_t size; *text; text += size + (text[size] != '\0'))
        if ((size = strcspn(text, "\r\n")) > LINE_MAX_BYTES)
            return true;
    return false;
}

static void add_quoted_printable(sf_buffer *out, const char *line, size_t size)
{
    for (size_t i = 0, start = out->size; i < size; i++) {
        unsigned char byte = (unsigned char)line[i];
        if (out->size - start > BODY_FOLD) {
            sf_buffer_add(out, "=\r\n", 3);
            start = out->size;
        }
        if (byte == ' ' ? i + 1 < size : byte > ' ' && byte <= '~' && byte != '=')
            sf_buffer_add(out, &byte, 1);
        else
            sf_buffer_printf(out, "=%02X", byte);
    }
}

const char *sf_mail_compose(sf_arena *arena, const sf_mailer *mailer, const sf_letter *letter,
                            bool eight_bit)
{
    const char *body = letter->mail.body;
    bool ascii = is_printable_ascii(body, "\t\r\n");
    bool quoted = !(ascii || eight_bit) || has_overlong_line(body);

    sf_buffer out = { .arena = arena };
    add_head(&out, mailer, letter);
    sf_buffer_printf(&out,
                     "MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n"
                     "Content-Transfer-Encoding: %s\r\n\r\n",
                     quoted  ? "quoted-printable"
                     : ascii ? "7bit"
                             : "8bit");
    while (*body) {
        size_t size = strcspn(body, "\r\n");
        if (quoted)
            add_quoted_printable(&out, body, size);
        else
            sf_buffer_add(&out, body, size);
        sf_buffer_add(&out, "\r\n", 2);
        body += size;
        body += *body == '\r';
        body += *body == '\n';
    }
    return sf_buffer_text(&out);
}

const char *sf_mail_site_host(sf_app *app)
{
    const char *host = strstr(sf_app_base_url(app), "://");
    host = host ? host + 3 : "";
    size_t size = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":/");
    return sf_arena_printf(sf_app_arena(app), "%.*s", (int)size, host);
}
