/* The examples of limits.md behave as that page says. */
#include "support/site.h"

#include "complete_route.h"
#include "export_route.h"
#include "search_route.h"
#include "summarise_route.h"

static bool paying;
static int64_t estimated;
static int status_meanwhile;

sf_response *search(sf_request *req)
{
    return say_ok(req);
}

sf_response *contact(sf_request *req)
{
    return say_ok(req);
}

sf_response *export(sf_request *req)
{
    return say_ok(req);
}

sf_response *complete(sf_request *req)
{
    return say_ok(req);
}

bool is_paying(sf_request *req)
{
    return paying;
}

int64_t estimate(sf_request *req)
{
    return estimated;
}

int64_t most_words(sf_request *req)
{
    return estimated;
}

const char *team_of(sf_request *req)
{
    return "7";
}

static int post(const char *path, int64_t cost)
{
    sf_test_client *client = sf_test_connect(site, NULL);
    sf_test_sign_in(client, &(sf_user){ .id = "42" });
    estimated = cost;
    return sf_test_post(client, path, "{}")->status;
}

int64_t summarise_text(sf_request *req, const char **summary)
{
    if (estimated == 600)
        status_meanwhile = post("/summaries", 500);
    *summary = "Short.";
    return 450;
}

static void the_diagram_is_what_a_client_gets(void **state)
{
    const char *page = scratch_read(SOURCE_DIR "/docs/limits.md");
    for (const sf_route *const *route = (const sf_route *[]){ &search_route, &contact_route, NULL };
         *route; route++) {
        site_start((sf_module){ ROUTES(*route) }, NULL);
        const char *row = scratch_printf("%-10s", (*route)->path);
        for (int call = 0; call < 20; call++) {
            const sf_test_response *response = ask((*route)->method, (*route)->path, NULL, NULL);
            if (*route == &contact_route && call == 3)
                sf_assert_header(response, "Retry-After", "45");
            row = scratch_printf("%s%s%s", row, call && call % 4 == 0 ? "      " : "",
                                 response->status == 200 ? "✓" : "·");
            sf_test_advance(site, "5s");
        }
        assert_has(page, row);
    }
}

static void the_strictest_of_several_limits_refuses(void **state)
{
    site_start((sf_module){ ROUTES(&export_route) }, NULL);
    for (int call = 0; call <= 10; call++)
        assert_int_equal(post("/export", 1), call < 10 ? 200 : 429);
}

static void a_new_plan_keeps_the_count(void **state)
{
    site_start((sf_module){ ROUTES(&complete_route) }, NULL);
    assert_int_equal(post("/complete", 1000), 200);
    assert_int_equal(post("/complete", 1), 429);
    paying = true;
    assert_int_equal(post("/complete", 49001), 429);
    assert_int_equal(post("/complete", 49000), 200);
}

static void a_reservation_holds_until_it_is_settled(void **state)
{
    site_start(api_module, NULL);
    assert_int_equal(post("/summaries", 600), 200);
    assert_int_equal(status_meanwhile, 429);
    assert_int_equal(sf_quota_get(sf_test_task(site), &monthly, "7", NULL).remaining, 550);
    assert_int_equal(post("/summaries", 500), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_diagram_is_what_a_client_gets),
        cmocka_unit_test(the_strictest_of_several_limits_refuses),
        cmocka_unit_test(a_new_plan_keeps_the_count),
        cmocka_unit_test(a_reservation_holds_until_it_is_settled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
