/* What the fuzz targets share. Each defines `fuzz`, and includes this once. */
#ifndef FUZZ_H
#define FUZZ_H

#include "base/span.h"
#include "support/direct.h"
#include "support/site.h"

/* `input` is followed by a NUL, and the arena is freed afterwards. */
static void fuzz(sf_arena *arena, sf_span input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sf_arena *arena = sf_arena_new();
    fuzz(arena, (sf_span){ sf_arena_copy(arena, data, size), size });
    sf_arena_free(arena);
    return 0;
}

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fputs("Not so: " #condition "\n", stderr), abort()))

/* Takes a line off the input, as a string. */
static inline const char *take_line(sf_arena *arena, sf_span *input)
{
    sf_span line = sf_span_cut(input, '\n');
    return sf_arena_copy(arena, line.data, line.size);
}

/* An app with the module, which starts on first use. */
static inline sf_app *app_with(const sf_module *module)
{
    static sf_app *started;
    if (!started) {
        setenv("SF_LOCALE_DIR", BUILD_DIR "/locale", 1);
        site_start(*module, SF_NAMES("SF_LOG_LEVEL=error", "SF_SIGNUP=open",
                                     "RATE_LIMIT_TRUST_PROXY=192.0.2.0/24",
                                     "SF_TRUSTED_ORIGINS=https://a.example"));
        started = sf_test_task(site)->app;
    }
    return started;
}

/* Posts the body to a route with a field of every type. No input may earn a 5xx. */
static inline void post_to_every_field(const char *type, const char *query, sf_span body)
{
    static const sf_field fields[] = {
        { .name = "q", .in = SF_QUERY, .type = SF_INTEGER, .many = true },
        { .name = "t", .max = 9 },
        { .name = "e", .type = SF_EMAIL },
        { .name = "u", .type = SF_URL },
        { .name = "i", .type = SF_INTEGER },
        { .name = "n", .type = SF_NUMBER },
        { .name = "b", .type = SF_BOOLEAN },
        { .name = "f", .type = SF_UPLOAD, .many = true },
        { 0 },
    };
    static const sf_route route = { SF_POST("/", say_ok), .fields = fields };
    static const sf_route *const routes[] = { &route, NULL };
    const sf_incoming in = { "POST", "/", query, .headers = &(sf_header){ "Content-Type", type },
                             .header_count = 1 };
    REQUIRE(dispatch_directly(app_with(&(sf_module){ .routes = routes }), in,
                              (sf_bytes){ body.data, body.size }) < 500);
}

#endif
