#include "transport/libuv/parser.h"

/* One call's worth of a chunked body. */
typedef struct decoding {
    sf_parser *parser;
    const char *checked; /* the framing before this has been looked at */
    char *end;           /* of the content so far */
} decoding;

/* llhttp's `data` is an sf_head, a decoding, or NULL while the end of a head is being sought. */
static sf_head *head_of(llhttp_t *http)
{
    return SF_BODY_CHUNKED == ((sf_parser *)http)->unread ? NULL : http->data;
}

static int on_target(llhttp_t *http, const char *at, size_t size)
{
    sf_head *head = head_of(http);
    if (head)
        head->target = (sf_span){ at, size };
    return 0;
}

static int on_name(llhttp_t *http, const char *at, size_t size)
{
    sf_head *head = head_of(http);
    if (head && head->count++ < SF_MAX_HEADERS) {
        head->names[head->count - 1] = (sf_span){ at, size };
        head->values[head->count - 1] = (sf_span){ at + size, 0 };
    }
    return 0;
}

static int on_value(llhttp_t *http, const char *at, size_t size)
{
    sf_head *head = head_of(http);
    if (head && size && head->count && head->count <= SF_MAX_HEADERS)
        head->values[head->count - 1] = sf_span_trim((sf_span){ at, size });
    return 0;
}

/* No protocol is ever switched to, so what follows such a request is still HTTP. */
static int on_head_end(llhttp_t *http)
{
    http->upgrade = 0;
    return HPE_PAUSED;
}

/* Extensions and trailers are dropped, but must be of bounded size and end their lines in CR LF. */
static bool check_framing(decoding *self, const char *until)
{
    sf_parser *parser = self->parser;
    for (; self->checked < until; self->checked++) {
        if (parser->after_return != (*self->checked == '\n') ||
            ++parser->overhead > SF_MAX_HEAD_BYTES)
            return false;
        parser->after_return = *self->checked == '\r';
    }
    return true;
}

static int on_content(llhttp_t *http, const char *at, size_t size)
{
    decoding *self = http->data;
    if (!check_framing(self, at))
        return -1;
    memmove(self->end, at, size);
    self->end += size;
    self->checked = at + size;
    self->parser->overhead *= !size;
    return 0;
}

static int on_chunk_end(llhttp_t *http)
{
    if (http->flags & F_TRAILING)
        return 0;
    ((sf_parser *)http)->place = SF_IN_SIZE;
    return HPE_PAUSED;
}

static int on_body_end(llhttp_t *http)
{
    ((sf_parser *)http)->unread = 0;
    return HPE_PAUSED;
}

/*
 * llhttp 8 refuses a second extension on a chunk. None is ever used, so they are overwritten to
 * read as one. Control characters stay for llhttp to refuse. False if the line ends within quotes.
 */
static bool blank_extensions(sf_parser *self, char *at, const char *end)
{
    for (; at < end && self->place != SF_IN_CHUNK; at++) {
        bool quoted = self->place == SF_IN_QUOTES || self->place == SF_IN_ESCAPE;
        if (*at == '\r') {
            self->place = SF_IN_CHUNK;
            return !quoted;
        }
        if (self->place == SF_IN_SIZE) {
            self->place = *at == ';' ? SF_IN_EXTENSIONS : SF_IN_SIZE;
            continue;
        }
        if (self->place == SF_IN_ESCAPE)
            self->place = SF_IN_QUOTES;
        else if (*at == '"')
            self->place = quoted ? SF_IN_EXTENSIONS : SF_IN_QUOTES;
        else if (*at == '\\' && quoted)
            self->place = SF_IN_ESCAPE;
        if (*at == '\t' || ((unsigned char)*at >= ' ' && *at != 0x7f))
            *at = 'x';
    }
    return true;
}

static const llhttp_settings_t callbacks = {
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head_end,
    .on_body = on_content,
    .on_chunk_complete = on_chunk_end,
    .on_message_complete = on_body_end,
};

/* Whether each line ends in CR LF, and none is folded or starts without a name. */
static bool has_plain_lines(sf_span text)
{
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        if (at == text.data || at[-1] != '\r' ||
            (at + 1 < end && (at[1] == ' ' || at[1] == '\t' || at[1] == ':')))
            return false;
    return true;
}

static bool is_about_framing(const sf_head *head, llhttp_errno_t result)
{
    return result == HPE_INVALID_CONTENT_LENGTH || result == HPE_UNEXPECTED_CONTENT_LENGTH ||
           result == HPE_INVALID_TRANSFER_ENCODING ||
           (head->count && sf_span_is(head->names[head->count - 1], "Content-Length"));
}

/* llhttp also takes HTTP/0.9, HTTP/2.0 and RTSP. */
static bool is_http_1(const sf_head *head)
{
    const char *after = head->target.data + head->target.size;
    return head->text.data + head->text.size - after > 8 && memcmp(after, " HTTP/1.", 8) == 0;
}

static sf_fault find_fault(const sf_head *head, llhttp_errno_t result)
{
    if (result == HPE_OK)
        return SF_FAULT_AT(HEAD_TOO_LARGE, SF_MAX_HEAD_BYTES);
    if (head->count > SF_MAX_HEADERS)
        return SF_FAULT(HEADER_FLOOD);
    if (result != HPE_PAUSED)
        return is_about_framing(head, result) ? SF_FAULT(BAD_FRAMING) : SF_FAULT(BAD_HEADER);
    return is_http_1(head) && has_plain_lines(head->text) ? SF_FAULT(NONE) : SF_FAULT(BAD_HEADER);
}

/* A head that comes in pieces is followed to its end, and then parsed once more as a whole. */
bool sf_parse_head(sf_parser *self, sf_span input, sf_head *head)
{
    size_t size = input.size < SF_MAX_HEAD_BYTES ? input.size : SF_MAX_HEAD_BYTES;
    size_t seen = self->seen;
    bool may_grow = size < SF_MAX_HEAD_BYTES;
    self->seen = size;
    self->unread = 0;
    self->http.data = NULL;
    if (seen && llhttp_execute(&self->http, input.data + seen, size - seen) == HPE_OK && may_grow)
        return false;

    llhttp_init(&self->http, HTTP_REQUEST, &callbacks);
    self->http.data = head;
    head->count = 0;
    head->target = (sf_span){ 0 };
    llhttp_errno_t result = llhttp_execute(&self->http, input.data, size);
    if (result == HPE_OK && may_grow)
        return false;

    if (result == HPE_PAUSED)
        size = (size_t)(llhttp_get_error_pos(&self->http) - input.data);
    head->text = (sf_span){ input.data, size };
    head->fault = find_fault(head, result);
    self->seen = 0;
    return true;
}

static char *terminate(char *copy, const sf_head *head, sf_span part)
{
    char *text = copy + (part.data - head->text.data);
    text[part.size] = '\0';
    return text;
}

/* The authority of an absolute target takes the place of Host. False for a target of no use. */
static bool read_target(char *target, sf_header *headers, sf_arena *arena, sf_incoming *in)
{
    char *query = strchr(target, '?');
    if (strchr(target, '#'))
        return false;
    if (query)
        *query++ = '\0';
    in->query = query;
    if (*target == '/' || (strcmp(target, "*") == 0 && strcmp(in->method, "OPTIONS") == 0)) {
        in->path = target;
        return true;
    }
    if (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0)
        return false;

    const char *authority = strchr(target, '/') + 2;
    size_t size = strcspn(authority, "/@");
    const char *host = sf_arena_copy(arena, authority, size);
    if (!host || !size || authority[size] == '@')
        return false;
    in->path = authority[size] ? authority + size : "/";
    for (size_t i = 0; i < in->header_count; i++)
        if (strcasecmp(headers[i].name, "Host") == 0)
            headers[i].value = host;
    return true;
}

static void copy_head(const sf_head *head, sf_arena *arena, sf_incoming *in)
{
    char *copy = sf_arena_copy(arena, head->text.data, head->text.size);
    sf_header *headers = sf_arena_alloc(arena, head->count * sizeof *headers);
    if (!copy || !headers)
        return;
    for (size_t i = 0; i < head->count; i++)
        headers[i] = (sf_header){ terminate(copy, head, head->names[i]),
                                  terminate(copy, head, head->values[i]) };
    in->headers = headers;
    in->header_count = head->count;
    if (!read_target(terminate(copy, head, head->target), headers, arena, in))
        in->fault = SF_FAULT(BAD_HEADER);
}

sf_framing sf_parser_begin(sf_parser *self, const sf_head *head, sf_arena *arena, sf_incoming *in)
{
    llhttp_t *http = &self->http;
    in->method = head->target.data ? llhttp_method_name(http->method) : "-";
    in->path = "/";
    in->fault = head->fault;
    if (!in->fault.code)
        copy_head(head, arena, in);
    sf_framing framing = sf_head_check(in, !in->fault.code && http->http_minor == 0);
    if (in->body_size == SF_BODY_CHUNKED && !(http->flags & F_CHUNKED)) {
        in->fault = SF_FAULT(BAD_FRAMING);
        framing = sf_head_check(in, false);
    }
    self->unread = in->body_size;
    self->overhead = 0;
    self->after_return = false;
    self->place = SF_IN_SIZE;
    llhttp_resume(http);
    return framing;
}

ssize_t sf_parse_body(sf_parser *self, char *data, size_t size, size_t *used)
{
    if (self->unread != SF_BODY_CHUNKED) {
        *used = self->unread < (int64_t)size ? (size_t)self->unread : size;
        self->unread -= (int64_t)*used;
        return (ssize_t)*used;
    }
    decoding pass = { .parser = self, .checked = data, .end = data };
    bool sound = true;
    self->http.data = &pass;
    for (*used = 0; sound && self->unread && *used < size;) {
        sound = blank_extensions(self, data + *used, data + size);
        llhttp_errno_t result = llhttp_execute(&self->http, data + *used, size - *used);
        *used = result == HPE_PAUSED ? (size_t)(llhttp_get_error_pos(&self->http) - data) : size;
        sound &= (result == HPE_OK || result == HPE_PAUSED) && check_framing(&pass, data + *used);
        llhttp_resume(&self->http);
    }
    self->http.data = NULL;
    return sound ? pass.end - data : SF_READ_BROKEN;
}
