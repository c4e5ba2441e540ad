/* Parsing, and the allocator that it needs Jansson to have. */
#include "json/json.h"

#include "base/arena.h"
#include "base/scope.h"
#include "base/status.h"
#include "crypto/siphash.h"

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

/* json_pack leaves out an optional member that it has no memory for, and still succeeds. */
static void *allocate_or_fail_scope(size_t size)
{
    void *memory = malloc(size);
    if (!memory && sf_scope_current())
        sf_arena_fail(sf_scope_current()->arena);
    return memory;
}

static void *allocate(size_t size)
{
    if (parsing) {
        void *memory = sf_arena_alloc(parsing->arena, size);
        if (!memory)
            longjmp(parsing->out_of_memory, 1);
        return memory;
    }
    return allocate_or_fail_scope(size);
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
    /* Without /dev/urandom, Jansson would seed its hash tables from the time. */
    sf_siphash_key key;
    if (sf_siphash_key_draw(&key))
        json_object_seed((size_t)sf_siphash(&key, "").low);
}

void sf_json_set_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

sf_json_excess sf_json_measure(sf_span text)
{
    int depth = 0;
    int values = 1;
    bool quoted = false;

    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (quoted) {
            i += c == '\\';
            quoted = c != '"';
            continue;
        }
        quoted = c == '"';
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        values += c == ',' || c == '[' || c == '{';
        if (depth > SF_NESTING_CAP)
            return SF_JSON_TOO_DEEP;
        if (values > SF_JSON_VALUE_CAP + 1)
            return SF_JSON_TOO_MANY;
    }
    return SF_JSON_FITS;
}

/*
 * The parser drops characters or aborts when an allocation fails, so it is never told of one: it
 * draws on the arena, and a failure jumps out of it with nothing to free.
 */
json_t *sf_json_load(sf_arena *arena, sf_span text, json_error_t *error)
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

json_t *sf_json_parse(sf_arena *arena, const void *text, size_t size, sf_error *error)
{
    sf_span all = text ? sf_span_without_mark((sf_span){ text, size }) : sf_span_of("");
    if (sf_json_measure(all) != SF_JSON_FITS) {
        sf_fail(error, SF_INVALID, "the JSON has more than %d levels or %d values", SF_NESTING_CAP,
                SF_JSON_VALUE_CAP);
        return NULL;
    }

    sf_json_set_up();
    json_error_t fault = { 0 };
    const json_t *loaded = sf_json_load(arena, all, &fault);
    json_t *value = loaded ? sf_json_keep(arena, json_deep_copy(loaded)) : NULL;
    /* Jansson's own message quotes the text, which may hold a secret. */
    if (!value && sf_arena_failed(arena))
        sf_no_memory(error);
    else if (!value)
        sf_fail(error, SF_INVALID, "the text is not valid JSON: see line %d, column %d", fault.line,
                fault.column);
    return value;
}
