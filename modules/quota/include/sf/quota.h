/*
 * Quotas: exact counts by the calendar, in the app's database, for work that is billed. A route
 * reserves an estimate before its handler runs, and the handler says what the work cost.
 *
 * A key is whom a quota counts against, such as a team's id: 1 to 200 bytes of UTF-8 with no
 * control character. It is stored as it is, so it must not be a secret. A cost is from 0 to
 * SF_QUOTA_MAX. Any other key or cost is a mistake, and so is a quota that no module lists. So have
 * `authorize` refuse a user for whom the route's key function would return NULL.
 *
 * A request passes if its estimate fits into what is left, and once nothing is left even 0 is
 * refused. A refusal is a 429 with `quota`, `remaining` and a code. For quota_exceeded, Retry-After
 * is the period's end. For quota_reserved it is a second, since the estimate would fit but for work
 * that is still running. While the database is away, the route answers 503.
 *
 * What a request is billed, always in the period of its reservation:
 *
 *     It succeeds                          what it settled, even above the limit
 *     It succeeds and never settles        nothing with `reserve`, and otherwise its `cost`
 *     Its status is 400 or more            nothing
 *     Its stream's client leaves           what it had settled, or else its `cost`
 *     Its stream breaks off on our side    what it had settled
 *     Its stream's process is killed       what it had settled until about a second before
 *     Its process dies at another time     nothing
 *
 * The bill is stored before the client gets the end of the response, and an event stream is billed
 * when it opens. A process renews its reservations while their work runs. One that was stalled past
 * SF_QUOTA_LEASE can still settle, so usage may then pass the limit.
 *
 * A request waits for two commits, and a refusal needs none. The requests of one key take turns on
 * its row, in all processes. Those that wait together in one process share a commit, if the quota
 * is their route's.
 *
 * RATE_LIMIT_ENABLED and the allowlist do not affect quotas. Under SF_INTEGRATION_TEST, and for a
 * request that a test switch exempts, they count and refuse nobody. In the test kit,
 * sf_test_advance turns the period, and sf_test_run_jobs renews and gives back reservations.
 */
#ifndef SF_QUOTA_H
#define SF_QUOTA_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/* The tables, the `quota` commands and the job that keeps reservations. SF_QUOTAS loads it. */
extern const sf_module sf_quota_module;

/* The largest cost, and the largest limit but for SF_QUOTA_UNLIMITED. */
#define SF_QUOTA_MAX INT64_C(1000000000000000)

/* A limit that counts, and refuses nothing. */
#define SF_QUOTA_UNLIMITED INT64_MAX

/*
 * A period starts at the first moment of its date in the quota's zone, so a day may have 23 or 25
 * hours. A week starts on Monday.
 */
typedef enum sf_quota_period { SF_DAILY = 1, SF_WEEKLY, SF_MONTHLY } sf_quota_period;

/* One key's numbers in one period. */
typedef struct sf_quota_usage {
    const char *key;
    const char *period; /* a month as "2027-01"; a day, or a week's Monday, as "2027-01-04" */
    int64_t startsAt;   /* by sf_app_now */
    int64_t endsAt;
    int64_t limit;
    int64_t used;      /* what is billed; above the limit if work cost more than its estimate */
    int64_t reserved;  /* the estimates of work that is still running */
    int64_t remaining; /* the limit less those two, and at least 0 */
} sf_quota_usage;

/*
 * A quota, which several routes may share. Usage is one row for each name, key and period, and is
 * never deleted. It stays when the limit or the zone changes, and starts afresh under another name,
 * or after a change between months and a shorter period.
 */
typedef struct sf_quota {
    const char *name; /* a-z, 0-9 and "-"; usage is stored under it */
    sf_quota_period period;
    const char *zone; /* such as "Europe/Berlin", from the package tzdata; NULL for UTC */

    /*
     * How much a key may use in a period. Set `limit`, or else `limitOf` for a number that depends
     * on the key, such as on its plan. That may return 0, which refuses all work.
     */
    int64_t limit;
    int64_t (*limitOf)(const sf_task *task, const char *key);

    /*
     * Is called once, in one process, when a key's usage in a period reaches one of the
     * `thresholds`, which are percentages of its limit, and again if it reaches that share of a
     * raised limit. It runs after the bill is stored, inside a transaction that it does not commit.
     * So what it stores, such as a queued job or a mail, is stored exactly once. Keep it short. If
     * it fails or its process dies, it is called again within two minutes.
     */
    int thresholds[4];
    sf_status (*onThreshold)(const sf_task *task, const sf_quota_usage *usage, int percent,
                             sf_error *error);
} sf_quota;

/* A module's quotas, for its `.quotas`: `SF_QUOTAS(&monthly_tokens, &daily_exports)`. */
/* clang-format off */
#define SF_QUOTAS(...) { &sf_quota_module, (const sf_quota *const[]){ __VA_ARGS__, NULL } }
/* clang-format on */

/*
 * Says what the request has cost in all, on a route with a quota. The latest figure is billed once,
 * when the response is complete or is cut off, so a producer calls this after each piece with its
 * running total. A request with `reserve` that has not settled by then may still do so in a hook of
 * sf_request_after.
 */
void sf_request_settle(sf_request *req, int64_t cost);

/*
 * The functions below work through the task's database handle, and join its transaction if one is
 * open. If they fail, so does that handle. A handler gets a task from sf_request_task, and can so
 * count a second quota beside its route's.
 *
 * Settle in the transaction that stores the work's result, and both are stored or neither. Reserve
 * before you open it, since the key's other reservations would wait until it ends.
 */

/* An estimate that is held for work under way. */
typedef struct sf_reservation sf_reservation;

/*
 * Reserves `estimate` for work that is about to start. Returns NULL if that much is not left, or on
 * failure. The reservation lasts as long as the task, and is given back unless it is settled.
 */
SF_MUST_USE sf_reservation *sf_quota_reserve(const sf_task *task, const sf_quota *quota,
                                             const char *key, int64_t estimate);

/*
 * Bills `cost` to the period in which the reservation was made, and ends the reservation. Once that
 * is stored, a repeat changes nothing.
 */
sf_status sf_quota_settle(const sf_task *task, sf_reservation *reservation, int64_t cost,
                          sf_error *error);

/*
 * Reads a key's usage. `period` is NULL for the current one, "last" for the one before, a month
 * such as "2027-01", or a date in the period such as "2027-01-15". For any other text the result's
 * `period` is NULL. A past period has the limit that was in force at its last reservation.
 */
sf_quota_usage sf_quota_get(const sf_task *task, const sf_quota *quota, const char *key,
                            const char *period);

/*
 * Prepares a walk over all keys that were billed in a period, with the columns `key` and `used`.
 * `period` is as for sf_quota_get. NULL for any other text, or on failure.
 */
sf_walk *sf_quota_report(const sf_task *task, const sf_quota *quota, const char *period);

/*
 * Gives one key a limit of its own, which wins over `limit` and `limitOf` from its next reservation
 * on. What it has used stays.
 */
sf_status sf_quota_override_set(const sf_task *task, const sf_quota *quota, const char *key,
                                int64_t limit, sf_error *error);

/* Returns the key to the quota's own limit. SF_NOT_FOUND if it had no other. */
sf_status sf_quota_override_clear(const sf_task *task, const sf_quota *quota, const char *key,
                                  sf_error *error);

SF_END_DECLS

#endif
