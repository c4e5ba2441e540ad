/* bench-stores upsert PATH, or bench-stores SETTING SETTING, prints decisions a second. */
#include "base/settings.h"
#include "bench.h"
#include "limit/service.h"

#include <sqlite3.h>

enum { KEYS = 10000, CALLS = 30000 };

static double upsert(sqlite3_stmt *statement, address *keys, long calls)
{
    double start = seconds();
    for (long i = 0; i < calls; i++) {
        char key[40];
        snprintf(key, sizeof key, "rl:fixed:%s", keys[i * 7919 % KEYS]);
        sqlite3_bind_text(statement, 1, key, -1, SQLITE_STATIC);
        sqlite3_bind_int64(statement, 2, sf_clock_wall(NULL));
        REQUIRE(sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK);
    }
    return (double)calls / (seconds() - start);
}

/* The store's table and settings, with one statement that decides nothing. */
static double bare_upsert(const char *path, address *keys)
{
    sqlite3 *db;
    sqlite3_stmt *statement;
    sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                    NULL);
    sqlite3_exec(
        db,
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE counts (key TEXT PRIMARY KEY, count INTEGER, expires INTEGER, updated INTEGER) WITHOUT ROWID",
        NULL, NULL, NULL);
    sqlite3_prepare_v2(
        db,
        "INSERT INTO counts VALUES (?1, 1, ?2, ?2) ON CONFLICT (key) DO UPDATE SET count = count + 1, updated = ?2",
        -1, &statement, NULL);
    upsert(statement, keys, KEYS);
    return upsert(statement, keys, CALLS);
}

static double store(const char *const *settings, address *keys)
{
    sf_limit_setup setup = { .settings = sf_settings_load(sf_arena_new(), settings),
                             .data_dir = "." };
    sf_limit_service *service = sf_limit_service_configure(&setup, NULL);
    REQUIRE(service && sf_limit_service_start(service, NULL) == SF_OK);
    sf_limiter *limiter = sf_limiter_for(service, &never_fixed, NULL);
    decide(limiter, keys, KEYS, 0, KEYS);
    double rate = decide(limiter, keys, KEYS, 0, CALLS);
    REQUIRE(sf_limit_service_report(service).failures == 0);
    return rate;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    address *keys = make_addresses(KEYS);
    printf("%.0f\n", strcmp(argv[1], "upsert") == 0
                         ? bare_upsert(argv[2], keys)
                         : store(SF_NAMES(argv[1], argv[2], "RATE_LIMIT_TIMEOUT=2s"), keys));
    return 0;
}
