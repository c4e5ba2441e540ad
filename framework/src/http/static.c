/* The files under static/ that are compiled into the program. */
#include "http/conditions.h"
#include "http/files.h"
#include "i18n/language.h"
#include "template/template.h"

typedef struct embedded {
    const sf_file *plain;  /* NULL if there is no such file */
    const sf_file *gzip;   /* NULL if it has no compressed twin */
    const sf_file *brotli; /* the file of its name with ".br" added, or NULL */
} embedded;

static const sf_file *find_in(const sf_file *table, const char *path)
{
    for (; table && table->path; table++)
        if (strcmp(table->path, path) == 0)
            return table;
    return NULL;
}

/* The last module that has the file supplies its twin too, so that both hold the same. */
static embedded find(sf_request *req, const char *path, const char *more)
{
    const char *packed = sf_arena_printf(req->arena, "gzip/static/%s%s", path, more);
    const char *brotli = sf_arena_printf(req->arena, "static/%s%s.br", path, more);
    embedded found = { 0 };
    for (const sf_module **module = req->site->modules; *module && *packed; module++) {
        const sf_file *plain = find_in((*module)->files, packed + strlen("gzip/"));
        if (plain)
            found = (embedded){ plain, find_in((*module)->files, packed),
                                find_in((*module)->files, brotli) };
    }
    return found;
}

/* Accept-Encoding has the weights and the wildcard of Accept-Language. */
static bool accepts(sf_request *req, const char *encoding)
{
    /* A client would try to decompress several ranges together with the lines between them. */
    const char *ranges = sf_request_header(req, "Range");
    if (ranges && strchr(ranges, ','))
        return false;
    sf_language offered = sf_language_read(sf_span_of(encoding));
    return sf_language_choose(&offered, 1, sf_span_of(sf_request_header(req, "Accept-Encoding")));
}

/* During an upgrade a host may be asked for a version that it lacks, which no cache may keep. */
static bool names_this_version(sf_request *req, const sf_file *file)
{
    const char *query = req->in->query;
    return query && file->etag && strcmp(query, sf_static_query(req->arena, file)) == 0;
}

static sf_response *send_embedded(sf_request *req, embedded found)
{
    const sf_file *file = found.brotli && accepts(req, "br")   ? found.brotli
                          : found.gzip && accepts(req, "gzip") ? found.gzip
                                                               : found.plain;
    const sf_version version = {
        .type = sf_media_type(found.plain->path),
        .etag = file->etag,
        .body.bytes = { file->data, file->size },
        .immutable = names_this_version(req, found.plain),
    };
    sf_response *response = sf_response_for_version(req, version);
    /* On the answer, since a Vary there would take the place of the response's own. */
    if (found.gzip || found.brotli)
        sf_headers_add(&req->answer->headers, "Vary", "Accept-Encoding");
    if (file != found.plain && response->status < 300)
        sf_headers_add(&response->headers, "Content-Encoding", file == found.gzip ? "gzip" : "br");
    return response;
}

static bool ends_in_slash(const char *path)
{
    return *path && path[strlen(path) - 1] == '/';
}

sf_response *sf_reply_static(sf_request *req, const char *path)
{
    if (!path)
        return sf_response_not_found(req);
    embedded found = find(req, path, "");
    if (found.plain)
        return send_embedded(req, found);

    found = find(req, path, !*path || ends_in_slash(path) ? "index.html" : "/index.html");
    if (!found.plain)
        return sf_response_not_found(req);

    /* An index's relative links work only under a URL that ends in a slash. */
    const sf_incoming *in = req->in;
    if (ends_in_slash(in->path) || !sf_path_is_local(in->path))
        return send_embedded(req, found);
    return sf_reply_redirect(req,
                             sf_arena_printf(req->arena, "%s/%s%s", in->path, in->query ? "?" : "",
                                             in->query ? in->query : ""));
}

/* A missing script or API route must be a 404, and not a page where the client expects none. */
static bool asks_for_a_page(sf_request *req, const char *path)
{
    const char *accepted = sf_request_header(req, "Accept"), *slash = strrchr(path, '/');
    if (accepted && strcmp(accepted, "*/*") != 0)
        return strcasestr(accepted, "text/html");
    return !strchr(slash ? slash : path, '.');
}

sf_response *sf_reply_single_page(sf_request *req, const char *folder, const char *path)
{
    if (!folder)
        return sf_request_mistake(req, "sf_reply_single_page needs a folder");
    const char *prefix =
        sf_arena_printf(req->arena, "%s%s", folder, !*folder || ends_in_slash(folder) ? "" : "/");
    path = path ? path : "";
    embedded found = find(req, prefix, path);
    if (found.plain)
        return send_embedded(req, found);

    sf_headers_add(&req->answer->headers, "Vary", "Accept");
    found = find(req, prefix, "index.html");
    return found.plain && (!*path || asks_for_a_page(req, path)) ? send_embedded(req, found)
                                                                 : sf_response_not_found(req);
}
