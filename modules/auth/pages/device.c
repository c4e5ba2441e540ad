#include "pages.h"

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

const char *sf_auth_page_device(sf_request *req, const char *agent)
{
    if (!agent || !*agent)
        return sf_translate(req, "Unknown device");
    const char *browser = first_named(agent, browsers);
    const char *system = first_named(agent, systems);
    if (!browser || !system)
        return agent;
    /* Translators: a browser and an operating system, as in "Firefox on Linux". */
    return sf_arena_printf(sf_request_arena(req), sf_translate(req, "%s on %s"), browser, system);
}
