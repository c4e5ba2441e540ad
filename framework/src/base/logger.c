#include "base/logger.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { VALUE_CAP = 2048, LINE_CAP = 2 * VALUE_CAP, LINES_A_SECOND = 10 };

/* On the stack, so that running out of memory can be logged too. */
typedef struct line {
    char text[LINE_CAP];
    size_t size;
} line;

static void add(line *out, const char *text)
{
    size_t size = strnlen(text, LINE_CAP - 1 - out->size);
    memcpy(out->text + out->size, text, size);
    out->size += size;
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
static void add_escaped(line *out, const char *text, bool quoted)
{
    size_t end = out->size + VALUE_CAP < LINE_CAP - 512 ? out->size + VALUE_CAP : LINE_CAP - 512;
    add(out, quoted ? "\"" : "");
    while (*text && out->size < end) {
        size_t size = printable((const unsigned char *)text);
        if (size == 0) {
            out->size +=
                (size_t)snprintf(out->text + out->size, 7, "\\u%04x", (unsigned char)*text++);
            continue;
        }
        if (quoted && (*text == '"' || *text == '\\'))
            out->text[out->size++] = '\\';
        while (size--)
            out->text[out->size++] = *text++;
    }
    add(out, quoted ? "\"" : "");
}

static void add_time(line *out)
{
    int64_t now = sf_clock_wall(NULL);
    time_t seconds = now / 1000;
    struct tm utc;
    out->size += strftime(out->text + out->size, 32, "%FT%T", gmtime_r(&seconds, &utc));
    out->size += (size_t)snprintf(out->text + out->size, 8, ".%03dZ", (int)(now % 1000));
}

static void add_field(line *out, const sf_log_field *field, bool json)
{
    add(out, json ? ",\"" : " ");
    add(out, field->name);
    add(out, json ? "\":" : "=");
    if (field->text) {
        add_escaped(out, field->text, json || strpbrk(field->text, " \""));
    } else {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, field->number);
        add(out, number);
    }
}

void sf_logger_write(const sf_logger *logger, sf_log_level level, const char *message,
                     const sf_log_field *fields)
{
    static const char *const names[] = { "debug", "info", "warn", "error" };
    static const char *const labels[] = { " DEBUG ", " INFO  ", " WARN  ", " ERROR " };
    if (level < logger->level || level > SF_LOG_ERROR)
        return;

    line out;
    out.size = 0;
    add(&out, logger->json ? "{\"time\":\"" : "");
    add_time(&out);
    if (logger->json) {
        add(&out, "\"");
        add_field(&out, &(sf_log_field){ .name = "level", .text = names[level] }, true);
        add_field(&out, &(sf_log_field){ .name = "message", .text = message }, true);
    } else {
        add(&out, labels[level]);
        add_escaped(&out, message, false);
    }
    for (; fields && fields->name; fields++)
        add_field(&out, fields, logger->json);
    add(&out, logger->json ? "}" : "");

    out.text[out.size] = logger->sink.write ? '\0' : '\n';
    if (logger->sink.write)
        logger->sink.write(logger->sink.data, level, out.text);
    else
        fwrite(out.text, 1, out.size + 1, stderr);
}

void sf_logger_vprintf(const sf_logger *logger, sf_log_level level, const sf_log_field *fields,
                       const char *format, va_list args)
{
    char message[VALUE_CAP];
    if (level < logger->level)
        return;
    vsnprintf(message, sizeof message, format, args);
    sf_logger_write(logger, level, message, fields);
}

void sf_logger_printf(const sf_logger *logger, sf_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_logger_vprintf(logger, level, NULL, format, args);
    va_end(args);
}

bool sf_log_gate_pass(sf_log_gate *gate, int64_t now_ms, int64_t *skipped)
{
    int64_t second = now_ms / 1000;
    if (gate->second != second && atomic_exchange(&gate->second, second) != second)
        gate->lines = 0;
    if (gate->lines++ >= LINES_A_SECOND) {
        gate->skipped++;
        return false;
    }
    *skipped = atomic_exchange(&gate->skipped, 0);
    return true;
}
