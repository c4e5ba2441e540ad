#include "support/peer.h"

#include "support/support.h"

test_peer peer_start(const char *address, const char *certificate)
{
    const char *script = SOURCE_DIR "/tests/support/http_server.py";
    test_peer peer = { .port = scratch_port() };
    peer.url = scratch_printf("http%s://%s:%d", certificate ? "s" : "", address, peer.port);
    peer.process = process_start(SF_NAMES(require_program("python3"), script, address,
                                          scratch_printf("%d", peer.port), certificate),
                                 NULL, NULL);
    process_await(peer.process, "Ready");
    return peer;
}

int peer_requests(const test_peer *peer)
{
    return count_of(process_output(peer->process), "\n");
}

json_t *peer_await(const test_peer *peer, int index)
{
    for (int waited = 0; peer_requests(peer) <= index;)
        assert_true(keep_waiting(&waited));
    const char *line = process_output(peer->process);
    for (; index; index--)
        line = strchr(line, '\n') + 1;
    json_t *request = sf_json_parse(scratch_arena(), line, strcspn(line, "\n"), NULL);
    assert_non_null(request);
    return request;
}
