#include "sessions/agents.h"

#include <string.h>

typedef struct product {
    const char *mark;
    const char *name;
} product;

/* Agents name their ancestors too, so the more particular marks come first. */
static const product browsers[] = {
    { "Edg", "Edge" },         { "OPR/", "Opera" },
    { "Firefox/", "Firefox" }, { "FxiOS/", "Firefox" },
    { "CriOS/", "Chrome" },    { "Chrome/", "Chrome" },
    { "Safari/", "Safari" },   { 0 },
};

static const product systems[] = {
    { "iPhone", "iPhone" },   { "iPad", "iPad" },
    { "Android", "Android" }, { "CrOS", "ChromeOS" },
    { "Windows", "Windows" }, { "Macintosh", "macOS" },
    { "Linux", "Linux" },     { 0 },
};

static const char *first_named(const char *agent, const product *products)
{
    while (products->mark && !strstr(agent, products->mark))
        products++;
    return products->name;
}

sf_auth_agent sf_auth_agent_of(const char *header)
{
    return header ? (sf_auth_agent){ first_named(header, browsers), first_named(header, systems) }
                  : (sf_auth_agent){ 0 };
}
