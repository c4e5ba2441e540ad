#include "bookmarks.sql.h"

#include <sf/sf.h>

static sf_response *add_bookmark(sf_request *req)
{
    sf_rows *added = sf_db_query(sf_request_db(req), SQL_ADD_BOOKMARK, sf_request_user(req)->id,
                                 sf_request_field(req, "url"));
    if (sf_rows_status(added) == SF_CONFLICT)
        return sf_reply_error(req, 409, "duplicate", "You already have this bookmark.");
    return sf_reply_row(req, 201, added);
}

const sf_route add_bookmark_route = {
    SF_POST("/api/bookmarks", add_bookmark),
    .requireAuth = true,
    .rateLimit = { .points = 5, .duration = 60, .by = SF_BY_USER, .keyPrefix = "bookmarks" },
    .fields = SF_FIELDS({ .name = "url", .type = SF_URL, .required = true, .max = 500 }),
};
