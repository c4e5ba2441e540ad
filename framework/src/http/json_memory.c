/*
 * Jansson's allocator. Its parser drops characters or aborts when an allocation fails, so it is
 * never told of one: it draws on the arena, and a failure jumps out of it with nothing to free.
 */
#include "http/json.h"

#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

typedef struct parse {
    sf_arena *arena;
    jmp_buf out_of_memory;
} parse;

static _Thread_local parse *parsing;

static void *allocate(size_t size)
{
    if (!parsing)
        return malloc(size);
    void *memory = sf_arena_alloc(parsing->arena, size);
    if (!memory)
        longjmp(parsing->out_of_memory, 1);
    return memory;
}

/* Passwords and tokens pass through JSON values, so these are wiped as an arena is. */
static void release(void *memory)
{
    if (parsing || !memory)
        return;
    explicit_bzero(memory, malloc_usable_size(memory));
    free(memory);
}

static void install(void)
{
    json_set_alloc_funcs(allocate, release);
}

void sf_json_set_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

json_t *sf_json_parse(sf_arena *arena, sf_span text, json_error_t *error)
{
    parse current = { .arena = arena };
    if (setjmp(current.out_of_memory)) {
        parsing = NULL;
        return NULL;
    }
    parsing = &current;
    json_t *root =
        json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, error);
    parsing = NULL;
    return root;
}
