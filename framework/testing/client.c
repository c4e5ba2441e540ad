#include "test.h"

#include "base/arena.h"
#include "transport/head.h"
#include "json/json.h"

#include <stdlib.h>

struct sf_test_client {
    sf_test *test;
    const char *address;
    const sf_user *user;
    json_t *jar; /* from a cookie's name to its value and expiry */
};

static const char *copy(sf_arena *arena, sf_span text)
{
    return sf_test_need(sf_arena_copy(arena, text.data, text.size));
}

sf_test_client *sf_test_connect(sf_test *test, const char *address)
{
    sf_test_client *client = sf_test_need(sf_arena_alloc(test->arena, sizeof *client));
    *client = (sf_test_client){
        .test = test,
        .address = copy(test->arena, sf_span_of(address ? address : "192.0.2.1")),
        .jar = sf_test_need(sf_json_keep(test->arena, json_object())),
    };
    return client;
}

void sf_test_sign_in(sf_test_client *client, const sf_user *user)
{
    client->user = user ? sf_user_copy(client->test->arena, *user) : NULL;
    assert_true(!user || client->user);
}

const char *sf_test_cookie(sf_test_client *client, const char *name)
{
    json_t *cookie = json_object_get(client->jar, name);
    bool live =
        json_integer_value(json_object_get(cookie, "expiry")) > sf_app_now(client->test->app);
    return live ? copy(client->test->arena,
                       sf_span_of(json_string_value(json_object_get(cookie, "value"))))
                : NULL;
}

static void keep_cookies(sf_test_client *client, const char *head)
{
    sf_arena *arena = client->test->arena;
    for (sf_span lines = sf_span_of(head); lines.data;) {
        sf_span line = sf_span_trim(sf_span_cut(&lines, '\n'));
        if (!sf_span_is(sf_span_cut(&line, ':'), "Set-Cookie"))
            continue;
        const char *max_age = strstr(copy(arena, line), "; Max-Age=");
        json_int_t expiry =
            max_age ? sf_app_now(client->test->app) + 1000 * strtoll(max_age + 10, NULL, 10)
                    : INT64_MAX;
        sf_span value = sf_span_trim(sf_span_cut(&line, ';'));
        const char *name = copy(arena, sf_span_cut(&value, '='));
        sf_json_set(arena, client->jar, name,
                    json_pack("{s:s, s:I}", "value", copy(arena, value), "expiry", expiry));
    }
}

static const char *cookie_header(sf_test_client *client)
{
    sf_buffer header = { .arena = client->test->arena };
    for (void *each = json_object_iter(client->jar); each;
         each = json_object_iter_next(client->jar, each)) {
        const char *value = sf_test_cookie(client, json_object_iter_key(each));
        if (value)
            sf_buffer_printf(&header, "%s%s=%s", header.size ? "; " : "",
                             json_object_iter_key(each), value);
    }
    return header.data;
}

static void add_unless_given(sf_header *headers, size_t *count, const char *name, const char *value)
{
    for (size_t i = 0; i < *count; i++)
        if (strcasecmp(headers[i].name, name) == 0)
            return;
    if (value)
        headers[(*count)++] = (sf_header){ name, value };
}

static size_t fill_headers(sf_test_client *client, const sf_test_request *request,
                           sf_header *headers)
{
    sf_arena *arena = client->test->arena;
    size_t count = 0;
    for (const char *const *line = request->headers; line && *line; line++) {
        assert_in_range(count, 0, SF_MAX_HEADERS - 4);
        sf_span value = sf_span_of(*line);
        headers[count].name = copy(arena, sf_span_cut(&value, ':'));
        headers[count++].value = copy(arena, value);
    }

    const char *type = request->type;
    const char *cookies = cookie_header(client);
    if (!type && request->body)
        type = *request->body == '{' ? "application/json" : "application/x-www-form-urlencoded";
    add_unless_given(headers, &count, "Host",
                     strstr(sf_app_base_url(client->test->app), "://") + 3);
    add_unless_given(headers, &count, "Content-Type", type ? copy(arena, sf_span_of(type)) : NULL);
    if (cookies)
        headers[count++] = (sf_header){ "Cookie", cookies };
    return count;
}

const sf_test_response *sf_test_send(sf_test_client *client, const sf_test_request *request)
{
    sf_arena *arena = client->test->arena;
    sf_header *headers = sf_test_need(sf_arena_alloc(arena, SF_MAX_HEADERS * sizeof *headers));
    sf_span body =
        request->size ? (sf_span){ request->body, request->size } : sf_span_of(request->body);
    if (request->hold && body.data)
        body.data = copy(arena, body);
    sf_span query = sf_span_of(copy(arena, sf_span_of(request->path)));
    sf_span path = sf_span_cut(&query, '?');
    const sf_incoming in = {
        .method = request->method ? copy(arena, sf_span_of(request->method)) : "GET",
        .path = copy(arena, path),
        .query = query.data,
        .peer = client->address,
        .headers = headers,
        .header_count = fill_headers(client, request, headers),
        .user = client->user,
    };

    size_t logged = sf_test_log_size(client->test);
    sf_test_outcome outcome = sf_test_begin_exchange(
        client->test->app, in, (sf_bytes){ body.data, body.size }, request->hold, arena);
    if (outcome.out_of_memory || !outcome.head.size)
        fail_msg("The request ran out of memory.");

    sf_test_response *response = sf_test_need(sf_arena_alloc(arena, sizeof *response));
    *response = (sf_test_response){
        .status = outcome.status,
        .head = copy(arena, (sf_span){ outcome.head.data, outcome.head.size - strlen("\r\n") }),
        .body = sf_buffer_text(&outcome.body),
        .size = outcome.body.size,
        .log = sf_test_log_from(client->test, logged),
    };
    json_t *json = json_loadb(response->body, response->size, JSON_DECODE_ANY, NULL);
    response->json = json ? sf_json_keep(arena, json) : NULL;
    response->arena = arena;
    response->cut = outcome.ending != SF_ENDED_WHOLE;
    if (outcome.stream || outcome.held)
        sf_test_keep_open(client->test, response, &outcome);
    keep_cookies(client, response->head);
    return response;
}

const sf_test_response *sf_test_get(sf_test_client *client, const char *path)
{
    return sf_test_send(client, &(sf_test_request){ .path = path });
}

const sf_test_response *sf_test_post(sf_test_client *client, const char *path, const char *format,
                                     ...)
{
    sf_buffer body = { .arena = client->test->arena };
    va_list args;
    va_start(args, format);
    sf_buffer_vprintf(&body, format, args);
    va_end(args);
    return sf_test_send(
        client,
        &(sf_test_request){ .method = "POST", .path = path, .body = sf_buffer_text(&body) });
}
