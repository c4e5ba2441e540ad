#include "wire.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

enum { MAX_URL_SIZE = 8192, MAX_HEAD_SIZE = 64 * 1024 };

typedef struct transfer {
    const sf_wire *wire;
    size_t max_size;
    sf_buffer body;
    size_t head_size;
    bool too_large;
    bool permitted;                 /* at least one of the host's addresses was */
    char refused[INET6_ADDRSTRLEN]; /* the last one that was not */
    char failure[CURL_ERROR_SIZE];
} transfer;

static void end_curl(void *unused)
{
    (void)unused;
    curl_global_cleanup();
}

sf_status sf_wire_start(sf_arena *arena, sf_error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) || !sf_arena_defer(arena, end_curl, arena))
        return sf_fail(error, SF_FAILED, "libcurl did not start");
    return SF_OK;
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
    if (!text || strlen(text) > MAX_URL_SIZE)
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

static size_t count_head(char *line, size_t size, size_t count, void *data)
{
    (void)line;
    transfer *call = data;
    call->head_size += size * count;
    return call->head_size > MAX_HEAD_SIZE ? 0 : size * count;
}

static size_t keep_body(char *piece, size_t size, size_t count, void *data)
{
    transfer *call = data;
    call->too_large = size * count > call->max_size - call->body.size;
    if (!call->too_large)
        sf_buffer_add(&call->body, piece, size * count);
    return call->too_large || sf_arena_failed(call->body.arena) ? 0 : size * count;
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
static CURLcode perform(CURL *curl, transfer *call, const sf_fetch_request *request,
                        int64_t timeout_ms)
{
    struct curl_slist *headers = header_list(call->body.arena, request->headers);
    const char *trusted = call->wire->trusted;
    bool refused =
        !headers || curl_easy_setopt(curl, CURLOPT_URL, request->url) ||
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") ||
        curl_easy_setopt(curl, CURLOPT_PROXY, "") ||
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket) ||
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, call) ||
        (trusted && curl_easy_setopt(curl, CURLOPT_CAINFO, trusted)) ||
        curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) ||
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms) ||
        curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L) || /* or it waits out a slow name server */
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) ||
        curl_easy_setopt(curl, CURLOPT_USERAGENT, "Steadfast") ||
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers) ||
        (request->body &&
         (curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size) ||
          curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body))) ||
        (strcmp(request->method, "HEAD") == 0 && curl_easy_setopt(curl, CURLOPT_NOBODY, 1L)) ||
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method) ||
        curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, count_head) ||
        curl_easy_setopt(curl, CURLOPT_HEADERDATA, call) ||
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body) ||
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, call) ||
        curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, call->failure);
    return refused ? CURLE_FAILED_INIT : curl_easy_perform(curl);
}

static void read_response(CURL *curl, const transfer *call, sf_fetch_response *response)
{
    sf_arena *arena = call->body.arena;
    sf_buffer lines = { .arena = arena };
    const char *line;
    for (struct curl_header *each = NULL;
         (each = curl_easy_nextheader(curl, CURLH_HEADER, -1, each));) {
        line = sf_arena_printf(arena, "%s: %s", each->name, each->value);
        sf_buffer_add(&lines, (const void *)&line, sizeof line);
    }
    line = NULL;
    sf_buffer_add(&lines, (const void *)&line, sizeof line);

    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    *response = (sf_fetch_response){
        .status = (int)status,
        .headers = (const char *const *)(void *)lines.data,
        .body = sf_buffer_text(&call->body),
        .size = call->body.size,
    };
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
    return sf_fail(error, SF_UNAVAILABLE, "%s",
                   *call->failure ? call->failure : curl_easy_strerror(code));
}

sf_status sf_wire_exchange(const sf_wire *wire, sf_arena *arena, const sf_fetch_request *request,
                           int64_t timeout_ms, sf_fetch_response *response, sf_error *error)
{
    transfer call = { .wire = wire, .max_size = request->maxSize, .body.arena = arena };
    CURL *curl = curl_easy_init();
    CURLcode code = curl ? perform(curl, &call, request, timeout_ms) : CURLE_OUT_OF_MEMORY;
    if (code == CURLE_OK)
        read_response(curl, &call, response);
    curl_easy_cleanup(curl);
    return code == CURLE_OK ? SF_OK : explain(&call, code, error);
}
