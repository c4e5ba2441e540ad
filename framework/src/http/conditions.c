#include "http/conditions.h"

#include "base/arena.h"
#include "input/byte_ranges.h"

#include <sf/crypto.h>
#include <time.h>
#include <unistd.h>

/* A tag may hold commas. */
bool sf_etag_is_listed(const char *list, const char *etag, bool weak_too)
{
    if (strcmp(list, "*") == 0)
        return true;
    for (const char *tag, *end; (tag = strchr(list, '"')) && (end = strchr(tag + 1, '"'));
         list = end + 1)
        if ((weak_too || tag == list || tag[-1] != '/') &&
            strncmp(tag, etag, (size_t)(end - tag) + 1) == 0)
            return true;
    return false;
}

/* False if the header is absent or no date, or the version has none to compare it with. */
static bool date_in(sf_request *req, const char *name, const sf_version *version, int64_t *date)
{
    return version->modified && sf_http_date_parse(sf_request_header(req, name), date);
}

static bool is_unexpected(sf_request *req, const sf_version *version)
{
    const char *tags = sf_request_header(req, "If-Match");
    int64_t date;
    return tags ? !sf_etag_is_listed(tags, version->etag, false)
                : date_in(req, "If-Unmodified-Since", version, &date) && version->modified > date;
}

static bool is_cached(sf_request *req, const sf_version *version)
{
    const char *tags = sf_request_header(req, "If-None-Match");
    int64_t date;
    return tags ? sf_etag_is_listed(tags, version->etag, true)
                : date_in(req, "If-Modified-Since", version, &date) && version->modified <= date;
}

/* A date names one version only once its second is over. */
static bool may_resume(sf_request *req, const sf_version *version)
{
    const char *known = sf_request_header(req, "If-Range");
    int64_t date;
    return !known || strcmp(known, version->etag) == 0 ||
           (date_in(req, "If-Range", version, &date) && date == version->modified &&
            date < time(NULL));
}

static const char *content_range(sf_arena *arena, sf_byte_range range, int64_t size)
{
    return sf_arena_printf(arena, "bytes %lld-%lld/%lld", (long long)range.offset,
                           (long long)(range.offset + range.size - 1), (long long)size);
}

/* A multipart/byteranges body, read from the whole one a piece at a time. */
typedef struct parts {
    sf_source source;
    sf_body whole;
    sf_byte_ranges ranges;
    const char *heads[SF_BYTE_RANGE_CAP + 1]; /* the last closes the body */
    size_t next;
    sf_byte_range rest; /* of the part being sent */
    char piece[64 << 10];
} parts;

static sf_piece next_piece(sf_source *source)
{
    parts *self = (parts *)source;
    if (!self->rest.size) {
        sf_bytes head = { self->heads[self->next], strlen(self->heads[self->next]) };
        if (self->next == self->ranges.count)
            return (sf_piece){ .kind = SF_PIECE_LAST, .bytes = head };
        self->rest = self->ranges.items[self->next++];
        return (sf_piece){ .kind = SF_PIECE_MORE, .bytes = head };
    }

    size_t size = self->rest.size < (int64_t)sizeof self->piece ? (size_t)self->rest.size
                                                                : sizeof self->piece;
    const char *held = self->whole.bytes.data;
    const char *data = held ? held + self->rest.offset : self->piece;
    ssize_t count = held ? (ssize_t)size
                         : pread(self->whole.file.descriptor, self->piece, size, self->rest.offset);
    if (count <= 0)
        return (sf_piece){ .kind = SF_PIECE_FAILED };
    self->rest = (sf_byte_range){ self->rest.offset + count, self->rest.size - count };
    return (sf_piece){ .kind = SF_PIECE_MORE, .bytes = { data, (size_t)count } };
}

static void send_several(sf_arena *arena, sf_response *response, const sf_byte_ranges *ranges,
                         int64_t size)
{
    const char *boundary = sf_random_token(arena);
    parts *self = sf_arena_alloc(arena, sizeof *self);
    if (!self || !boundary || !sf_arena_take(arena, SF_WORKERS, 1))
        return;

    self->source.next = next_piece;
    self->whole = response->body;
    self->ranges = *ranges;
    for (size_t i = 0; i < ranges->count; i++)
        self->heads[i] =
            sf_arena_printf(arena, "\r\n--%s\r\nContent-Type: %s\r\nContent-Range: %s\r\n\r\n",
                            boundary, response->type, content_range(arena, ranges->items[i], size));
    self->heads[ranges->count] = sf_arena_printf(arena, "\r\n--%s--\r\n", boundary);
    response->status = 206;
    response->type = sf_arena_printf(arena, "multipart/byteranges; boundary=%s", boundary);
    response->body = (sf_body){ .source = &self->source };
}

static void send_one(sf_arena *arena, sf_response *response, sf_byte_range range, int64_t size)
{
    sf_body *body = &response->body;
    response->status = 206;
    sf_headers_add(&response->headers, "Content-Range", content_range(arena, range, size));
    if (body->file.size)
        body->file = (sf_file_part){ body->file.descriptor, range.offset, range.size };
    else
        body->bytes =
            (sf_bytes){ (const char *)body->bytes.data + range.offset, (size_t)range.size };
}

/* Narrows a 200 to what a GET asks for. */
static sf_response *narrow(sf_request *req, sf_response *response, const sf_version *version)
{
    int64_t size = version->body.file.size + (int64_t)version->body.bytes.size;
    const char *header = sf_request_header(req, "Range");
    sf_byte_ranges ranges;
    if (!header || !may_resume(req, version) ||
        !sf_byte_ranges_parse(sf_span_of(header), size, &ranges))
        return response;

    if (ranges.count == 0) {
        response = sf_reply_error(req, 416, "invalid_range",
                                  SF_MSG("The range that was asked for is outside the file."));
        sf_headers_add(&response->headers, "Content-Range",
                       sf_arena_printf(req->arena, "bytes */%lld", (long long)size));
    } else if (ranges.count == 1) {
        send_one(req->arena, response, ranges.items[0], size);
    } else {
        send_several(req->arena, response, &ranges, size);
    }
    return response;
}

sf_response *sf_response_for_version(sf_request *req, sf_version version)
{
    /* The conditions of any other method are about what its handler has changed already. */
    bool get = strcmp(req->in->method, "GET") == 0;
    bool reads = get || strcmp(req->in->method, "HEAD") == 0;
    int64_t now = version.modified ? time(NULL) : 0;
    version.modified = version.modified < now ? version.modified : now;
    if (reads && is_unexpected(req, &version))
        return sf_reply_error(req, 412, "precondition_failed",
                              SF_MSG("The file is not the version that was asked for."));

    sf_response *response = sf_response_new(req, reads && is_cached(req, &version) ? 304 : 200);
    sf_headers_add(&response->headers, "ETag", version.etag);
    sf_headers_add(&response->headers, "Cache-Control",
                   sf_answer_is_personal(req) ? "private, no-cache"
                   : version.immutable        ? "public, max-age=31536000, immutable"
                                              : "no-cache");
    if (response->status == 304)
        return response;

    char *date = version.modified ? sf_arena_alloc(req->arena, SF_HTTP_DATE_SIZE) : NULL;
    if (date)
        sf_headers_add(&response->headers, "Last-Modified", sf_http_date(version.modified, date));
    sf_headers_add(&response->headers, "Accept-Ranges", "bytes");
    response->type = version.type;
    response->body = version.body;
    return get ? narrow(req, response, &version) : response;
}
