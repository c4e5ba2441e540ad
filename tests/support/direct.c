#include "support/direct.h"

#include "testing/test.h"

int dispatch_directly(sf_app *target, sf_incoming in, sf_bytes body)
{
    in.peer = "192.0.2.1";
    sf_arena *arena = sf_arena_new();
    if (!arena)
        return 500;
    sf_test_outcome outcome = sf_test_begin_exchange(target, in, body, false, arena);
    if (outcome.stream)
        outcome.stream->close(outcome.stream, SF_ENDED_WHOLE);
    sf_arena_free(arena);
    return outcome.status;
}
