#include "db/sql.h"

#define SPACE " \t\r\n\f"

/* Where a walk through a statement stands. Each depth is NOWHERE outside its clause. */
enum { NOWHERE = -1 };
typedef struct place {
    int depth; /* of brackets and CASE */
    int condition_depth;
    int row_depth; /* inside the brackets of an INSERT's VALUES */
    int set_depth;
    bool inserts;
} place;

static const char *past(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : text + strlen(text);
}

static bool in_word(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
           c == '$' || c & 0x80;
}

/* Takes a word, a parameter, quoted text or one other character. It is empty at the end. */
static sf_span take_token(const char **sql)
{
    const char *start = *sql + strspn(*sql, SPACE);
    while (strncmp(start, "--", 2) == 0 || strncmp(start, "/*", 2) == 0) {
        start = past(start + 2, *start == '-' ? "\n" : "*/");
        start += strspn(start, SPACE);
    }
    const char *end = start + (*start != '\0');
    if (*start == '\'' || *start == '"') {
        end = past(end, *start == '"' ? "\"" : "'");
    } else if (strncmp(start, "$$", 2) == 0) {
        end = past(start + 2, "$$");
    } else if (strncasecmp(start, "E'", 2) == 0) {
        for (end++; *end && *end != '\''; end++)
            end += *end == '\\' && end[1];
        end = past(end, "'");
    } else {
        while (in_word(*start) && in_word(*end))
            end++;
    }
    *sql = end;
    return (sf_span){ start, (size_t)(end - start) };
}

static bool is_one_of(sf_span token, const char *const *words)
{
    while (*words && !sf_span_is(token, *words))
        words++;
    return *words;
}

static void step(place *at, sf_span token)
{
    at->depth += is_one_of(token, SF_NAMES("(", "CASE")) - is_one_of(token, SF_NAMES(")", "END"));
    if (at->depth < at->condition_depth)
        at->condition_depth = NOWHERE;
    /* Whatever is nested in a condition is part of it. */
    if (at->condition_depth != NOWHERE && at->depth > at->condition_depth)
        return;

    at->inserts |= sf_span_is(token, "INSERT");
    if (is_one_of(token, SF_NAMES("WHERE", "ON", "HAVING", "WHEN")))
        at->condition_depth = at->depth;
    else if (is_one_of(token, SF_NAMES("SELECT", "VALUES", "SET", "THEN", "LIMIT", "OFFSET",
                                       "FETCH", "RETURNING")))
        at->condition_depth = NOWHERE;
    else
        return;

    if (at->depth < at->row_depth)
        at->row_depth = NOWHERE;
    if (at->depth <= at->set_depth)
        at->set_depth = NOWHERE;
    if (sf_span_is(token, "VALUES") && at->inserts && at->depth == 0)
        at->row_depth = 1;
    if (sf_span_is(token, "SET"))
        at->set_depth = at->depth;
}

static sf_sql_use use_at(const place *at, sf_span before, const char *rest, bool only_reads)
{
    if (at->condition_depth != NOWHERE ||
        (only_reads && is_one_of(before, SF_NAMES("=", "<", ">"))))
        return SF_SQL_COMPARED;
    bool starts = at->depth == at->row_depth
                      ? is_one_of(before, SF_NAMES("(", ","))
                      : at->depth == at->set_depth && sf_span_is(before, "=");
    bool ends =
        is_one_of(take_token(&rest), SF_NAMES("", ",", ")", ";", "FROM", "WHERE", "RETURNING"));
    return starts && ends ? SF_SQL_STORED : SF_SQL_COMPUTED;
}

/* 1 for "$1", and 0 for a token that is no parameter. */
static size_t parameter_number(sf_span token)
{
    int64_t number;
    return *token.data == '$' &&
                   sf_span_to_int((sf_span){ token.data + 1, token.size - 1 }, &number)
               ? (size_t)number
               : 0;
}

sf_sql_use sf_sql_use_of(const char *sql, size_t number)
{
    place at = { .condition_depth = NOWHERE, .row_depth = NOWHERE, .set_depth = NOWHERE };
    bool only_reads = sf_sql_only_reads(sql);
    sf_sql_use most = SF_SQL_COMPARED;
    for (sf_span before = { 0 }, token; (token = take_token(&sql)).size; before = token) {
        step(&at, token);
        if (parameter_number(token) != number)
            continue;
        sf_sql_use use = use_at(&at, before, sql, only_reads);
        most = use > most ? use : most;
    }
    return most;
}

bool sf_sql_starts_with(const char *sql, const char *const *words)
{
    return is_one_of(take_token(&sql), words);
}

sf_span sf_sql_inserts_into(const char *sql)
{
    sf_span token;
    while ((token = take_token(&sql)).size && !is_one_of(token, SF_NAMES("INTO")))
        continue;
    token = take_token(&sql);
    return token.size > 1 && *token.data == '"' ? (sf_span){ token.data + 1, token.size - 2 }
                                                : token;
}

bool sf_sql_only_reads(const char *sql)
{
    if (strncmp(sql, "SELECT ", 7) == 0) /* as most statements start */
        return true;
    sf_span token = take_token(&sql);
    if (!sf_span_is(token, "WITH"))
        return sf_span_is(token, "SELECT");
    /* INTO stands for INSERT, MERGE and REPLACE, the last of which is a function too. */
    while ((token = take_token(&sql)).size)
        if ((token.size == 4 || token.size == 6) &&
            is_one_of(token, SF_NAMES("INTO", "UPDATE", "DELETE")))
            return false;
    return true;
}

/* Takes the words of `phrase` off `sql`, if they are what comes next. */
static bool take_phrase(const char **sql, const char *phrase)
{
    const char *rest = *sql;
    for (sf_span word; (word = take_token(&phrase)).size;) {
        sf_span token = take_token(&rest);
        if (token.size != word.size || strncasecmp(token.data, word.data, word.size) != 0)
            return false;
    }
    *sql = rest;
    return true;
}

typedef struct alias_search {
    const char *sql;
    sf_sql_alias *aliases;
    size_t count;
} alias_search;

/* One expression, as far as it has been read. What is in brackets or a CASE is a single term. */
typedef struct expression {
    int terms;
    bool has_test;       /* one of its terms is an operator that gives a boolean */
    bool bracketed_test; /* its last term is a condition in brackets */
} expression;

static bool is_condition(expression read)
{
    return read.has_test || (read.terms == 1 && read.bracketed_test);
}

/* `before` tells the arrows and shifts, as in "->" and "<<", from comparisons. */
static bool is_test(sf_span token, sf_span before)
{
    char c = *token.data;
    if (c == '<' || c == '>')
        return token.data[1] != c && !(before.data && before.data + before.size == token.data &&
                                       strchr("-#<>", *before.data));
    return is_one_of(token, SF_NAMES("=", "EXISTS", "NOT", "AND", "OR", "IS", "IN", "LIKE",
                                     "BETWEEN", "TRUE", "FALSE"));
}

static void add_alias(alias_search *search, int depth, bool condition)
{
    sf_span name = take_token(&search->sql);
    if (name.size >= 2 && *name.data == '"')
        name = (sf_span){ name.data + 1, name.size - 2 };
    if (search->aliases)
        search->aliases[search->count] = (sf_sql_alias){ name, depth, condition };
    search->count++;
}

/*
 * Reads through `end`, and returns whether the first expression on the way is a condition. A query
 * inside a column's expression is at the depth NOWHERE, since its aliases reach no result.
 */
static bool read_aliases(alias_search *search, const char *end, int depth)
{
    expression first = { 0 }, later = { 0 }, *read = &first;
    bool in_columns = false;
    for (sf_span before = { 0 }, token;
         (token = take_token(&search->sql)).size && !sf_span_is(token, end); before = token) {
        bool starts_columns = is_one_of(token, SF_NAMES("SELECT", "RETURNING"));
        bool ends_columns = is_one_of(token, SF_NAMES("FROM", "WHERE", "ORDER", "UNION")) &&
                            !sf_span_is(before, "DISTINCT");
        if (starts_columns || ends_columns || sf_span_is(token, ",")) {
            in_columns = starts_columns || (in_columns && !ends_columns);
            later = (expression){ 0 };
            read = first.terms ? &later : &first;
        } else if (sf_span_is(token, "AS")) {
            if (in_columns && depth != NOWHERE)
                add_alias(search, depth, is_condition(*read));
        } else if (is_one_of(token, SF_NAMES("(", "CASE"))) {
            bool bracket = *token.data == '(';
            int inner = in_columns || depth == NOWHERE ? NOWHERE : depth + 1;
            read->bracketed_test = read_aliases(search, bracket ? ")" : "END", inner) && bracket;
            read->terms++;
        } else if (!sf_span_is(token, "DISTINCT")) {
            read->has_test |= is_test(token, before);
            read->terms++;
        }
    }
    return is_condition(first);
}

size_t sf_sql_find_aliases(const char *sql, sf_sql_alias *aliases)
{
    alias_search search = { .sql = sql, .aliases = aliases };
    read_aliases(&search, ";", 0);
    return search.count;
}

const char *sf_sql_adapt_for_sqlite(sf_arena *arena, const char *sql)
{
    sf_buffer out = { .arena = arena };
    const char *copied = sql;
    for (sf_span token; (token = take_token(&sql)).size;) {
        if (!sf_span_is(token, "json_agg") || !sf_sql_starts_with(sql, SF_NAMES("(")))
            continue;
        sf_buffer_printf(&out, "%.*sjson_group_array", (int)(token.data - copied), copied);
        copied = sql;
    }
    sf_buffer_printf(&out, "%s", copied);
    return sf_buffer_text(&out);
}

/* Whether a parameter between `before` and `rest` is the whole operand of IS NULL or IS NOT NULL.
 */
static bool is_tested_for_null(sf_span before, const char *rest)
{
    return (take_phrase(&rest, "IS NULL") || take_phrase(&rest, "IS NOT NULL")) &&
           is_one_of(before, SF_NAMES("(", ",", "SELECT", "RETURNING", "WHERE", "ON", "HAVING",
                                      "AND", "OR", "NOT", "WHEN", "THEN", "ELSE"));
}

static bool has_other_use(const char *sql, size_t number)
{
    for (sf_span before = { 0 }, token; (token = take_token(&sql)).size; before = token)
        if (parameter_number(token) == number && !is_tested_for_null(before, sql))
            return true;
    return false;
}

const char *sf_sql_adapt_for_postgresql(sf_arena *arena, const char *sql, const sf_value *values,
                                        size_t count)
{
    if (!count || !strcasestr(sql, "NULL"))
        return sql;
    sf_buffer out = { .arena = arena };
    const char *copied = sql, *rest = sql;
    for (sf_span before = { 0 }, token; (token = take_token(&rest)).size; before = token) {
        size_t number = parameter_number(token);
        if (!number || number > count || !is_tested_for_null(before, rest))
            continue;
        /* A cast would force its type on the parameter's other uses, so a constant stands in. */
        const sf_value *value = &values[number - 1];
        bool null = value->type == SF_VALUE_NULL ||
                    (value->type == SF_VALUE_TEXT && !value->text) ||
                    (value->type == SF_VALUE_BYTES && !value->bytes.data);
        sf_buffer_add(&out, copied, (size_t)(token.data - copied));
        if (has_other_use(sql, number))
            sf_buffer_printf(&out, "%s", null ? "NULL" : "0");
        else
            sf_buffer_printf(&out, "CAST($%zu AS TEXT)", number);
        copied = rest;
    }
    if (copied == sql)
        return sql;
    sf_buffer_printf(&out, "%s", copied);
    return sf_buffer_text(&out);
}

/* Takes a statement with its semicolon. Returns its option STRICT, if it is a table's with one. */
static sf_span take_statement(const char **sql)
{
    bool creates = sf_sql_starts_with(*sql, SF_NAMES("CREATE"));
    sf_span before = { 0 }, last = { 0 };
    for (sf_span token; (token = take_token(sql)).size && !sf_span_is(token, ";"); last = token)
        before = last;
    return creates && sf_span_is(before, ")") && sf_span_is(last, "STRICT") ? last : (sf_span){ 0 };
}

static void add_with_sqlite_types(sf_buffer *out, const char *sql, const char *end)
{
    static const char *const types[][2] = {
        { "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT" },
        { "BIGINT", "INT" }, /* as a primary key, INTEGER would make up a value for NULL */
        { "DOUBLE PRECISION", "REAL" },
        { "BYTEA", "BLOB" },
    };
    while (sql < end) {
        const char *start = sql;
        size_t i = 0;
        while (i < SF_COUNT(types) && !take_phrase(&sql, types[i][0]))
            i++;
        if (i < SF_COUNT(types)) {
            sf_buffer_printf(out, " %s", types[i][1]);
        } else {
            take_token(&sql);
            sf_buffer_add(out, start, (size_t)(sql - start));
        }
    }
}

const char *sf_sql_adapt_migration(sf_arena *arena, const char *sql, bool for_sqlite)
{
    sf_buffer out = { .arena = arena };
    while (*sql) {
        const char *start = sql;
        sf_span strict = take_statement(&sql);
        if (for_sqlite && (strict.data || sf_sql_starts_with(start, SF_NAMES("ALTER"))))
            add_with_sqlite_types(&out, start, sql);
        else if (strict.data)
            sf_buffer_printf(&out, "%.*s;", (int)(strict.data - start), start);
        else
            sf_buffer_add(&out, start, (size_t)(sql - start));
    }
    return sf_buffer_text(&out);
}
