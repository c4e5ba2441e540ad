#include "fuzz.h"

#include "app/app.h"

static void fuzz(sf_arena *arena, sf_span input)
{
    const sf_catalogues *catalogues = app_with(&(sf_module){ 0 })->site.catalogues;
    const char *header = take_line(arena, &input);
    const char *chosen = sf_catalogues_choose(catalogues, input.data, header);
    REQUIRE(sf_names_find(SF_NAMES("en", "de", "es", "pl"), 4, chosen));
}
