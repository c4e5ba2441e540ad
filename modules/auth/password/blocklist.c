#include "password/blocklist.h"

#include <errno.h>
#include <sf/crypto.h>
#include <sf/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 20 * 1000 * 1000, LONGEST_LINE = 4096 };

typedef struct reader {
    FILE *file;
    size_t number;
    size_t size;
    char line[LONGEST_LINE + 1];
} reader;

/* A list of millions fits in memory at 8 bytes a password. 0 if the text is not UTF-8. */
static uint64_t fingerprint(sf_arena *arena, const char *password)
{
    const char *canonical = sf_text_canonical(arena, password);
    char *plain = canonical ? sf_arena_copy(arena, canonical, strlen(canonical)) : NULL;
    /* A list that was copied from a web page has no-break spaces. */
    for (char *space = plain; space && (space = strstr(space, "\xc2\xa0"));) {
        *space = ' ';
        memmove(space + 1, space + 2, strlen(space + 2) + 1);
    }
    const char *hex = plain ? sf_sha256(arena, plain, strlen(plain)) : NULL;
    return hex ? strtoull(hex + strlen(hex) - 16, NULL, 16) | 1 : 0;
}

static int compare(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Reads up to LF, CRLF or CR, or until `line` is full. False at the end of the file. */
static bool read_line(reader *in)
{
    int c = EOF;
    in->size = 0;
    while (in->size < LONGEST_LINE && (c = getc(in->file)) != EOF && c != '\n' && c != '\r')
        in->line[in->size++] = (char)c;
    if (c == '\r' && (c = getc(in->file)) != '\n')
        ungetc(c, in->file);
    in->line[in->size] = '\0';
    in->number++;
    return in->size > 0 || c != EOF;
}

static sf_status add_line(sf_auth_blocklist *list, const reader *in, sf_error *error)
{
    if (in->size == LONGEST_LINE)
        return sf_fail(error, SF_INVALID, "line %zu has %d bytes or more; give one password a line",
                       in->number, LONGEST_LINE);

    sf_arena *scratch = sf_arena_new();
    uint64_t print = scratch ? fingerprint(scratch, in->line) : 0;
    bool starved = !scratch || sf_arena_failed(scratch);
    sf_arena_free(scratch);
    if (starved)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (!print || strlen(in->line) != in->size)
        return sf_fail(error, SF_INVALID, "line %zu is not UTF-8 text; save the file as UTF-8",
                       in->number);

    /* The array doubles whenever its count reaches a power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        uint64_t *grown = realloc(list->fingerprints, (2 * list->count + 1) * sizeof *grown);
        if (!grown)
            return sf_fail(error, SF_NO_MEMORY, "out of memory");
        list->fingerprints = grown;
    }
    list->fingerprints[list->count++] = print;
    return SF_OK;
}

static sf_status add_file(sf_auth_blocklist *list, const char *path, sf_error *error)
{
    reader in = { .file = fopen(path, "rbe") };
    if (!in.file)
        return sf_fail(error, SF_INVALID, "%s", strerror(errno));

    sf_status status = SF_OK;
    while (status == SF_OK && read_line(&in)) {
        if (in.number > MOST_LINES)
            status = sf_fail(error, SF_INVALID, "it has more than %d lines", MOST_LINES);
        else if (in.size > 0)
            status = add_line(list, &in, error);
    }
    if (status == SF_OK && ferror(in.file))
        status = sf_fail(error, SF_INVALID, "%s", strerror(errno));
    fclose(in.file);
    return status;
}

sf_status sf_auth_blocklist_load(sf_auth_blocklist *list, sf_arena *arena, const char *path,
                                 sf_error *error)
{
    sf_error cause;
    sf_status status = add_file(list, path, &cause);
    if (list->fingerprints && !sf_arena_defer(arena, free, list->fingerprints))
        status = sf_fail(&cause, SF_NO_MEMORY, "out of memory");
    if (status != SF_OK)
        return sf_fail(error, status, "cannot use SF_PASSWORD_BLOCKLIST, %s: %s", path,
                       cause.message);
    if (list->fingerprints)
        qsort(list->fingerprints, list->count, sizeof *list->fingerprints, compare);
    return SF_OK;
}

bool sf_auth_blocklist_has(const sf_auth_blocklist *list, sf_arena *arena, const char *password)
{
    if (list->count == 0)
        return false;
    uint64_t print = fingerprint(arena, password);
    return bsearch(&print, list->fingerprints, list->count, sizeof print, compare) != NULL;
}
