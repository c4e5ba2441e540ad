#include "wire.h"

#include "loaded/curl.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>
#include <unistd.h>

#if LIBCURL_VERSION_NUM < 0x074e00
#define CURLU_ALLOW_SPACE 0U /* before 7.78, a space is always allowed */
#endif

enum { MAX_URL_SIZE = 8192, MAX_HEAD_SIZE = 64 * 1024, LONGEST_WAIT_MS = 1000 };

typedef struct sf_wire_exchange {
    const sf_wire *wire;
    sf_wire_answer *answer;
    CURL *curl;
    CURLM *multi;
    int sockets; /* an epoll set of those that libcurl waits for */
    size_t max_size;
    size_t body_size;
    size_t head_size;
    sf_buffer head; /* its header lines, each followed by a NUL */
    bool in_head;   /* the status line has come, and the empty line has not */
    bool head_ended;
    bool too_large;
    bool permitted;                 /* at least one of the host's addresses was */
    char refused[INET6_ADDRSTRLEN]; /* the last one that was not */
    char failure[CURL_ERROR_SIZE];
} transfer;

/* Before 7.84, libcurl may be started only while no other thread uses it. */
sf_status sf_wire_check(sf_error *error)
{
    return LIBCURL_VERSION_NUM < 0x075400 ? sf_wire_start(error)
                                          : sf_library_check(&libcurl, error);
}

/* If this fails, curl_easy_init tries again, and fails in its turn. */
static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

sf_status sf_wire_start(sf_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sf_status status = sf_library_load(&libcurl, error);
    if (status == SF_OK)
        pthread_once(&once, start_curl);
    return status;
}

int64_t sf_wire_date_parse(const char *text)
{
    return sf_library_use(&libcurl, NULL) ? curl_getdate(text, NULL) : -1;
}

static void end_url(void *url)
{
    curl_url_cleanup(url);
}

/* Empty if the URL has no such part. */
static const char *part_of(sf_arena *arena, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    return curl_url_get(url, part, &text, flags) == CURLUE_OK &&
                   sf_arena_defer(arena, curl_free, text)
               ? text
               : "";
}

/* libcurl converts an international name only where the process's locale is UTF-8. */
static const char *ascii_host(sf_arena *arena, const char *host)
{
    const char *address = sf_text_canonical(arena, sf_arena_printf(arena, "a@%s", host));
    address = address ? sf_text_email_ascii(arena, address) : NULL;
    return address && *address ? address + strlen("a@") : "";
}

bool sf_wire_url_parse(sf_arena *arena, const char *base, const char *text, sf_wire_url *url)
{
    if (!text || strlen(text) > MAX_URL_SIZE || !sf_library_use(&libcurl, arena))
        return false;
    CURLU *parts = sf_arena_defer(arena, end_url, curl_url());
    if (!parts || (base && curl_url_set(parts, CURLUPART_URL, base, 0)) ||
        curl_url_set(parts, CURLUPART_URL, text, CURLU_URLENCODE | (base ? CURLU_ALLOW_SPACE : 0U)))
        return false;

    const char *scheme = part_of(arena, parts, CURLUPART_SCHEME, 0);
    const char *host = ascii_host(arena, part_of(arena, parts, CURLUPART_HOST, 0));
    if ((strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) || !*host ||
        (*host != '[' && curl_url_set(parts, CURLUPART_HOST, host, 0)))
        return false;
    url->whole = part_of(arena, parts, CURLUPART_URL, 0);
    url->origin = sf_arena_printf(arena, "%s://%s:%s", scheme, host,
                                  part_of(arena, parts, CURLUPART_PORT, CURLU_DEFAULT_PORT));
    return *url->whole && !sf_arena_failed(arena);
}

/* Every connection starts here, so what is judged is the very address that is connected to. */
static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)purpose;
    transfer *call = data;
    const char *raw = (const char *)&peer->addr;
    size_t offset = peer->family == AF_INET ? offsetof(struct sockaddr_in, sin_addr)
                                            : offsetof(struct sockaddr_in6, sin6_addr);
    char address[INET6_ADDRSTRLEN];
    if (!inet_ntop(peer->family, raw + offset, address, sizeof address))
        return CURL_SOCKET_BAD;
    if (!sf_address_rule_permits(&call->wire->rule, address)) {
        memcpy(call->refused, address, strlen(address) + 1);
        return CURL_SOCKET_BAD;
    }
    call->permitted = true;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

static int status_of(const transfer *call)
{
    long status = 0;
    curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static void add_trimmed(sf_buffer *text, const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    sf_buffer_add(text, start, (size_t)(end - start));
}

/* A line that starts with a blank goes on from the one before. */
static void keep_header(sf_buffer *head, const char *line, size_t size)
{
    const char *value = line, *colon = memchr(line, ':', size);
    if (memchr(line, '\0', size) || (is_blank(*line) ? !head->size : !colon))
        return;
    if (is_blank(*line)) {
        head->data[head->size - 1] = ' ';
    } else {
        value = colon + 1;
        sf_buffer_printf(head, "%.*s: ", (int)(colon - line), line);
    }
    add_trimmed(head, value, line + size);
    sf_buffer_add(head, "", 1);
}

/* libcurl has checked each line, and gives them one at a time. */
static size_t keep_head(char *line, size_t size, size_t count, void *data)
{
    transfer *call = data;
    size *= count;
    call->head_size += size;
    if (call->head_size > MAX_HEAD_SIZE)
        return 0;
    if (!size || call->head_ended)
        return size;
    bool ends = *line == '\r' || *line == '\n';
    if (!call->in_head)
        call->head = (sf_buffer){ .arena = call->answer->body.arena };
    else if (!ends)
        keep_header(&call->head, line, size);
    call->in_head = !ends;
    call->head_ended = ends && status_of(call) >= 200; /* after a 1xx another head follows */
    return sf_arena_failed(call->head.arena) ? 0 : size;
}

/* What comes here has been inflated, so the cap holds for that. */
static size_t keep_body(char *piece, size_t size, size_t count, void *data)
{
    transfer *call = data;
    sf_buffer *body = &call->answer->body;
    call->too_large = size * count > call->max_size - call->body_size;
    if (call->too_large)
        return 0;
    call->body_size += size * count;
    sf_buffer_add(body, piece, size * count);
    return sf_arena_failed(body->arena) ? 0 : size * count;
}

static int watch_socket(CURL *curl, curl_socket_t socket, int what, void *data, void *unused)
{
    (void)curl, (void)unused;
    const transfer *call = data;
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0U) | (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
        .data.fd = socket,
    };
    epoll_ctl(call->sockets, EPOLL_CTL_DEL, socket, NULL);
    return event.events ? epoll_ctl(call->sockets, EPOLL_CTL_ADD, socket, &event) : 0;
}

static void end_list(void *list)
{
    curl_slist_free_all(list);
}

/* NULL on failure. */
static struct curl_slist *header_list(sf_arena *arena, const char *const *headers)
{
    /* To libcurl "Name:" removes a header of its own, and "Name;" sends an empty one. */
    struct curl_slist *list = sf_arena_defer(arena, end_list, curl_slist_append(NULL, "Expect:"));
    for (; list && *headers; headers++) {
        const char *line = *headers;
        const char *colon = strchr(line, ':');
        if (!colon[1 + strspn(colon + 1, " \t")])
            line = sf_arena_printf(arena, "%.*s;", (int)(colon - line), line);
        if (!curl_slist_append(list, line))
            return NULL;
    }
    return list;
}

/* A setting that the library refuses ends the call, since most of them are there for safety. */
static bool configure(transfer *call, const sf_fetch_request *request, struct curl_slist *headers,
                      int64_t timeout_ms)
{
    CURL *curl = call->curl;
    const char *trusted = call->wire->trusted;
    bool refused =
        curl_easy_setopt(curl, CURLOPT_URL, request->url) ||
#if LIBCURL_VERSION_NUM >= 0x075700
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") ||
        curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L) || /* or it waits out a slow name server */
#elif LIBCURL_VERSION_NUM >= 0x075500
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") ||
#else
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) ||
#endif
        /* This asks for no compression, which would hold a stream back, but undoes any. */
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity") ||
        curl_easy_setopt(curl, CURLOPT_PROXY, "") ||
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket) ||
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, call) ||
        (trusted && curl_easy_setopt(curl, CURLOPT_CAINFO, trusted)) ||
        curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) ||
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms) ||
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) ||
        curl_easy_setopt(curl, CURLOPT_USERAGENT, "Steadfast") ||
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers) ||
        (request->body &&
         (curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size) ||
          curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body))) ||
        (strcmp(request->method, "HEAD") == 0 && curl_easy_setopt(curl, CURLOPT_NOBODY, 1L)) ||
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method) ||
        curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_head) ||
        curl_easy_setopt(curl, CURLOPT_HEADERDATA, call) ||
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body) ||
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, call) ||
        curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, call->failure) ||
        curl_multi_setopt(call->multi, CURLMOPT_SOCKETFUNCTION, watch_socket) ||
        curl_multi_setopt(call->multi, CURLMOPT_SOCKETDATA, call) ||
        curl_multi_add_handle(call->multi, curl);
    return !refused;
}

static bool is_header(const char *line, const char *name)
{
    return strncasecmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ':';
}

/* The encoding and the length of a compressed body are left out, since the reader gets neither. */
static void read_head(const transfer *call)
{
    const char *first = sf_buffer_text(&call->head), *end = first + call->head.size, *line;
    bool inflated = false;
    for (line = first; line < end; line += strlen(line) + 1)
        inflated |= is_header(line, "Content-Encoding") && !strstr(line, ": identity");

    sf_buffer lines = { .arena = call->answer->body.arena };
    for (line = first; line < end; line += strlen(line) + 1)
        if (!inflated ||
            !(is_header(line, "Content-Encoding") || is_header(line, "Content-Length")))
            sf_buffer_add(&lines, (const void *)&line, sizeof line);
    line = NULL;
    sf_buffer_add(&lines, (const void *)&line, sizeof line);

    call->answer->status = status_of(call);
    call->answer->headers = (const char *const *)(void *)lines.data;
}

static sf_status explain(const transfer *call, CURLcode code, sf_error *error)
{
    if (*call->refused && !call->permitted)
        return sf_fail(error, SF_INVALID, "%s, and SF_HTTP_ALLOW does not list %s",
                       call->wire->rule.listed_only ? "SF_HTTP_PUBLIC is off"
                                                    : "its address is not public",
                       call->refused);
    if (call->too_large)
        return sf_fail(error, SF_INVALID, "the answer is over %zu bytes", call->max_size);
    if (call->head_size > MAX_HEAD_SIZE)
        return sf_fail(error, SF_INVALID, "the answer's headers are over %d bytes", MAX_HEAD_SIZE);
    if (code == CURLE_BAD_CONTENT_ENCODING)
        return sf_fail(error, SF_INVALID,
                       "the answer's Content-Encoding is unknown, or does not fit its body");
    return sf_fail(error, SF_UNAVAILABLE, "%s",
                   *call->failure ? call->failure : curl_easy_strerror(code));
}

void sf_wire_close(void *exchange)
{
    transfer *call = exchange;
    if (!call)
        return;
    if (call->multi && call->curl)
        curl_multi_remove_handle(call->multi, call->curl);
    curl_easy_cleanup(call->curl);
    if (call->multi)
        curl_multi_cleanup(call->multi);
    if (call->sockets >= 0)
        close(call->sockets);
    call->curl = NULL;
    call->multi = NULL;
    call->sockets = -1;
}

static void end(transfer *call, CURLcode code)
{
    call->answer->ended = true;
    if (code != CURLE_OK)
        explain(call, code, &call->answer->failure);
    sf_wire_close(call);
}

sf_wire_exchange *sf_wire_open(const sf_wire *wire, const sf_fetch_request *request,
                               int64_t timeout_ms, sf_wire_answer *answer)
{
    sf_arena *arena = answer->body.arena;
    struct curl_slist *headers = header_list(arena, request->headers);
    transfer *call = headers ? sf_arena_alloc(arena, sizeof *call) : NULL;
    if (call)
        *call = (transfer){
            .wire = wire,
            .answer = answer,
            .curl = curl_easy_init(),
            .multi = curl_multi_init(),
            .sockets = epoll_create1(EPOLL_CLOEXEC),
            .max_size = request->maxSize,
            .head.arena = arena,
        };
    if (!call || !sf_arena_defer(arena, sf_wire_close, call)) {
        answer->ended = true;
        sf_fail(&answer->failure, SF_NO_MEMORY, "out of memory");
        return NULL;
    }
    answer->descriptor = call->sockets;
    if (!call->curl || !call->multi || call->sockets < 0 ||
        !configure(call, request, headers, timeout_ms))
        end(call, CURLE_FAILED_INIT);
    return call;
}

/* libcurl reads a bounded amount in one action, so what is not asked for stays in the network. */
void sf_wire_step(sf_wire_exchange *exchange)
{
    transfer *call = exchange;
    struct epoll_event ready;
    curl_socket_t socket =
        epoll_wait(call->sockets, &ready, 1, 0) > 0 ? ready.data.fd : CURL_SOCKET_TIMEOUT;
    int count;
    long wait_ms = -1;
    bool broken = curl_multi_socket_action(call->multi, socket, 0, &count) ||
                  curl_multi_timeout(call->multi, &wait_ms);
    call->answer->wait_ms =
        wait_ms < 0 || wait_ms > LONGEST_WAIT_MS ? LONGEST_WAIT_MS : (int)wait_ms;

    const CURLMsg *done = curl_multi_info_read(call->multi, &count);
    if (!call->answer->status && (call->head_ended || (done && done->data.result == CURLE_OK)))
        read_head(call);
    if (done || broken)
        end(call, done ? done->data.result : CURLE_RECV_ERROR);
}
