#include "fuzz.h"

#include "base/settings.h"
#include "db/database.h"
#include "redis/url.h"

/* Neither function connects to anything. */
static void fuzz(sf_arena *arena, sf_span input)
{
    sf_redis_url url;
    sf_error error;
    if (sf_redis_url_parse(&url, arena, input.data, &error) == SF_OK)
        REQUIRE(*url.host && url.port > 0 && url.port < 65536 && url.database >= 0);
    const char *setting = sf_arena_printf(arena, "SF_DATABASE_URL=%s", input.data);
    sf_database_configure(arena, sf_settings_load(arena, SF_NAMES(setting)), ".", &error);
}
