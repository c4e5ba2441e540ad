/* An app for work.py: a route with a quota and no work, beside one that stores a row. */
#include <sf/quota.h>

static const sf_quota calls = { .name = "calls", .period = SF_MONTHLY, .limit = SF_QUOTA_MAX };

static const char *team_of(sf_request *req)
{
    return sf_request_header(req, "Team");
}

static int64_t estimate(sf_request *req)
{
    return 100;
}

static sf_response *settle(sf_request *req)
{
    sf_request_settle(req, 7);
    return sf_reply(req, 200, SF_JSON("ok", true));
}

static sf_response *store(sf_request *req)
{
    sf_db_query(sf_request_db(req), "INSERT INTO calls (team) VALUES ($1)", team_of(req));
    return sf_reply(req, 200, SF_JSON("ok", true));
}

#define MIGRATION "CREATE TABLE calls (team TEXT NOT NULL) STRICT;"

static const sf_module module = {
    .name = "bench",
    .routes =
        (const sf_route *const[]){
            &(const sf_route){ SF_POST("/metered", settle),
                               .quota = { &calls, .key = team_of, .reserve = estimate } },
            &(const sf_route){ SF_POST("/stored", store) },
            NULL,
        },
    .quotas = SF_QUOTAS(&calls),
    .files =
        (const sf_file[]){
            { .path = "migrations/001-calls.sql", .data = MIGRATION, .size = sizeof MIGRATION - 1 },
            { 0 } },
};

int main(int argc, char **argv)
{
    const sf_app_options options = { .name = "Bench",
                                     .modules = (const sf_module *const[]){ &module, NULL } };
    return sf_main(argc, argv, &options);
}
