#include "files.h"

enum { PAGE_SIZE = 100 };

#define FILES_AFTER .name = "after", .in = SF_QUERY, .fallback = ""

static sf_response *list_files(sf_request *req)
{
    sf_arena *arena = sf_request_arena(req);
    sf_rows *rows = sf_db_query(sf_request_db(req), SQL_LIST_FILES, sf_request_user(req)->id,
                                sf_request_field(req, "after"), PAGE_SIZE + 1);
    json_t *files = sf_json_keep(arena, json_array());
    const char *in_url = NULL;
    for (size_t i = 0; i < sf_rows_count(rows) && i < PAGE_SIZE; i++) {
        const char *name = sf_rows_text(rows, i, "name");
        in_url = sf_text_url_encode(arena, name);
        sf_json_push(arena, files,
                     SF_JSON("name", name, "inUrl", in_url, "size",
                             sf_translate_size(req, sf_rows_int(rows, i, "size"))));
    }
    return sf_reply_template(req, 200, "files.html",
                             SF_JSON("files", files, "room",
                                     sf_translate_size(req, files_room(req)), "more",
                                     sf_rows_count(rows) > PAGE_SIZE ? in_url : NULL));
}

static sf_response *store_file(sf_request *req)
{
    const sf_upload *upload = sf_request_upload(req, "file");
    sf_response *refusal = files_store(req, upload, upload->filename);
    if (refusal)
        return refusal;
    sf_reply_flash(req, "fileStored", NULL);
    return sf_reply_redirect(req, "/files");
}

static sf_response *delete_file(sf_request *req)
{
    if (sf_rows_count(files_delete(req)))
        sf_reply_flash(req, "fileDeleted", NULL);
    return sf_reply_redirect(req, "/files");
}

const sf_route files_list_page = {
    SF_GET("/files", list_files),
    .page = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ FILES_AFTER }),
};

const sf_route files_store_page = {
    SF_POST("/files", store_file),
    .page = true,
    .form = list_files,
    .requireAuth = true,
    .rateLimits = SF_LIMITS({ API_QUOTA }, { FILE_UPLOADS_AT_ONCE }),
    .fields = SF_FIELDS({ FILES_AFTER }, { .name = "file", .type = SF_UPLOAD, .required = true }),
    .upload = { FILE_UPLOAD },
};

const sf_route files_delete_page = {
    SF_POST("/files/:name/delete", delete_file),
    .page = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ FILE_NAME }),
};
