/* A limit on work whose cost is only known once it is done: here, a point for each word. */
#include <sf/sf.h>
#include <string.h>

#define SPACES " \t\r\n\v\f"

enum { SUMMARY_WORDS = 12 };

const sf_limit summaries_limit = { .limit = 1000, .window = "1h", .keyPrefix = "summaries" };

/* Copies the opening words of the text to `summary`, and returns how many words it has in all. */
static int64_t shorten(const char *text, sf_buffer *summary)
{
    int64_t words = 0;
    for (; text && *text; text += strspn(text, SPACES)) {
        size_t length = strcspn(text, SPACES);
        if (++words <= SUMMARY_WORDS)
            sf_buffer_printf(summary, "%s%.*s", words > 1 ? " " : "", (int)length, text);
        text += length;
    }
    return words;
}

static sf_response *summarise(sf_request *req)
{
    const char *user = sf_request_user(req)->id;
    sf_limiter *budget = sf_request_limiter(req, &summaries_limit);
    sf_response *refusal = sf_request_refusal(req, budget, sf_limiter_charge(budget, user, 0));
    if (refusal)
        return refusal;

    sf_buffer summary = { .arena = sf_request_arena(req) };
    int64_t words = shorten(sf_text_trim(summary.arena, sf_request_field(req, "text")), &summary);

    sf_limiter_charge(budget, user, words);
    return sf_reply(req, 200, SF_JSON("summary", sf_buffer_text(&summary), "words", words));
}

const sf_route summaries_route = {
    SF_POST("/api/summaries", summarise),
    .summary = "Shorten a text, at a point for each word",
    .requireAuth = true,
    .handlerLimits = SF_NAMES("summaries"),
    .fields = SF_FIELDS({ .name = "text", .required = true, .max = 100000 }),
    .maxBody = 2 << 20, /* an escaped character takes up to 12 bytes */
    .replyFields = SF_FIELDS({ .name = "summary", .required = true },
                             { .name = "words", .type = SF_INTEGER, .required = true }),
};
