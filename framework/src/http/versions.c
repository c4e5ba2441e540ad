/* Keeps a client that has read an older version of something from overwriting a newer one. */
#include "db/rows.h"
#include "http/conditions.h"

#include <sf/crypto.h>

static const char *etag_of(sf_request *req, const char *version)
{
    return sf_arena_printf(req->arena, "\"%s\"", version);
}

/* False if the statement found no row, so that there is nothing to have a version. */
static bool take_version(sf_request *req, const sf_rows *rows)
{
    if (!rows || !sf_rows_count(rows))
        return false;
    sf_buffer text = { .arena = req->arena };
    sf_rows_write(&text, rows, 1);
    const char *digest = sf_sha256(req->arena, sf_buffer_text(&text), text.size);
    req->answer->version = sf_arena_printf(req->arena, "%.32s", digest ? digest : "");
    req->answer->versioned = rows;
    return true;
}

void sf_reply_version(sf_request *req, const sf_rows *rows)
{
    if (take_version(req, rows) && !req->route->page)
        sf_reply_header(req, "ETag", etag_of(req, req->answer->version));
}

sf_response *sf_request_check_version(sf_request *req, const sf_rows *rows)
{
    if (!take_version(req, rows))
        return NULL;
    const char *present = req->answer->version;
    const char *tags = sf_request_header(req, "If-Match");
    /* A proxy that compresses a body makes its tag weak, though it names the same row. */
    bool unmatched = tags && !sf_etag_is_listed(tags, etag_of(req, present), true);
    if (!unmatched && (!req->form_version || strcmp(req->form_version, present) == 0))
        return NULL;

    req->answer->outdated = true;
    return sf_reply_error(
        req, unmatched ? 412 : 409, "outdated",
        SF_MSG("This has changed since you opened it, so your change is not saved."));
}
