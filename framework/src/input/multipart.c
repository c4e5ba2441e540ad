#include "input/multipart.h"

#include "i18n/text.h"

#include <sf/text.h>

enum { BOUNDARY_CAP = 70 /* RFC 2046 */, WINDOW = 16 << 10, LONGEST_NORMALISED_NAME = 1024 };

typedef enum place {
    PREAMBLE,
    DELIMITED, /* straight after a delimiter */
    CLOSING,   /* after the first dash of the two that end the body */
    PADDING,   /* the rest of a delimiter's line */
    HEAD,
    TEXT,
    FILE_CONTENT,
    EPILOGUE
} place;

struct sf_multipart {
    sf_multipart_options options;
    const char *whole; /* the body, if it is all in memory; files then point into it */
    sf_fault fault;
    place place;
    int64_t offset;  /* in the body, of the next byte to be taken */
    int64_t counted; /* against the cap */

    sf_buffer head;
    bool line_is_blank;
    sf_span name; /* points into `head` */
    sf_buffer text;
    sf_upload file;

    char delimiter[BOUNDARY_CAP + 4];
    size_t delimiter_size;
    char window[WINDOW]; /* between feeds, it holds what may be the start of a delimiter */
    size_t held;
};

static sf_span after(sf_span span, size_t count)
{
    return (sf_span){ span.data + count, span.size - count };
}

/*
 * Takes a value off `rest`, with the semicolon after it. Quotes may hold semicolons. Some clients
 * put a backslash before a quote, but a browser's name may end in one, so the last quote closes.
 */
static sf_span take_value(sf_span *rest)
{
    *rest = sf_span_trim(*rest);
    if (!rest->size || *rest->data != '"')
        return sf_span_trim(sf_span_cut(rest, ';'));

    size_t end = 1, last_quote = 0;
    for (; end < rest->size && (rest->data[end] != '"' || rest->data[end - 1] == '\\'); end++)
        last_quote = rest->data[end] == '"' ? end : last_quote;
    if (end == rest->size && last_quote)
        end = last_quote;
    sf_span value = { rest->data + 1, end - 1 };
    *rest = after(*rest, end);
    sf_span_cut(rest, ';');
    return value;
}

/* Finds `name` in `a=1; name="b"`. The data is NULL if it is not there. */
static sf_span parameter(sf_span parameters, const char *name)
{
    while (parameters.size) {
        bool wanted = sf_span_is(sf_span_trim(sf_span_cut(&parameters, '=')), name);
        sf_span value = take_value(&parameters);
        if (wanted)
            return value;
    }
    return (sf_span){ 0 };
}

bool sf_is_windows_path(sf_span name)
{
    return name.size && (name.data[0] == '\\' || memmem(name.data, name.size, "..\\", 3) ||
                         (name.size > 2 && name.data[1] == ':' && name.data[2] == '\\') ||
                         (name.size > 1 && name.data[0] == '.' && name.data[1] == '\\'));
}

static sf_span after_last(sf_span text, char separator)
{
    const char *found = text.size ? memrchr(text.data, separator, text.size) : NULL;
    return found ? after(text, (size_t)(found + 1 - text.data)) : text;
}

/*
 * The name as its user sees it. A browser sends a quote as %22, and macOS keeps accents apart from
 * their letters. %0A and %0D stay as they are, since a line break is of no use in a name.
 */
static const char *read_filename(sf_arena *arena, sf_span sent)
{
    sf_buffer text = { .arena = arena };
    while (sent.size) {
        size_t escape = sent.size >= 3 && memcmp(sent.data, "%22", 3) == 0    ? 3
                        : sent.size >= 2 && memcmp(sent.data, "\\\"", 2) == 0 ? 2
                                                                              : 0;
        sf_buffer_add(&text, escape ? "\"" : sent.data, 1);
        sent = after(sent, escape ? escape : 1);
    }
    sf_span whole = { sf_buffer_text(&text), text.size }, name = after_last(whole, '/');
    if (sf_is_windows_path(whole) || sf_is_windows_path(name))
        name = after_last(name, '\\');
    return name.size <= LONGEST_NORMALISED_NAME ? sf_text_nfc(arena, name.data) : name.data;
}

static sf_fault begin_file(sf_multipart *parser, sf_span filename, sf_span type)
{
    if (!sf_text_is_valid(filename) || !sf_text_is_valid(type))
        return SF_FAULT(NOT_TEXT);

    sf_arena *arena = parser->options.sent->arena;
    parser->place = FILE_CONTENT;
    parser->file = (sf_upload){
        .filename = read_filename(arena, filename),
        .type = sf_arena_copy(arena, type.data, type.size),
        .content.data = parser->whole ? parser->whole + parser->offset : "",
        .descriptor = -1,
    };
    return sf_arena_failed(arena) ? SF_FAULT(BAD_MULTIPART) : SF_FAULT(NONE);
}

static sf_fault begin_part(sf_multipart *parser)
{
    sf_span head = { parser->head.data, parser->head.size };
    sf_span disposition = { 0 };
    sf_span type = sf_span_of("application/octet-stream");

    for (sf_span line; head.data && (line = sf_span_trim(sf_span_cut(&head, '\n'))).size;) {
        sf_span header = sf_span_trim(sf_span_cut(&line, ':'));
        if (sf_span_is(header, "Content-Disposition"))
            disposition = line;
        else if (sf_span_is(header, "Content-Type") && line.data)
            type = sf_span_trim(line);
    }
    bool is_field = sf_span_is(sf_span_trim(sf_span_cut(&disposition, ';')), "form-data");
    sf_span filename = parameter(disposition, "filename");
    parser->name = parameter(disposition, "name");
    if (!is_field || !parser->name.data)
        return SF_FAULT(BAD_MULTIPART);

    parser->place = TEXT;
    parser->text.size = 0;
    return filename.data ? begin_file(parser, filename, type) : SF_FAULT(NONE);
}

static sf_fault store(sf_multipart *parser, sf_span piece)
{
    parser->file.size += (int64_t)piece.size;
    if (!parser->whole)
        return parser->options.store(parser->options.context, &parser->file, piece);
    parser->file.content.size += piece.size;
    return SF_FAULT(NONE);
}

static sf_fault end_part(sf_multipart *parser)
{
    sf_sent *sent = parser->options.sent;
    if (parser->place == TEXT)
        return sf_form_add_text(sent, parser->name,
                                (sf_span){ sf_buffer_text(&parser->text), parser->text.size });
    if (parser->place != FILE_CONTENT)
        return parser->place == PREAMBLE ? SF_FAULT(NONE) : SF_FAULT(BAD_MULTIPART);
    if (!*parser->file.filename && !parser->file.size)
        return SF_FAULT(NONE); /* how a browser sends a file input that was left empty */

    sf_fault fault = store(parser, sf_span_of(""));
    return fault.code ? fault : sf_form_add_file(sent, parser->name, parser->file);
}

/* Takes one of the bytes between a delimiter and the content of its part. */
static sf_fault take_byte(sf_multipart *parser, char byte)
{
    bool blank = sf_span_trim((sf_span){ &byte, 1 }).size == 0;
    if (parser->place == HEAD) {
        sf_buffer_add(&parser->head, &byte, 1);
        if (byte == '\n' && parser->line_is_blank)
            return begin_part(parser);
        parser->line_is_blank = byte == '\n' || (parser->line_is_blank && blank);
    } else if (byte == '-' && parser->place != PADDING) {
        parser->place = parser->place == CLOSING ? EPILOGUE : CLOSING;
    } else if (!blank || parser->place == CLOSING) {
        return SF_FAULT(BAD_MULTIPART);
    } else {
        parser->place = byte == '\n' ? HEAD : PADDING;
        parser->head.size = 0;
        parser->line_is_blank = true;
    }
    return SF_FAULT(NONE);
}

/* Moves past bytes that are not a file's. Returns false if they are too many. */
static bool count(sf_multipart *parser, size_t size)
{
    parser->offset += (int64_t)size;
    parser->counted += (int64_t)size;
    if (parser->counted > parser->options.cap)
        parser->fault = SF_FAULT_AT(FORM_TOO_LARGE, parser->options.cap);
    return !parser->fault.code;
}

/* Takes bytes that are known to be no part of a delimiter. */
static void take(sf_multipart *parser, sf_span bytes)
{
    for (; bytes.size && parser->place >= DELIMITED && parser->place <= HEAD && count(parser, 1);
         bytes = after(bytes, 1))
        if ((parser->fault = take_byte(parser, *bytes.data)).code)
            break;
    if (!bytes.size || parser->fault.code)
        return;

    if (parser->place == FILE_CONTENT) {
        parser->offset += (int64_t)bytes.size;
        parser->fault = store(parser, bytes);
    } else if (count(parser, bytes.size) && parser->place == TEXT) {
        sf_buffer_add(&parser->text, bytes.data, bytes.size);
    }
}

/* Takes all of the window but for an end that may start a delimiter, and returns that end. */
static sf_span scan(sf_multipart *parser, sf_span rest)
{
    while (!parser->fault.code) {
        /* The first delimiter needs no line break before it. */
        sf_span delimiter = after((sf_span){ parser->delimiter, parser->delimiter_size },
                                  parser->place == PREAMBLE ? 2 : 0);
        const char *found = memmem(rest.data, rest.size, delimiter.data, delimiter.size);
        size_t clear = found                        ? (size_t)(found - rest.data)
                       : rest.size < delimiter.size ? 0
                                                    : rest.size - delimiter.size + 1;
        take(parser, (sf_span){ rest.data, clear });
        if (!found)
            return after(rest, clear);

        rest = after(rest, clear + delimiter.size);
        if (!parser->fault.code && count(parser, delimiter.size) && parser->place != EPILOGUE) {
            parser->fault = end_part(parser);
            parser->place = DELIMITED;
        }
    }
    return rest;
}

sf_multipart *sf_multipart_new(sf_multipart_options options, sf_span parameters)
{
    sf_arena *arena = options.sent->arena;
    sf_span boundary = parameter(parameters, "boundary");
    sf_multipart *parser = boundary.size && boundary.size <= BOUNDARY_CAP
                               ? sf_arena_alloc(arena, sizeof *parser)
                               : NULL;
    if (!parser)
        return NULL;

    parser->options = options;
    parser->head.arena = parser->text.arena = arena;
    parser->delimiter_size = boundary.size + 4;
    memcpy(parser->delimiter, (char[]){ '\r', '\n', '-', '-' }, 4);
    memcpy(parser->delimiter + 4, boundary.data, boundary.size);
    return parser;
}

sf_fault sf_multipart_feed(sf_multipart *parser, sf_span piece)
{
    while (piece.size && !parser->fault.code) {
        size_t size = piece.size < WINDOW - parser->held ? piece.size : WINDOW - parser->held;
        memcpy(parser->window + parser->held, piece.data, size);
        piece = after(piece, size);
        sf_span rest = scan(parser, (sf_span){ parser->window, parser->held + size });
        memmove(parser->window, rest.data, rest.size);
        parser->held = rest.size;
    }
    return parser->fault;
}

sf_fault sf_multipart_end(sf_multipart *parser)
{
    if (!parser->fault.code)
        take(parser, (sf_span){ parser->window, parser->held });
    return parser->fault.code || parser->place == EPILOGUE ? parser->fault
                                                           : SF_FAULT(BAD_MULTIPART);
}

sf_fault sf_multipart_parse(sf_sent *sent, sf_span parameters, sf_span body)
{
    sf_multipart *parser =
        sf_multipart_new((sf_multipart_options){ .sent = sent, .cap = INT64_MAX }, parameters);
    if (!parser)
        return SF_FAULT(BAD_MULTIPART);
    parser->whole = body.data;
    sf_multipart_feed(parser, body);
    return sf_multipart_end(parser);
}
