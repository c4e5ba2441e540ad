/* The stand-in for the servers that an app calls. */
#include "test.h"

#include <sf/testing_fetch.h>

typedef struct answer {
    struct answer *older;
    const char *prefix;
    sf_fetch_response response;
} answer;

typedef struct call {
    struct call *newer;
    sf_fetch_request request;
} call;

struct sf_test_peer {
    sf_arena *arena;
    answer *answers;
    call *oldest;
};

static const char *copy_text(sf_arena *arena, const char *text, size_t size)
{
    return text ? sf_test_need(sf_arena_copy(arena, text, size ? size : strlen(text))) : NULL;
}

static const char *const *copy_lines(sf_arena *arena, const char *const *lines)
{
    size_t count = sf_names_count(lines);
    const char **copy = sf_test_need(sf_arena_alloc(arena, (count + 1) * sizeof *copy));
    for (size_t i = 0; i < count; i++)
        copy[i] = copy_text(arena, lines[i], 0);
    return copy;
}

static void record(struct sf_test_peer *peer, const sf_fetch_request *request)
{
    call **end = &peer->oldest;
    while (*end)
        end = &(*end)->newer;
    *end = sf_test_need(sf_arena_alloc(peer->arena, sizeof **end));
    (*end)->request = (sf_fetch_request){
        .url = copy_text(peer->arena, request->url, 0),
        .method = copy_text(peer->arena, request->method, 0),
        .headers = copy_lines(peer->arena, request->headers),
        .body = copy_text(peer->arena, request->body, request->size),
        .size = request->size,
    };
}

static sf_status respond(void *data, sf_arena *arena, const sf_fetch_request *request,
                         sf_fetch_response *response, sf_error *error)
{
    (void)arena;
    struct sf_test_peer *peer = data;
    record(peer, request);
    const answer *found = peer->answers;
    while (found && strncmp(request->url, found->prefix, strlen(found->prefix)) != 0)
        found = found->older;
    if (!found)
        return sf_fail(error, SF_INVALID, "no sf_test_answer fits its URL");
    if (!found->response.status)
        return sf_fail(error, SF_UNAVAILABLE, "the test has this server away");
    *response = found->response;
    return SF_OK;
}

void sf_test_answer(sf_test *test, const char *prefix, const sf_fetch_response *response)
{
    sf_arena *arena = test->arena;
    if (!test->peer)
        test->peer = sf_test_need(sf_arena_alloc(arena, sizeof *test->peer));
    test->peer->arena = arena;
    sf_error error;
    if (sf_fetch_stand_in(test->app, respond, test->peer, &error) != SF_OK)
        fail_msg("%s", error.message);

    const char *body = response->body ? response->body : "";
    answer *added = sf_test_need(sf_arena_alloc(arena, sizeof *added));
    *added = (answer){
        .older = test->peer->answers,
        .prefix = copy_text(arena, prefix, 0),
        .response.status = response->status,
        .response.headers = copy_lines(arena, response->headers),
        .response.body = copy_text(arena, body, response->size),
        .response.size = response->size ? response->size : strlen(body),
    };
    test->peer->answers = added;
}

const sf_fetch_request *sf_test_take_call(sf_test *test)
{
    sf_test_run_jobs(test);
    call *taken = test->peer ? test->peer->oldest : NULL;
    if (!taken)
        return NULL;
    test->peer->oldest = taken->newer;
    return &taken->request;
}
