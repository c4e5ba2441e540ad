/* Input past each cap, sent to a server that has too little memory to take it in. */
/* test: on-events */
#include "support/support.h"

#include <sys/resource.h>

static void cap_memory(const test_server *server, rlim_t spare)
{
#ifndef __SANITIZE_ADDRESS__ /* which reserves terabytes */
    const char *status = scratch_read(scratch_printf("/proc/%d/status", server->process->pid));
    rlim_t bytes = strtoull(strstr(status, "VmData:") + strlen("VmData:"), NULL, 10) * 1024 + spare;
    assert_int_equal(
        prlimit(server->process->pid, RLIMIT_DATA, &(struct rlimit){ bytes, bytes }, NULL), 0);
#endif
}

static void each_cap_refuses_within_16_mib(void **state)
{
    test_server *server = server_start_with_ada(SF_NAMES("SF_THREADS=2"));
    const char *ada = server_sign_in(server, ADA, PASSWORD);
    cap_memory(server, 16 << 20);

    const struct {
        const char *body;
        int status;
    } bodies[] = {
        { scratch_printf("{\"title\":\"a\",\"x\":%s%s}", scratch_repeat("[", 31),
                         scratch_repeat("]", 31)),
          201 },
        { scratch_printf("{\"x\":%s", scratch_repeat("[", 1000000)), 400 },
        { scratch_printf("{\"x\":[%s{}]}", scratch_repeat("{},", 300000)), 400 },
        { scratch_repeat("a&", 500000), 400 },
        { scratch_printf("title=%s", scratch_repeat("x", 1000000)), 422 },
    };
    for (size_t i = 0; i < COUNT(bodies); i++)
        sf_assert_status(http_post(server->port, "/api/notes", SF_NAMES(ada), "%s", bodies[i].body),
                         bodies[i].status);

    const char *start = scratch_printf("POST /api/notes HTTP/1.1\r\nHost: a\r\n%s\r\n", ada);
    const struct {
        const char *rest;
        int status;
    } heads[] = {
        { "Content-Length: 99999999999\r\n\r\n", 413 },
        { scratch_printf("Transfer-Encoding: chunked\r\n\r\n7fffffff\r\n%s",
                         scratch_repeat("x", 2 << 20)),
          413 },
        { scratch_printf("X-Long: %s\r\n\r\n", scratch_repeat("x", 17000)), 431 },
        { scratch_printf("%s\r\n", scratch_repeat("X: 1\r\n", 1000)), 431 },
    };
    for (size_t i = 0; i < COUNT(heads); i++)
        sf_assert_status(http_raw(server->port, scratch_printf("%s%s", start, heads[i].rest)),
                         heads[i].status);
    sf_assert_status(http_get(server->port, "/api/notes?limit=101", SF_NAMES(ada)), 422);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cap_refuses_within_16_mib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
