#include "base/scope.h"

#include "base/arena.h"

#include <stdio.h>

enum { MESSAGE_SIZE = 512 };

static _Thread_local sf_scope *current;

sf_scope *sf_scope_enter(sf_scope *scope)
{
    sf_scope *before = current;
    current = scope;
    return before;
}

sf_scope *sf_scope_current(void)
{
    return current;
}

const char *sf_scope_id(const sf_scope *scope, char text[SF_SCOPE_ID_SIZE])
{
    for (int i = 0; i < SF_SCOPE_ID_SIZE - 1; i++)
        text[i] = "0123456789abcdef"[scope->id >> (60 - 4 * i) & 15];
    text[SF_SCOPE_ID_SIZE - 1] = '\0';
    return text;
}

void sf_scope_vlog(sf_scope *scope, sf_log_level level, const char *format, va_list args)
{
    const sf_logger *logger = scope->logger;
    if (level < logger->level)
        return;
    char id[SF_SCOPE_ID_SIZE];
    const sf_log_field fields[] = { { .name = "id", .text = sf_scope_id(scope, id) }, { 0 } };
    scope->id_logged = scope->id != 0;
    sf_logger_vprintf(logger, level, scope->id ? fields : NULL, format, args);
}

void sf_scope_log(sf_scope *scope, sf_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_scope_vlog(scope, level, format, args);
    va_end(args);
}

/* Such as "app/notes.c:12: MESSAGE" or "job sweep: MESSAGE". */
static void describe(const sf_scope *scope, char text[MESSAGE_SIZE], const char *format,
                     va_list args)
{
    int size = scope->file
                   ? snprintf(text, MESSAGE_SIZE, "%.200s:%d: ", scope->file, scope->line)
                   : snprintf(text, MESSAGE_SIZE, "%.20s %.200s: ", scope->kind, scope->name);
    vsnprintf(text + size, MESSAGE_SIZE - (size_t)size, format, args);
}

void sf_vmistake(sf_arena *arena, const char *format, va_list args)
{
    sf_scope *scope = sf_arena_scope(arena);
    if (!scope)
        sf_arena_fail(arena);
    if (!scope || sf_arena_failed(arena) || scope->mistake)
        return;

    char text[MESSAGE_SIZE];
    describe(scope, text, format, args);
    scope->mistake = sf_arena_printf(arena, "%s", text);
    /* At once, since the handler may go on to crash over what it was given. */
    if (scope->id)
        sf_scope_log(scope, SF_LOG_ERROR, "%s", text);
}

void sf_mistake(sf_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_vmistake(arena, format, args);
    va_end(args);
}

const char *sf_arena_mistake(const sf_arena *arena)
{
    const sf_scope *scope = sf_arena_scope(arena);
    return scope ? scope->mistake : NULL;
}
