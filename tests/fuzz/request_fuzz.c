#include "fuzz.h"

#include "sample.h"
#include "support/account.h"

static const sf_user admin = { "1", ADA, SF_NAMES("admin") };

/* "METHOD TARGET", header lines, an empty line and the body, for the sample app. */
static void fuzz(sf_arena *arena, sf_span input)
{
    static const char *session;
    sf_app *sample = app_with(&(sf_module){ .needs = sample_options.modules });
    if (!session) {
        app = site;
        cheapen_hashing(sample);
        sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, SF_NAMES("admin"), NULL, NULL);
        session = scratch_printf("sf_session=%s", sf_test_cookie(owner(), "sf_session"));
    }
    sf_test_advance(site, "1s");

    sf_span query = sf_span_of(take_line(arena, &input));
    sf_span method = sf_span_cut(&query, ' '), path = sf_span_cut(&query, '?');
    sf_header headers[16];
    sf_incoming in = { sf_arena_copy(arena, method.data, method.size),
                       sf_arena_copy(arena, path.data, path.size), query.data, .headers = headers };
    for (sf_span line;
         in.header_count < COUNT(headers) && (line = sf_span_of(take_line(arena, &input))).size;) {
        sf_span name = sf_span_cut(&line, ':');
        if (sf_span_is(name, "As-Admin"))
            in.user = &admin;
        headers[in.header_count++] = sf_span_is(name, "As-Ada")
                                         ? (sf_header){ "Cookie", session }
                                         : (sf_header){ sf_arena_copy(arena, name.data, name.size),
                                                        line.data ? line.data : "" };
    }
    int status = dispatch_directly(sample, in, (sf_bytes){ input.data, input.size });
    if (status >= 500)
        fputs(sf_test_log(site), stderr);
    REQUIRE(status < 500);
}
