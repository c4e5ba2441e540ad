/* Python's HTTP client, which reads no answer until it has sent the whole body, over TLS. */
/* test: needs-events */
#include "support/support.h"

static const char script[] =
    "import http.client, ssl, sys\n"
    "port, certificate, bearer = sys.argv[1:]\n"
    "for headers in {}, dict([bearer.split(': ')]):\n"
    "    link = http.client.HTTPSConnection('127.0.0.1', int(port),\n"
    "                                       context=ssl.create_default_context(cafile=certificate))\n"
    "    link.request('PUT', '/api/files/a', bytes(80 << 20), headers)\n"
    "    print(link.getresponse().status)\n";

static void a_large_upload_gets_its_401_and_its_413(void **state)
{
    const char *certificate = make_certificate("IP:127.0.0.1");
    test_server *plain = server_start_with_ada(NULL);
    const char *bearer = server_sign_in(plain, ADA, PASSWORD);
    server_stop(plain);
    test_server *server = server_start(
        plain->data_dir, scratch_join(SF_NAMES("SF_TRANSPORT=events", "SAMPLE_FILE_QUOTA=1000",
                                               scratch_printf("SF_TLS_CERT=%s", certificate)),
                                      plain->settings));
    test_process *python =
        process_run(SF_NAMES(require_program("python3"), "-c", script,
                             scratch_printf("%d", server->port), certificate, bearer),
                    NULL, NULL);
    assert_exit(python, 0);
    assert_string_equal(process_output(python), "401\n413\n");
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_upload_gets_its_401_and_its_413),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
