#include "fuzz.h"

#include "base/settings.h"
#include "net/client.h"

static void ignore(void *data, sf_log_level level, const char *line)
{
}

/* The lines are a setting, the peer and X-Forwarded-For. */
static void fuzz(sf_arena *arena, sf_span input)
{
    sf_settings *settings = sf_settings_load(arena, SF_NAMES(take_line(arena, &input)));
    const sf_client_rules *rules =
        sf_client_rules_load(arena, settings, &(sf_logger){ .sink.write = ignore }, NULL);
    const char *peer = take_line(arena, &input), *chain = take_line(arena, &input);
    if (!rules)
        return;
    sf_client client, behind_forgery;
    sf_client_identify(rules, peer, chain, &client);
    REQUIRE(strlen(client.key) < sizeof client.key);

    /* What a client puts before a chain that names it changes nothing. */
    sf_client_identify(rules, peer, sf_arena_printf(arena, "%s,203.0.113.7", chain), &client);
    sf_client_identify(rules, peer, sf_arena_printf(arena, "198.51.100.1,%s,203.0.113.7", chain),
                       &behind_forgery);
    REQUIRE(strcmp(client.key, "203.0.113.7") != 0 || strcmp(client.key, behind_forgery.key) == 0);
}
