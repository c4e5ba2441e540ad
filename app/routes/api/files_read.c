#include "files.h"

const sf_route files_read_route = {
    SF_GET("/api/files/:name", files_send),
    .summary = "Download a file, or a range of it",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ FILE_NAME }),
};
