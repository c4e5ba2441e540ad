#include "fuzz.h"

#include "dispatch/table.h"

/* The last line is a request's path, and those before it are patterns. */
static void fuzz(sf_arena *arena, sf_span input)
{
    sf_paths paths = { 0 };
    const char *line = take_line(arena, &input);
    for (; input.data; line = take_line(arena, &input)) {
        sf_route *route = sf_arena_alloc(arena, sizeof *route);
        sf_entry *entry = sf_arena_alloc(arena, sizeof *entry);
        *route = (sf_route){ SF_GET(line, say_ok) };
        entry->route = route;
        if (sf_paths_add(&paths, arena, entry, &(sf_error){ 0 }) != SF_OK)
            return;
    }
    sf_parameters found = { 0 };
    const sf_entry *entry = sf_paths_match(&paths, "GET", line, &found);
    REQUIRE(!entry || entry->parameter_count || strcmp(entry->route->path, line) == 0);
    REQUIRE((entry != NULL) == (*sf_paths_allowed(&paths, arena, line) != '\0'));
}
