/*
 * A metered API: it passes a back end's tokens on as they arrive, and bills them to a team. The
 * back end, at BACK_END_URL, sends each token as one line. To try it with one that repeats the
 * prompt:
 *
 *     export SF_DATA_DIR=build/metered-data SF_HTTP_ALLOW=127.0.0.1
 *     build/sf-metered team set acme free
 *     KEY=$(build/sf-metered team key acme ada@example.com)
 *     python3 app/metered/back_end.py & build/sf-metered & sleep 1
 *     curl -N -H "Authorization: Bearer $KEY" -d 'prompt=one two' localhost:8080/v1/completions
 *     curl -H "Authorization: Bearer $KEY" localhost:8080/v1/usage
 *     build/sf-metered quota report tokens
 *
 * A key has a cap on its streams and its calls a minute, and a team on its tokens a minute and a
 * month. The numbers are in the table `plans`, and a change of plan counts from the next request. A
 * request takes its `maxTokens` from both of the team's budgets, and gets back what it did not use.
 * Several processes need one PostgreSQL database and one Redis.
 *
 * The team pays for each token whose whole line was written to the client's connection, however the
 * answer ends. So a client that hangs up also pays for what was on its way, and a back end that
 * fails before it answers costs nothing.
 *
 * - While Redis is away, each process counts the limits alone, and the month's quota still holds.
 *   /v1/usage then gives null for the minute, and afterwards lacks the requests of the outage.
 * - While the database is away, new requests get a 503. An open stream goes on, and is billed once
 *   the database is back.
 * - A stream's total is stored once a second, so a killed process loses at most that second and
 *   bills nobody too much. The total is billed when SF_QUOTA_LEASE ends. The stream's place is free
 *   within 10 seconds, and its estimate stays in the minute's budget until that has refilled.
 */
#include "teams.sql.h"

#include <sf/auth_keys.h>
#include <sf/fetch.h>
#include <sf/quota.h>
#include <stdio.h>
#include <string.h>

extern const sf_file metered_files[];

static const sf_slot team_slot = SF_SLOT(const sf_rows *), served_slot = SF_SLOT(int64_t);

/* The team of the request's API key, with its plan's numbers. It has no row for anyone else. */
static const sf_rows *team_row(sf_request *req)
{
    const sf_rows **known = (const sf_rows **)sf_request_get(req, &team_slot);
    if (known)
        return *known;
    const char *owner = sf_auth_key_id(req) ? sf_request_user(req)->id : NULL;
    const sf_rows *row = sf_db_query(sf_request_db(req), SQL_FIND_TEAM, owner);
    sf_request_put(req, &team_slot, (const void *)&row);
    return row;
}

static const char *team_of(sf_request *req)
{
    return sf_rows_text(team_row(req), 0, "team");
}

static sf_response *in_a_team(sf_request *req, const char *unused)
{
    (void)unused;
    return team_of(req) ? NULL
                        : sf_reply_error(req, 403, "no_team", "This needs a team's API key.");
}

/* NULL leaves the route's own numbers, for a request that in_a_team is about to refuse. */
static const sf_limit *chosen(sf_request *req, sf_limit numbers)
{
    sf_arena *arena = sf_request_arena(req);
    return team_of(req) ? (const void *)sf_arena_copy(arena, &numbers, sizeof numbers) : NULL;
}

static const sf_limit *streams_of_plan(sf_request *req)
{
    return chosen(req, (sf_limit){ .inFlight = sf_rows_int(team_row(req), 0, "streams") });
}

static const sf_limit *calls_of_plan(sf_request *req)
{
    return chosen(req, (sf_limit){ .limit = sf_rows_int(team_row(req), 0, "calls_per_minute") });
}

static const sf_limit *tokens_of_plan(sf_request *req)
{
    return chosen(req, (sf_limit){ .limit = sf_rows_int(team_row(req), 0, "tokens_per_minute") });
}

static int64_t quota_of_plan(const sf_task *task, const char *team)
{
    return sf_rows_int(sf_db_query(task->db, SQL_FIND_QUOTA, team), 0, "tokens_per_month");
}

static int64_t max_tokens(sf_request *req)
{
    return sf_request_int(req, "maxTokens");
}

/* clang-format off */
#define TOKENS_A_MINUTE { .keyPrefix = "tokens", .limit = 200, .window = "1m", .key = team_of, \
                          .choose = tokens_of_plan, .costOf = max_tokens }

static const sf_quota monthly_tokens = {
    .name = "tokens", .period = SF_MONTHLY, .limitOf = quota_of_plan,
};
/* clang-format on */

/* The back end sends each token as a line, so a token has been served once its line feed has. */
static void count_tokens(sf_request *req, sf_bytes piece)
{
    int64_t *served = sf_request_get(req, &served_slot);
    for (size_t i = 0; i < piece.size; i++)
        *served += ((const char *)piece.data)[i] == '\n';
    sf_request_settle(req, *served);
}

static sf_status correct_the_minute(sf_request *req, sf_outcome outcome, sf_error *error)
{
    (void)outcome, (void)error;
    const int64_t *served = sf_request_get(req, &served_slot);
    sf_request_set_cost(req, "tokens", served ? *served : 0);
    return SF_OK;
}

static sf_response *complete(sf_request *req)
{
    sf_settings *settings = sf_app_settings(sf_request_app(req));
    const sf_fetch_request call = {
        .url = sf_setting_text(settings, "BACK_END_URL", "http://127.0.0.1:8081"),
        .body =
            sf_json_text(sf_request_arena(req), SF_JSON("prompt", sf_request_field(req, "prompt"),
                                                        "maxTokens", max_tokens(req))),
        .timeout = "10m",
        .maxSize = 16 << 20,
    };
    sf_request_put(req, &served_slot, &(int64_t){ 0 });
    sf_request_after(req, correct_the_minute);

    sf_fetch_response answer;
    sf_error error;
    if (sf_fetch_open(req, &call, &answer, &error) == SF_OK)
        return sf_reply_fetched(req, "application/x-ndjson", &answer, count_tokens);
    sf_request_log(req, SF_LOG_WARN, "%s", error.message);
    return sf_reply_error(req, 502, "back_end_failed", "The back end failed. Nothing was billed.");
}

static const sf_route complete_route = {
    SF_POST("/v1/completions", complete),
    .summary = "Stream the back end's answer to a prompt, one token to a line",
    .requireAuth = true,
    .authorize = { .check = in_a_team },
    .fields = SF_FIELDS(
        { .name = "prompt", .required = true, .max = 10000 },
        { .name = "maxTokens", .type = SF_INTEGER, .min = 1, .max = 4000, .fallback = "20" }),
    /* clang-format off */
    .rateLimits = SF_LIMITS(
        { .keyPrefix = "streams", .inFlight = 2, .key = sf_auth_key_id, .choose = streams_of_plan },
        { .keyPrefix = "calls", .limit = 20, .window = "1m", .key = sf_auth_key_id,
          .choose = calls_of_plan },
        TOKENS_A_MINUTE),
    /* clang-format on */
    .limitHeaders = true,
    .quota = { &monthly_tokens, .key = team_of, .reserve = max_tokens },
};

/* While the limits' store is away, this process knows only its own share of the minute. */
static sf_response *show_usage(sf_request *req)
{
    static const sf_limit limit = TOKENS_A_MINUTE;
    const sf_task task = sf_request_task(req);
    sf_quota_usage month = sf_quota_get(&task, &monthly_tokens, team_of(req), NULL);
    sf_decision minute =
        sf_limiter_get(sf_request_limiter(req, &limit), sf_request_limit_key(req, &limit));
    bool known = minute.status == SF_OK && minute.enforced;
    json_t *used = known ? sf_json_make(task.arena, SF_DATA(minute.used)) : NULL;
    /* clang-format off */
    return sf_reply(req, 200, SF_JSON(
        "team", team_of(req), "plan", sf_rows_text(team_row(req), 0, "plan"),
        "month", SF_JSON("period", month.period, "limit", month.limit,
                         "used", month.used, "reserved", month.reserved),
        "minute", SF_JSON("limit", minute.limit, "used", used)));
    /* clang-format on */
}

static const sf_route usage_route = {
    SF_GET("/v1/usage", show_usage),
    .summary = "Show the tokens that your team has used",
    .requireAuth = true,
    .authorize = { .check = in_a_team },
    .rateLimit = { .keyPrefix = "usage", .limit = 600, .window = "1m", .key = sf_auth_key_id },
};

static sf_status set_team(const sf_task *task, sf_error *error)
{
    const char *team = sf_text_canonical(task->arena, task->argv[0]);
    const char *plan = sf_text_canonical(task->arena, task->argv[1]);
    if (!team || !*team || strlen(team) > 64 ||
        team[strspn(team, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return sf_fail(error, SF_INVALID, "a team's name is 1 to 64 of a-z, 0-9 and \"-\"");
    if (sf_rows_status(sf_db_query(task->db, SQL_SET_TEAM, team, plan)) == SF_CONFLICT)
        return sf_fail(error, SF_NOT_FOUND, "the table plans has no \"%s\"", task->argv[1]);
    return SF_OK;
}

static sf_status add_key(const sf_task *task, sf_error *error)
{
    const char *team = sf_text_canonical(task->arena, task->argv[0]), *email = task->argv[1];
    sf_auth_account account;
    sf_db_begin(task->db);
    sf_status status = sf_auth_find_user(task, email, &account, error);
    if (status == SF_NOT_FOUND)
        status = sf_auth_add_passwordless_user(task, email, NULL, &account.id, error);
    if (status != SF_OK)
        return status;

    const sf_rows *member = sf_db_query(task->db, SQL_ADD_MEMBER, account.id, team);
    const char *own = sf_rows_text(member, 0, "team"), *secret;
    if (!own)
        return sf_fail(error, SF_NOT_FOUND, "there is no team \"%s\"", task->argv[0]);
    if (strcmp(own, team) != 0)
        return sf_fail(error, SF_CONFLICT, "%s is in the team %s", email, own);
    status = sf_auth_add_key(task, account.id, team, &secret, error);
    if (status == SF_OK && sf_db_commit(task->db) == SF_OK)
        puts(secret);
    return status;
}

static const sf_module metered_module = {
    .name = "metered",
    .needs = (const sf_module *const[]){ &sf_auth_keys_module, &sf_fetch_module, NULL },
    .routes = (const sf_route *const[]){ &complete_route, &usage_route, NULL },
    .quotas = SF_QUOTAS(&monthly_tokens),
    .commands =
        (const sf_command[]){
            { "team set", "TEAM PLAN", "Make a team, or change its plan", 2, 2, set_team },
            { "team key", "TEAM EMAIL", "Print a new API key for a member, who is added if new", 2,
              2, add_key },
            { 0 },
        },
    .files = metered_files,
};

int main(int argc, char **argv)
{
    const sf_app_options options = {
        .name = "Metered",
        .version = SF_VERSION,
        .modules = (const sf_module *const[]){ &metered_module, NULL },
    };
    return sf_main(argc, argv, &options);
}
