/* test: needs-redis */
#include "fuzz.h"

#include "base/settings.h"
#include "db/database.h"
#include "redis/url.h"

/* Neither function connects to anything. */
static void fuzz(sf_arena *arena, sf_span input)
{
    sf_redis_url url;
    sf_error error;
    if (sf_redis_url_parse(&url, arena, input.data, &error) == SF_OK) {
        REQUIRE(url.host_count >= 1 && url.host_count <= SF_REDIS_HOSTS_MAX);
        REQUIRE(url.login.database >= 0 && !url.primary_name == !url.sentinel_login.to_sentinel);
        for (const sf_redis_address *each = url.hosts; each < url.hosts + url.host_count; each++)
            REQUIRE(*each->host && each->port > 0 && each->port < 65536);
    }
    const char *setting = sf_arena_printf(arena, "SF_DATABASE_URL=%s", input.data);
    sf_database_configure(arena, sf_settings_load(arena, SF_NAMES(setting)), ".", &error);
}
