#include "users.sql.h"

#include <sf/sf.h>

static sf_response *list_users(sf_request *req)
{
    sf_rows *users = sf_db_query(sf_request_db(req), SQL_LIST_USERS, sf_request_int(req, "after"));
    return sf_reply(req, 200, SF_JSON("users", users));
}

const sf_route admin_users_route = {
    SF_GET("/api/admin/users", list_users),
    .summary = "List the next 100 accounts after an id",
    .requireFeatures = SF_NAMES("admin"),
    .fields = SF_FIELDS({ .name = "after", .type = SF_INTEGER, .in = SF_QUERY }),
    .replyFields = SF_FIELDS(
        { .name = "users",
          .type = SF_OBJECT,
          .many = true,
          .required = true,
          .fields = SF_FIELDS(
              { .name = "id", .type = SF_INTEGER, .required = true },
              { .name = "name", .required = true },
              { .name = "email", .type = SF_EMAIL, .required = true, .nullable = true }) }),
};
