#include "files.h"

static sf_response *delete_file(sf_request *req)
{
    return sf_reply_row(req, 200, files_delete(req));
}

const sf_route files_delete_route = {
    SF_DELETE("/api/files/:name", delete_file),
    .summary = "Delete a file",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ FILE_NAME }),
};
