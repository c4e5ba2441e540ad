/* Responses that are still open: event streams, and those that a test holds. */
#include "test.h"

#include "base/arena.h"

static void ignore_wake(void *data)
{
    (void)data;
}

static void end(sf_test_connection *open, sf_ending ending)
{
    if (open->source)
        open->source->close(open->source, ending);
    sf_test_end_exchange(open->held);
    open->source = NULL;
    open->held = NULL;
}

static void hang_up(void *open)
{
    end(open, SF_ENDED_WHOLE);
}

void sf_test_keep_open(sf_test *test, sf_test_response *response, const sf_test_outcome *outcome)
{
    sf_test_connection *open = sf_test_need(sf_arena_alloc(test->arena, sizeof *open));
    *open = (sf_test_connection){
        .response = response,
        .source = outcome->stream,
        .held = outcome->held,
    };
    response->connection = sf_test_need(sf_arena_defer(test->tasks, hang_up, open));
    if (open->source)
        open->source->watch(open->source, ignore_wake, NULL);
}

void sf_test_hang_up(const sf_test_response *response)
{
    if (response->connection)
        hang_up(response->connection);
}

static const sf_test_event *parse_event(sf_arena *arena, sf_bytes bytes)
{
    sf_test_event *event = sf_test_need(sf_arena_alloc(arena, sizeof *event));
    sf_buffer data = { .arena = arena };
    size_t lines = 0;
    for (sf_span rest = { bytes.data, bytes.size }; rest.data;) {
        sf_span value = sf_span_cut(&rest, '\n');
        sf_span field = sf_span_cut(&value, ' ');
        if (sf_span_is(field, "event:")) {
            event->name = sf_test_need(sf_arena_copy(arena, value.data, value.size));
        } else if (sf_span_is(field, "data:")) {
            sf_buffer_add(&data, "\n", lines++ > 0);
            sf_buffer_add(&data, value.data, value.size);
        }
    }
    event->data = sf_buffer_text(&data);
    json_t *json = json_loads(event->data, JSON_DECODE_ANY, NULL);
    event->json = json ? sf_json_keep(arena, json) : NULL;
    return lines ? event : NULL;
}

/* Brings the stream up to the test's clock, or to its next event. Each piece is one event. */
static void read_ahead(sf_test_connection *open)
{
    while (open->source && !open->next) {
        sf_piece piece = open->source->next(open->source);
        open->next = parse_event(open->response->arena, piece.bytes);
        open->response->heartbeats += piece.bytes.size && !open->next;
        open->response->cut = piece.kind == SF_PIECE_FAILED;
        if (piece.kind == SF_PIECE_PAUSE)
            return;
        if (piece.kind != SF_PIECE_MORE)
            end(open, open->response->cut ? SF_ENDED_FAILED : SF_ENDED_WHOLE);
    }
}

const sf_test_event *sf_test_take_event(const sf_test_response *response)
{
    sf_test_connection *open = response->connection;
    if (!open) {
        fail_msg("The response is not an event stream:\n%s\n%s", response->head, response->body);
        return NULL;
    }
    read_ahead(open);
    const sf_test_event *event = open->next;
    open->next = NULL;
    return event;
}

bool sf_test_is_open(const sf_test_response *response)
{
    sf_test_connection *open = response->connection;
    if (open)
        read_ahead(open);
    return open && (open->source || open->held);
}
