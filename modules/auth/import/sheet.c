#include "import/sheet.h"

#include "loaded/csv.h"

#include <csv.h>
#include <errno.h>
#include <sf/text.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { LONGEST_ROW = 1024 * 1024, LAST_HEADER_LINE = 10, MOST_NAMED = 100 };

typedef struct reader {
    FILE *file;
    const char *name_column; /* "email" or "username" */
    size_t line;             /* the number of the latest */
    sf_arena *scratch;       /* holds the row that is being read */
    size_t row_size;
    sf_buffer cells; /* pointers to that row's texts */
    bool row_ended;
    struct csv_parser parser;
    size_t width;                   /* the header's; 0 until it is found */
    size_t places[SF_AUTH_COLUMNS]; /* from 1; 0 for a column that the file lacks */
    sf_auth_further_column *further;
    sf_buffer nameless; /* the places of columns without a name, which must stay empty */
} reader;

static void take_cell(void *text, size_t size, void *data)
{
    reader *in = data;
    const char *cell = sf_arena_copy(in->scratch, size ? text : "", size);
    if (cell)
        sf_buffer_add(&in->cells, &cell, sizeof cell);
}

static void end_row(int terminator, void *data)
{
    (void)terminator;
    ((reader *)data)->row_ended = true;
}

static size_t cell_count(const reader *in)
{
    return in->cells.size / sizeof(const char *);
}

static const char *cell_at(const reader *in, size_t place)
{
    return place && place <= cell_count(in) ? ((const char **)(void *)in->cells.data)[place - 1]
                                            : "";
}

/* Reads a line that ends in LF, CRLF, CR or nothing, and ends it in LF. Empty at the file's end. */
static sf_status read_line(reader *in, sf_buffer *line, sf_error *error)
{
    *line = (sf_buffer){ .arena = in->scratch };
    in->line++;
    int c;
    while ((c = getc(in->file)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return sf_fail(error, SF_INVALID,
                           "line %zu is not UTF-8 text; save the file as CSV in UTF-8", in->line);
        if (++in->row_size > LONGEST_ROW)
            return sf_fail(error, SF_INVALID,
                           "line %zu makes a row of more than 1 MiB; is a quote left open?",
                           in->line);
        sf_buffer_add(line, &(char){ (char)c }, 1);
    }
    if (c != EOF || line->size)
        sf_buffer_add(line, "\n", 1);
    if (c == '\r' && (c = getc(in->file)) != '\n' && c != EOF)
        ungetc(c, in->file);
    return ferror(in->file) ? sf_fail(error, SF_INVALID, "%s", strerror(errno)) : SF_OK;
}

static bool parse(reader *in, const char *line)
{
    return csv_parse(&in->parser, line, strlen(line), take_cell, end_row, in) == strlen(line);
}

static bool is_filled(const reader *in, size_t place)
{
    return !sf_text_trim(in->scratch, cell_at(in, place)) || !sf_text_is_blank(cell_at(in, place));
}

static bool is_known(const reader *in, size_t place)
{
    for (size_t column = 0; column < SF_AUTH_COLUMNS; column++)
        if (in->places[column] == place)
            return true;
    return false;
}

/* A column answers to its name and to its number, since it may have no name or share one. */
static bool place_further(reader *in, size_t place, const char *name)
{
    const char *number = sf_arena_printf(in->scratch, "%zu", place);
    bool placed = false;
    for (sf_auth_further_column *each = in->further; each->name; each++) {
        const char *wanted = sf_text_plain_code(in->scratch, each->name);
        if (!each->place && wanted && *wanted &&
            (strcmp(wanted, name) == 0 || strcmp(wanted, number) == 0)) {
            each->place = place;
            placed = true;
        }
    }
    return placed;
}

/* Any column may be the one that says who is locked out, so none is passed over unasked. */
static sf_status match_further(reader *in, sf_error *error)
{
    size_t unknown = 0;
    for (size_t place = 1; place <= in->width; place++) {
        const char *name = sf_text_plain_code(in->scratch, cell_at(in, place));
        if (is_known(in, place) || place_further(in, place, name ? name : ""))
            continue;
        if (!is_filled(in, place)) {
            sf_buffer_add(&in->nameless, &place, sizeof place);
        } else if (unknown++ < MOST_NAMED) {
            char *shown =
                sf_arena_copy(in->scratch, cell_at(in, place), strlen(cell_at(in, place)));
            for (char *c = shown; c && *c; c++)
                if ((unsigned char)*c < ' ' || (!name && *c & 0x80))
                    *c = '?';
            fprintf(stderr, "column %zu is unknown: %s\n", place, shown ? shown : "");
        }
    }
    return unknown
               ? sf_fail(
                     error, SF_INVALID,
                     "it has %zu unknown column%s; say what each means with --locked COLUMN, --active COLUMN or --drop COLUMN",
                     unknown, unknown == 1 ? "" : "s")
               : SF_OK;
}

/* Sets the width if the cells are the header. */
static sf_status match_header(reader *in, sf_error *error)
{
    /* As sf_text_plain_code leaves them, so that "E-mail" and "Password Hash" match. */
    const char *const column_names[SF_AUTH_COLUMNS] = { in->name_column, "passwordhash",
                                                        "features" };
    memset(in->places, 0, sizeof in->places);
    for (size_t place = 1; place <= cell_count(in); place++) {
        const char *name = sf_text_plain_code(in->scratch, cell_at(in, place));
        for (size_t column = 0; name && column < SF_AUTH_COLUMNS; column++) {
            if (strcmp(name, column_names[column]) != 0)
                continue;
            if (in->places[column])
                return sf_fail(error, SF_INVALID,
                               "line %zu: columns %zu and %zu have the same name", in->line,
                               in->places[column], place);
            in->places[column] = place;
        }
    }
    if (in->places[SF_AUTH_NAME_COLUMN] && in->places[SF_AUTH_HASH_COLUMN])
        in->width = cell_count(in);
    return match_further(in, error);
}

/* The file's separator is the one with which a line is the header. A title may stand above that. */
static sf_status seek_header(reader *in, sf_error *error)
{
    sf_buffer line;
    sf_status status = read_line(in, &line, error);
    const char *text = sf_buffer_text(&line);
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);

    for (const char *separator = ",;\t"; *separator && status == SF_OK && !in->width; separator++) {
        csv_free(&in->parser);
        csv_init(&in->parser, CSV_STRICT | CSV_REPALL_NL);
        csv_set_delim(&in->parser, (unsigned char)*separator);
        in->cells.size = 0;
        in->row_ended = false;
        if (parse(in, text) && in->row_ended)
            status = match_header(in, error);
    }
    /* An account must not be passed over as a title. Its address shows it, or else its hash. */
    const char *signs = strcmp(in->name_column, "email") == 0 ? "@" : "@$";
    if (status == SF_OK && !in->width && (in->line == LAST_HEADER_LINE || strpbrk(text, signs)))
        return sf_fail(
            error, SF_INVALID,
            "line 1 must name the columns %s and password_hash, with commas, semicolons or tabs between",
            in->name_column);
    return status;
}

/* A quoted cell may span lines. The row has not ended if the file has. */
static sf_status read_cells(reader *in, sf_error *error)
{
    size_t first = in->line + 1;
    while (!in->row_ended) {
        sf_buffer line;
        sf_status status = read_line(in, &line, error);
        if (status != SF_OK || (!line.size && in->line == first))
            return status;
        if (!line.size)
            return sf_fail(error, SF_INVALID, "line %zu: a quote is never closed", first);
        if (!parse(in, line.data))
            return csv_error(&in->parser) == CSV_EPARSE
                       ? sf_fail(
                             error, SF_INVALID,
                             "line %zu: a quote is out of place; put the whole cell in quotes, and double those inside it",
                             first)
                       : sf_fail(error, SF_NO_MEMORY, "out of memory");
    }
    return SF_OK;
}

static sf_status visit_row(reader *in, sf_auth_sheet_visitor *visit, void *data, sf_error *error)
{
    sf_auth_sheet_row row = { .line = in->line + 1 };
    sf_status status = read_cells(in, error);
    size_t filled = cell_count(in);
    while (filled && !is_filled(in, filled))
        filled--;
    if (status != SF_OK || !filled)
        return status;
    const size_t *nameless = (void *)in->nameless.data;
    for (size_t i = 0; i < in->nameless.size / sizeof *nameless && nameless[i] <= filled; i++)
        if (is_filled(in, nameless[i]))
            return sf_fail(error, SF_INVALID,
                           "line %zu has a value in column %zu, which has no name; say what it "
                           "means with --locked, --active or --drop and that number",
                           row.line, nameless[i]);
    for (sf_auth_further_column *each = in->further; each->name; each++)
        each->cell = cell_at(in, each->place);
    row.too_wide = filled > in->width;
    for (size_t column = 0; column < SF_AUTH_COLUMNS; column++)
        row.cells[column] = cell_at(in, in->places[column]);
    return visit(&row, in->scratch, data, error);
}

sf_status sf_auth_sheet_read(FILE *file, const char *name_column, sf_auth_further_column *further,
                             sf_auth_sheet_visitor *visit, void *data, sf_error *error)
{
    if (sf_library_load(&libcsv, error) != SF_OK)
        return SF_UNAVAILABLE;
    reader in = { .file = file,
                  .name_column = name_column,
                  .further = further,
                  .nameless.arena = sf_arena_new() };
    if (!in.nameless.arena)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    sf_status status = SF_OK;
    while (status == SF_OK && !(in.width && feof(file))) {
        in.scratch = sf_arena_new();
        in.cells = (sf_buffer){ .arena = in.scratch };
        in.row_size = 0;
        in.row_ended = false;
        if (in.scratch)
            status = in.width ? visit_row(&in, visit, data, error) : seek_header(&in, error);
        if (!in.scratch || sf_arena_failed(in.scratch) || sf_arena_failed(in.nameless.arena))
            status = sf_fail(error, SF_NO_MEMORY, "out of memory");
        sf_arena_free(in.scratch);
    }
    csv_free(&in.parser);
    sf_arena_free(in.nameless.arena);
    return status;
}
