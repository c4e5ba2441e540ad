#include "import/locks.h"

#include <sf/text.h>
#include <string.h>

typedef enum reading { BLANK, NO, YES, DATE_OR_NUMBER, UNCLEAR } reading;

static const char *const options[] = {
    [SF_AUTH_MEANS_NOTHING] = "--drop",
    [SF_AUTH_MEANS_LOCKED] = "--locked",
    [SF_AUTH_MEANS_ACTIVE] = "--active",
};

static void add_columns(sf_buffer *columns, const char *list, sf_auth_meaning meaning)
{
    for (char *rest = sf_arena_copy(columns->arena, list, strlen(list)); rest;) {
        const sf_auth_further_column column = { .name = strsep(&rest, ","), .meaning = meaning };
        sf_buffer_add(columns, &column, sizeof column);
    }
}

/* Takes the option at `*index`, as "--drop a" or "--drop=a". */
static sf_status take_option(const sf_task *task, int *index, sf_buffer *columns, sf_error *error)
{
    const char *word = task->argv[*index];
    size_t size = strcspn(word, "=");
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (size != strlen(options[i]) || strncmp(word, options[i], size) != 0)
            continue;
        if (!word[size] && ++*index == task->argc)
            return sf_fail(error, SF_INVALID, "%s needs the name of a column", word);
        add_columns(columns, word[size] ? word + size + 1 : task->argv[*index], (sf_auth_meaning)i);
        return SF_OK;
    }
    return sf_fail(error, SF_INVALID, "%.40s is none of --locked, --active and --drop", word);
}

sf_auth_further_column *sf_auth_import_read_arguments(const sf_task *task, const char **path,
                                                      sf_error *error)
{
    sf_buffer columns = { .arena = task->arena };
    size_t files = 0;
    add_columns(&columns, "is_active", SF_AUTH_MEANS_ACTIVE);
    for (int i = 0; i < task->argc; i++) {
        if (strncmp(task->argv[i], "--", 2) != 0) {
            *path = task->argv[i];
            files++;
        } else if (take_option(task, &i, &columns, error) != SF_OK) {
            return NULL;
        }
    }
    sf_buffer_add(&columns, &(sf_auth_further_column){ 0 }, sizeof(sf_auth_further_column));
    if (sf_arena_failed(task->arena))
        sf_fail(error, SF_NO_MEMORY, "out of memory");
    else if (files != 1)
        sf_fail(error, SF_INVALID, "name one file, and put commas between an option's columns");
    else
        return (void *)columns.data;
    return NULL;
}

sf_status sf_auth_import_expect_columns(const sf_auth_further_column *columns, sf_error *error)
{
    for (const sf_auth_further_column *each = columns + 1; each->name; each++) {
        for (const sf_auth_further_column *other = columns; other < each; other++)
            if (each->place && other->place == each->place && other->meaning != each->meaning)
                return sf_fail(error, SF_INVALID, "column %.40s %s %s, so it cannot be %s too",
                               other->name, other == columns ? "is always" : "is given as",
                               options[other->meaning], options[each->meaning]);
        if (!each->place && each->meaning != SF_AUTH_MEANS_NOTHING)
            return sf_fail(error, SF_INVALID, "it has no column %.40s for %s", each->name,
                           options[each->meaning]);
    }
    return SF_OK;
}

static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcmp(*words, text) != 0)
        words++;
    return *words;
}

/* Whether the text is `whole`, perhaps with a fraction and an exponent of zeros. */
static bool is_number(const char *text, const char *whole)
{
    size_t size = strcspn(text, ".,");
    const char *fraction = text + size + (text[size] != '\0');
    return size == strlen(whole) && strncmp(text, whole, size) == 0 &&
           !fraction[strspn(fraction, "0e+")];
}

static reading read_cell(sf_arena *scratch, const char *cell)
{
    const char *text = sf_text_canonical(scratch, cell);
    if (!text)
        return UNCLEAR;
    if (is_among(text, SF_NAMES("", "null", "\\n")))
        return BLANK;
    /* Access writes true as -1, and a spreadsheet saves the word in its own language. */
    if (is_number(text, "1") || is_number(text, "-1") ||
        is_among(text, SF_NAMES("true", "t", "yes", "y", "=true()", "wahr", "verdadero", "prawda",
                                "vrai", "vero", "verdadeiro", "waar")))
        return YES;
    if (is_number(text, "0") ||
        is_among(text, SF_NAMES("false", "f", "no", "n", "=false()", "falsch", "falso", "fałsz",
                                "faux", "onwaar")))
        return NO;
    bool numeric = *text >= '0' && *text <= '9' && strpbrk(text, "123456789");
    return numeric ? DATE_OR_NUMBER : UNCLEAR;
}

/* The cell is not quoted in a message, since a shifted column may hold a hash. */
sf_status sf_auth_import_read_lock(const sf_auth_further_column *columns, sf_arena *scratch,
                                   bool *locked, sf_error *error)
{
    for (const sf_auth_further_column *each = columns; each->name; each++) {
        if (!each->place || each->meaning == SF_AUTH_MEANS_NOTHING)
            continue;
        reading said = read_cell(scratch, each->cell);
        bool means_active = each->meaning == SF_AUTH_MEANS_ACTIVE;
        if (means_active ? said != YES && said != NO : said == UNCLEAR)
            return sf_fail(error, SF_INVALID, "%.40s is %s; write true or false", each->name,
                           said == BLANK ? "blank" : "neither true nor false");
        *locked |= means_active ? said == NO : said == YES || said == DATE_OR_NUMBER;
    }
    return SF_OK;
}
