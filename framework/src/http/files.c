#include "base/arena.h"
#include "http/response.h"

#include <fcntl.h>
#include <sf/text.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_CAP = 64 << 20 };

static const char *media_type(const char *path)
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

sf_response *sf_reply_download(sf_request *req, const char *filename, sf_bytes content)
{
    const char *encoded = sf_text_url_encode(req->arena, filename);
    if (!encoded)
        return sf_request_mistake(req, "a download needs a file name in UTF-8");

    sf_response *response = sf_reply_bytes(req, 200, media_type(filename), content);
    /* curl and old browsers read only the first name, and leave it encoded. */
    sf_headers_add(&response->headers, "Content-Disposition",
                   sf_arena_printf(req->arena, "attachment; filename=\"%s\"; filename*=UTF-8''%s",
                                   encoded, encoded));
    return response;
}

/* A 304 if the client has this version, else a 200 that still needs its body. */
static sf_response *versioned(sf_request *req, const char *path, const char *etag)
{
    const char *cached = sf_request_header(req, "If-None-Match");
    bool fresh = cached && (strcmp(cached, "*") == 0 || strstr(cached, etag));
    sf_response *response = sf_response_new(req, fresh ? 304 : 200);
    response->type = fresh ? NULL : media_type(path);
    sf_headers_add(&response->headers, "ETag", etag);
    sf_headers_add(&response->headers, "Cache-Control",
                   sf_answer_is_personal(req) ? "private, no-cache" : "no-cache");
    return response;
}

sf_response *sf_reply_static(sf_request *req, const char *path)
{
    const char *wanted = sf_arena_printf(req->arena, "static/%s", path ? path : "");
    const sf_file *found = NULL;
    for (const sf_module **module = req->site->modules; *module; module++)
        for (const sf_file *file = (*module)->files; file && file->path; file++)
            if (strcmp(file->path, wanted) == 0)
                found = file;
    if (!found)
        return sf_response_not_found(req);

    sf_response *response = versioned(req, found->path, found->etag);
    response->body.bytes = (sf_bytes){ found->data, found->size };
    return response;
}

/* Goes down one name at a time, so that neither a link nor a rename can lead out of the folder. */
static int open_beneath(sf_arena *arena, const char *folder, const char *path)
{
    int at = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (sf_span rest = sf_span_of(path); at >= 0 && rest.data;) {
        sf_span piece = sf_span_cut(&rest, '/');
        const char *name = sf_arena_copy(arena, piece.data, piece.size);
        int next = name && *name != '.'
                       ? openat(at, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                       : -1;
        close(at);
        at = next;
    }
    return at;
}

static sf_response *send_file(sf_request *req, int file, const char *path)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return sf_response_not_found(req);
    if (facts.st_size > FILE_CAP)
        return sf_request_mistake(req, "the file %s is larger than %d MiB", path, FILE_CAP >> 20);

    size_t size = (size_t)facts.st_size;
    sf_response *response = versioned(req, path,
                                      sf_arena_printf(req->arena, "\"%zx-%llx-%lx\"", size,
                                                      (unsigned long long)facts.st_mtim.tv_sec,
                                                      (unsigned long)facts.st_mtim.tv_nsec));
    char *content = response->status == 200 ? sf_arena_alloc(req->arena, size) : NULL;
    if (content && read(file, content, size) != facts.st_size)
        return sf_request_mistake(req, "cannot read all of the file %s", path);
    response->body.bytes = (sf_bytes){ content, content ? size : 0 };
    return response;
}

sf_response *sf_reply_file(sf_request *req, const char *folder, const char *path)
{
    int file = folder && path ? open_beneath(req->arena, folder, path) : -1;
    if (file < 0)
        return sf_response_not_found(req);
    sf_response *response = send_file(req, file, path);
    close(file);
    return response;
}
