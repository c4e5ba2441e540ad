#include "http/upload.h"

#include "crypto/digest.h"
#include "http/response.h"
#include "i18n/text.h"
#include "input/multipart.h"

#include <errno.h>
#include <limits.h>
#include <sf/upload.h>

enum { FILE_CAP = 32 }; /* each holds a descriptor */

struct sf_receiver {
    sf_request *req;
    sf_multipart *parser; /* NULL for a raw body */
    sf_upload raw;
    int64_t room; /* what was left of the quota at the start */
    int64_t stored;
    int64_t charged;  /* of `stored`, what takes the place of no older file's bytes */
    int64_t replaced; /* the size of the older file that the present one replaces */
    bool rechecked;
    sf_temp_file *temps[FILE_CAP];
    size_t count;
    sf_digest *digest; /* of the latest file, if the route asks for one */
};

bool sf_upload_is_raw(const sf_route *route)
{
    for (const sf_field *field = route->fields; field && field->name; field++)
        if (field->type == SF_UPLOAD)
            return false;
    return route->upload.max > 0;
}

static sf_fault disk_fault(int cause)
{
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return SF_FAULT_AT(DISK_FULL, cause);
    return cause ? SF_FAULT_AT(DISK_FAILED, cause) : SF_FAULT(NONE);
}

static void log_disk(sf_request *req, const char *folder, int cause)
{
    sf_request_log(req, SF_LOG_ERROR, "cannot store an upload in %s: %s", folder,
                   cause == EXDEV ? "SF_UPLOAD_DIR must be on the same file system"
                                  : strerror(cause));
}

void sf_upload_report(sf_request *req, sf_fault fault)
{
    if (fault.code == SF_FAULT_DISK_FULL || fault.code == SF_FAULT_DISK_FAILED)
        log_disk(req, req->site->spool.folder, (int)fault.number);
}

/* Only a file's own bytes can take an older one's place, so an empty decoy frees nothing. */
static sf_fault count_piece(sf_receiver *self, const sf_upload *file, int64_t size)
{
    const sf_upload_rules *rules = &self->req->route->upload;
    if (file->descriptor < 0 && self->parser && rules->replaces) {
        int64_t replaced = rules->replaces(self->req, file->filename);
        self->replaced = replaced > 0 ? replaced : 0;
    }
    int64_t growth = file->size - self->replaced;
    self->stored += size;
    self->charged += growth < 0 ? 0 : growth < size ? growth : size;
    if (self->charged > self->room && self->room < rules->max)
        return SF_FAULT_AT(OVER_QUOTA, self->room + self->stored - self->charged);
    return self->stored > rules->max ? SF_FAULT_AT(UPLOAD_TOO_LARGE, rules->max) : SF_FAULT(NONE);
}

static sf_fault store(void *context, sf_upload *file, sf_span piece)
{
    sf_receiver *self = context;
    sf_fault excess = count_piece(self, file, (int64_t)piece.size);
    if (excess.code)
        return excess;

    if (file->descriptor < 0) {
        if (self->count == FILE_CAP)
            return SF_FAULT_AT(TOO_MANY_FILES, FILE_CAP);
        if (!sf_arena_reserve_files(self->req->arena, 1))
            return SF_FAULT(BODY_INCOMPLETE);
        int cause =
            sf_temp_file_open(&self->req->site->spool, self->req->arena, &self->temps[self->count]);
        if (cause)
            return disk_fault(cause);
        file->descriptor = self->temps[self->count++]->descriptor;
        self->digest = self->req->route->upload.sha256 ? sf_digest_new(self->req->arena) : NULL;
    }
    if (self->digest && piece.size)
        sf_digest_add(self->digest, piece.data, piece.size);
    else if (self->digest)
        file->sha256 = sf_digest_hex(self->digest, self->req->arena);
    return disk_fault(
        sf_temp_file_write(self->temps[self->count - 1], (sf_bytes){ piece.data, piece.size }));
}

sf_fault sf_upload_take(sf_receiver *self, sf_span piece)
{
    if (self->parser)
        return piece.data ? sf_multipart_feed(self->parser, piece) : sf_multipart_end(self->parser);
    self->raw.size += (int64_t)piece.size;
    return store(self, &self->raw, piece);
}

void sf_upload_discard(sf_receiver *self)
{
    while (self->count)
        sf_temp_file_discard(self->temps[--self->count]);
}

const sf_upload *sf_upload_raw(const sf_request *req)
{
    const sf_receiver *self = req->intake.receiver;
    return self && !self->parser && self->count ? &self->raw : NULL;
}

/* A form's length includes its text, so only the arriving bytes show whether its files just fit. */
static sf_fault check_size(sf_receiver *self)
{
    sf_request *req = self->req;
    const sf_upload_rules *rules = &req->route->upload;
    int64_t declared = req->in->body_size;
    int64_t least = declared - (self->parser ? sf_body_cap(req->route) : 0);
    if (least > rules->max)
        return SF_FAULT_AT(UPLOAD_TOO_LARGE, rules->max);

    int64_t room = rules->room ? rules->room(req) : INT64_MAX;
    self->room = room > 0 ? room : 0;
    if (least > self->room && !(self->parser && rules->replaces))
        return SF_FAULT_AT(OVER_QUOTA, self->room);
    return disk_fault(sf_spool_has_room(&req->site->spool, declared) ? 0 : ENOSPC);
}

void sf_upload_recheck_room(sf_request *req)
{
    sf_receiver *self = req->intake.receiver;
    if (!self || self->rechecked || !req->route->upload.room || req->intake.fault.code)
        return;
    self->rechecked = true;
    int64_t room = req->route->upload.room(req);
    room = room > 0 ? room : 0;
    if (self->charged <= room)
        return;
    req->intake.fault = SF_FAULT_AT(OVER_QUOTA, room + self->stored - self->charged);
    sf_upload_discard(self);
}

static sf_fault start_receiving(sf_request *req, const char *type, sf_span parameters)
{
    sf_receiver *self = sf_arena_alloc(req->arena, sizeof *self);
    if (!self)
        return SF_FAULT(BODY_INCOMPLETE);
    self->req = req;

    if (sf_upload_is_raw(req->route)) {
        if (!sf_text_is_valid(sf_span_of(type)))
            return SF_FAULT(NOT_TEXT);
        self->raw =
            (sf_upload){ .filename = "", .type = type, .content.data = "", .descriptor = -1 };
    } else {
        sf_sent *sent = &req->input.sent[SF_BODY];
        sent->arena = req->arena;
        self->parser = sf_multipart_new(
            (sf_multipart_options){ sent, sf_body_cap(req->route), store, self }, parameters);
        if (!self->parser)
            return SF_FAULT(BAD_MULTIPART);
    }
    req->intake.receiver = self;
    return check_size(self);
}

sf_fault sf_upload_admit(sf_request *req)
{
    const char *type = sf_request_header(req, "Content-Type");
    sf_span parameters = sf_span_of(type);
    bool multipart = sf_span_is(sf_span_trim(sf_span_cut(&parameters, ';')), "multipart/form-data");
    sf_fault fault = { 0 };

    /* Any other kind of form has no files, and is read into memory. */
    if (sf_body_is_compressed(req))
        fault = SF_FAULT(COMPRESSED);
    else if (sf_request_header(req, "Content-Range"))
        fault = SF_FAULT(PARTIAL_UPLOAD);
    else if (multipart || sf_upload_is_raw(req->route))
        fault = start_receiving(req, type ? type : "application/octet-stream", parameters);
    req->intake.admitted = !fault.code && !sf_request_failed(req);
    return fault;
}

bool sf_file_name_is_safe(const char *name)
{
    return sf_is_header_value(name) && *name && *name != '.' && strlen(name) <= NAME_MAX &&
           !strchr(name, '/') && !sf_is_windows_path(sf_span_of(name)) &&
           sf_text_is_valid(sf_span_of(name));
}

static sf_temp_file *temp_of(const sf_receiver *self, const sf_upload *upload)
{
    for (size_t i = 0; self && i < self->count; i++)
        if (self->temps[i]->descriptor == upload->descriptor && !self->temps[i]->kept)
            return self->temps[i];
    return NULL;
}

sf_response *sf_upload_keep(sf_request *req, const sf_upload *upload, const char *folder,
                            const char *name)
{
    if (sf_request_failed(req) || !upload || !folder)
        return sf_request_mistake(req, "sf_upload_keep needs an upload and a folder");
    if (!sf_file_name_is_safe(name))
        return sf_reply_error(
            req, 422, "invalid_name",
            SF_MSG(
                "A file's name must have 1 to 255 bytes, no dot at the start, and no slash or control character."));

    sf_temp_file *temp = temp_of(req->intake.receiver, upload);
    if (!temp && upload->descriptor >= 0)
        return sf_request_mistake(req, "an upload on disk can be kept only once");

    int cause = 0;
    if (!temp && !(cause = sf_temp_file_open(&req->site->spool, req->arena, &temp)))
        cause = sf_temp_file_write(temp, upload->content);
    if (!cause)
        cause = sf_temp_file_keep(temp, req->arena, folder, name);
    if (cause == EISDIR)
        return sf_reply_error(req, 409, NULL,
                              SF_MSG("That conflicts with what is already stored."));
    if (!cause)
        return NULL;
    log_disk(req, folder, cause);
    return sf_fault_response(req, disk_fault(cause));
}
