/*
 * sf-replay STORE < TRACE runs a table of timed operations under a fake clock, and prints it with
 * this build's results in it. STORE is memory or sqlite:PATH, and testing/traces shows the format.
 */
#include "limit/stores/sqlite.h"
#include "trace.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static sf_status replay(sf_arena *arena, const char *path, sf_error *error)
{
    sf_buffer in = { .arena = arena }, out = { .arena = arena };
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, stdin));)
        sf_buffer_add(&in, piece, size);
    if (strlen(sf_buffer_text(&in)) != in.size)
        return sf_fail(error, SF_INVALID, "the trace has a NUL in it; save it as UTF-8");

    sf_trace trace;
    const sf_store *store = path ? sf_sqlite_store(arena, path, error) : NULL;
    if ((path && !store) || sf_trace_open(&trace, store, NULL, error) != SF_OK)
        return SF_FAILED;
    sf_status status = sf_trace_replay(&trace, sf_buffer_text(&in), &out, error);
    sf_limit_service_free(trace.service);
    if (status == SF_OK && (fputs(sf_buffer_text(&out), stdout) < 0 || fflush(stdout) != 0))
        return sf_fail(error, SF_FAILED, "cannot write the output: %s", strerror(errno));
    return status;
}

int main(int argc, char **argv)
{
    const char *store = argc == 2 ? argv[1] : "";
    const char *path = strncasecmp(store, "sqlite:", 7) == 0 && store[7] ? store + 7 : NULL;
    if (!path && strcasecmp(store, "memory") != 0) {
        bool asked = strcmp(store, "--help") == 0;
        fputs("Usage: sf-replay memory|sqlite:PATH < TRACE\n", asked ? stdout : stderr);
        return asked ? 0 : 2;
    }

    sf_error error = { .status = SF_NO_MEMORY, .message = "out of memory" };
    sf_arena *arena = sf_arena_new();
    bool done = arena && replay(arena, path, &error) == SF_OK;
    sf_arena_free(arena);
    if (!done)
        fprintf(stderr, "sf-replay: %s\n", error.message);
    return !done;
}
