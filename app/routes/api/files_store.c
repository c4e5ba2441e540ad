#include "files.h"

static sf_response *store_file(sf_request *req)
{
    const char *name = files_name(req);
    const sf_upload *upload = sf_request_upload(req, NULL);
    sf_response *refusal = files_store(req, upload, name);
    return refusal ? refusal : sf_reply(req, 201, SF_JSON("name", name, "size", upload->size));
}

const sf_route files_store_route = {
    SF_PUT("/api/files/:name", store_file),
    .summary = "Store the body as a file of up to 4 GiB, within your quota",
    .requireAuth = true,
    .rateLimit = { FILE_UPLOADS_AT_ONCE },
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ FILE_NAME }),
    .upload = { FILE_UPLOAD },
};
