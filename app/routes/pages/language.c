#include <sf/sf.h>

enum { YEAR = 365 * 24 * 60 * 60 };

static sf_response *choose_language(sf_request *req)
{
    const char *next = sf_request_field(req, "next");
    sf_reply_cookie(
        req,
        &(sf_cookie){ .name = "locale", .value = sf_request_field(req, "locale"), .maxAge = YEAR });
    return sf_reply_redirect(req, sf_path_is_local(next) ? next : "/");
}

const sf_route language_page = {
    SF_POST("/language", choose_language),
    .page = true,
    .fields = SF_FIELDS(
        { .name = "locale", .required = true, .choices = SF_NAMES("en", "de", "es", "pl") },
        { .name = "next", .max = 2000 }),
};
