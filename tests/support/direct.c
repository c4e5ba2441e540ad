#include "support/direct.h"

#include "testing/test.h"

int dispatch_directly(sf_app *target, sf_incoming in, sf_bytes body)
{
    in.peer = "192.0.2.1";
    sf_arena *arena = sf_arena_new();
    int status = arena ? sf_test_exchange(target, in, body, arena).status : 500;
    sf_arena_free(arena);
    return status;
}
