#include "http/files.h"

#include "base/arena.h"
#include "http/conditions.h"

#include <errno.h>
#include <fcntl.h>
#include <sf/text.h>
#include <sys/stat.h>
#include <unistd.h>

/* A socket takes a smaller file at once, so no worker waits for its reader. */
enum { LONG_FILE = 64 * 1024 };

const char *sf_media_type(const char *path)
{
    static const char *const types[][2] = {
        { ".html", "text/html; charset=utf-8" },
        { ".css", "text/css; charset=utf-8" },
        { ".js", "text/javascript; charset=utf-8" },
        { ".mjs", "text/javascript; charset=utf-8" },
        { ".txt", "text/plain; charset=utf-8" },
        { ".csv", "text/csv; charset=utf-8" },
        { ".json", "application/json" },
        { ".xml", "application/xml" },
        { ".pdf", "application/pdf" },
        { ".zip", "application/zip" },
        { ".wasm", "application/wasm" },
        { ".svg", "image/svg+xml" },
        { ".png", "image/png" },
        { ".jpg", "image/jpeg" },
        { ".jpeg", "image/jpeg" },
        { ".gif", "image/gif" },
        { ".webp", "image/webp" },
        { ".ico", "image/x-icon" },
        { ".woff2", "font/woff2" },
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < SF_COUNT(types); i++)
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static sf_response *as_attachment(sf_request *req, sf_response *response, const char *filename)
{
    const char *encoded = sf_text_url_encode(req->arena, filename);
    if (!encoded)
        return sf_request_mistake(req, "a download needs a file name in UTF-8");

    /* curl and old browsers read only the first name, and leave it encoded. */
    sf_headers_add(&response->headers, "Content-Disposition",
                   sf_arena_printf(req->arena, "attachment; filename=\"%s\"; filename*=UTF-8''%s",
                                   encoded, encoded));
    return response;
}

sf_response *sf_reply_download(sf_request *req, const char *filename, sf_bytes content)
{
    sf_response *response = sf_response_new(req, 200);
    const char *copy = sf_arena_copy(req->arena, content.data, content.size);
    response->type = sf_media_type(filename ? filename : "");
    response->body.bytes = (sf_bytes){ copy, copy ? content.size : 0 };
    response->sandboxed = true;
    return as_attachment(req, response, filename);
}

/* Goes down one name at a time, so that neither a link nor a rename can lead out of the folder. */
static int open_beneath(sf_arena *arena, const char *folder, const char *path)
{
    int at = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (sf_span rest = sf_span_of(path); at >= 0 && rest.data;) {
        sf_span piece = sf_span_cut(&rest, '/');
        const char *name = sf_arena_copy(arena, piece.data, piece.size);
        errno = ENOENT;
        int next = name && *name != '.'
                       ? openat(at, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                       : -1;
        int cause = errno;
        close(at);
        errno = cause;
        at = next;
    }
    return at;
}

static void close_file(void *descriptor)
{
    close(*(int *)descriptor);
}

/* A file that may well be there is not reported as missing. */
static sf_response *cannot_open(sf_request *req, const char *folder, int cause)
{
    if (cause != EMFILE && cause != ENFILE && cause != ENOMEM && cause != EIO)
        return sf_response_not_found(req);
    sf_request_log(req, SF_LOG_ERROR, "cannot open a file in %s: %s", folder, strerror(cause));
    return sf_reply_unavailable(req);
}

static sf_response *send_file(sf_request *req, const char *folder, const char *path,
                              const char *type)
{
    int *file = sf_arena_alloc(req->arena, sizeof *file);
    if (!file || !folder || !path || !sf_arena_reserve_files(req->arena, 1))
        return sf_response_not_found(req);
    *file = open_beneath(req->arena, folder, path);
    if (*file < 0)
        return cannot_open(req, folder, errno);

    struct stat facts;
    if (!sf_arena_defer(req->arena, close_file, file) || fstat(*file, &facts) != 0 ||
        !S_ISREG(facts.st_mode))
        return sf_response_not_found(req);
    const sf_version version = {
        .type = type ? type : sf_media_type(path),
        .etag = sf_arena_printf(req->arena, "\"%llx-%llx-%lx\"", (unsigned long long)facts.st_size,
                                (unsigned long long)facts.st_mtim.tv_sec,
                                (unsigned long)facts.st_mtim.tv_nsec),
        .modified = facts.st_mtim.tv_sec,
        .body.file = { .descriptor = *file, .size = facts.st_size },
    };
    sf_response *response = sf_response_for_version(req, version);
    if (response->body.file.size > LONG_FILE)
        sf_arena_take(req->arena, SF_WORKERS, 1);
    return response;
}

sf_response *sf_reply_file(sf_request *req, const char *folder, const char *path)
{
    sf_response *response = send_file(req, folder, path, NULL);
    response->sandboxed = !response->error && !req->route->ownPages;
    return response;
}

/* With its real type, a page of the site could still load the file as a script or a style sheet. */
sf_response *sf_reply_attachment(sf_request *req, const char *folder, const char *path,
                                 const char *filename)
{
    sf_response *response = send_file(req, folder, path, "application/octet-stream");
    if (response->status >= 300)
        return response;
    sf_headers_add(&response->headers, "Content-Security-Policy", "default-src 'none'; sandbox");
    return as_attachment(req, response, filename);
}
