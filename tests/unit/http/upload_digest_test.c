#include "support/site.h"

#include <sf/crypto.h>

#define OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define PART(name) "--b\r\nContent-Disposition: form-data; name=" name "; filename=f\r\n\r\n"

static sf_response *of_body(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("a", sf_request_upload(req, NULL)->sha256));
}

static sf_response *of_fields(sf_request *req)
{
    return sf_reply(req, 200,
                    SF_JSON("a", sf_request_upload(req, "a")->sha256, "b",
                            sf_request_upload(req, "b")->sha256));
}

static const sf_route raw = { SF_POST("/raw", of_body),
                              .upload = { .max = 1 << 20, .sha256 = true } };
static const sf_route form = {
    SF_POST("/form", of_fields),
    .upload = { .max = 1 << 20, .sha256 = true },
    .fields = SF_FIELDS({ .name = "a", .type = SF_UPLOAD }, { .name = "b", .type = SF_UPLOAD }),
};

static void each_file_has_its_own_digest(void **state)
{
    site_start((sf_module){ ROUTES(&raw, &form) }, NULL);
    const char *large = scratch_repeat("\r\n--almost", 50000);
    const char *of_large = sf_sha256(scratch_arena(), large, strlen(large));
    sf_assert_json(ask("POST", "/raw", NULL, "abc"), "a", OF_ABC);
    sf_assert_json(ask("POST", "/raw", NULL, ""), "a", OF_NOTHING);
    sf_assert_json(ask("POST", "/raw", NULL, large), "a", of_large);

    const sf_test_response *response = sf_test_send(
        visitor, &(sf_test_request){ .method = "POST",
                                     .path = "/form",
                                     .type = "multipart/form-data; boundary=b",
                                     .body = scratch_printf(
                                         PART("a") "%s\r\n" PART("b") "abc\r\n--b--\r\n", large) });
    sf_assert_json(response, "a", of_large);
    sf_assert_json(response, "b", OF_ABC);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(each_file_has_its_own_digest) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
