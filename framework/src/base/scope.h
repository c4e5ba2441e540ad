/*
 * A scope is one run of the app's code: a request, a job, a command or a hook. It knows where that
 * code is declared, and remembers its first mistake, after which it can only fail.
 */
#ifndef SF_BASE_SCOPE_H
#define SF_BASE_SCOPE_H

#include "base/logger.h"

#include <sf/arena.h>
#include <sf/error.h>

enum { SF_SCOPE_ID_SIZE = 17 };

typedef struct sf_scope {
    const sf_logger *logger;
    sf_arena *arena;
    const char *kind; /* a route's method, or "job", "command" or "module" */
    const char *name; /* a route's path, or the name of one of those */
    const char *file; /* a route's; NULL for anything else */
    int line;
    uint64_t id;         /* a request's; 0 for anything else */
    bool id_logged;      /* so the response has to carry it */
    const char *mistake; /* the first, or NULL */
} sf_scope;

/* Makes the arena, and so all that lives in it, part of the scope. */
void sf_arena_set_scope(sf_arena *arena, sf_scope *scope);

/* NULL for an arena that belongs to no scope. */
sf_scope *sf_arena_scope(const sf_arena *arena);

/* Says what this thread runs from now on, or NULL for nothing. Returns what it ran before. */
sf_scope *sf_scope_enter(sf_scope *scope);

/* What this thread is running, or NULL. A signal handler may call it. */
sf_scope *sf_scope_current(void);

/* Writes the id as 16 hex digits and returns `text`. A signal handler may call it. */
const char *sf_scope_id(const sf_scope *scope, char text[SF_SCOPE_ID_SIZE]);

/* Logs a line with the request's id, if the scope has one. */
SF_PRINTF(3) void sf_scope_log(sf_scope *scope, sf_log_level level, const char *format, ...);
void sf_scope_vlog(sf_scope *scope, sf_log_level level, const char *format, va_list args);

/* What sf_mistake does: it fails the arena's scope. */
void sf_vmistake(sf_arena *arena, const char *format, va_list args);

/* The mistake of the arena's scope, or NULL. */
const char *sf_arena_mistake(const sf_arena *arena);

#endif
