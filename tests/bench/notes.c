/*
 * bench-notes DATABASE WORK TITLE BODY prints how often a second bare SQLite does the work of one
 * of the sample's routes, in a database that the sample has made, with one session in it. The work
 * is me, list, insert, or batch, in which 16 inserts share a sync.
 */
#include "bench.h"

#include <sqlite3.h>

enum { BATCH = 16, PAGE = 20 };

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    REQUIRE(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

/* Reads every cell, and returns the number of rows. */
static int run(sqlite3_stmt *statement)
{
    int rows = 0;
    for (; sqlite3_step(statement) == SQLITE_ROW; rows++)
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            if (sqlite3_column_type(statement, i) == SQLITE_TEXT)
                sqlite3_column_text(statement, i);
            else
                sqlite3_column_int64(statement, i);
    REQUIRE(sqlite3_reset(statement) == SQLITE_OK);
    return rows;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    sqlite3 *db;
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    REQUIRE(sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ==
            SQLITE_OK);
    sqlite3_exec(db, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON", NULL, NULL, NULL);

    sqlite3_stmt *session = prepare(db, "SELECT token_hash, user_id FROM auth_sessions");
    sqlite3_stmt *find = prepare(db, "SELECT u.id, u.email, u.features, s.used_at "
                                     "FROM auth_sessions s JOIN auth_users u ON u.id = s.user_id "
                                     "WHERE s.token_hash = ?");
    sqlite3_stmt *list = prepare(
        db, "SELECT id, title, body FROM notes WHERE user_id = ? ORDER BY id DESC LIMIT 20");
    sqlite3_stmt *insert = prepare(
        db, "INSERT INTO notes (user_id, title, body) VALUES (?, ?, ?) RETURNING id, title, body");
    sqlite3_stmt *begin = prepare(db, "BEGIN IMMEDIATE");
    sqlite3_stmt *commit = prepare(db, "COMMIT");
    REQUIRE(sqlite3_step(session) == SQLITE_ROW);
    sqlite3_bind_value(find, 1, sqlite3_column_value(session, 0));
    sqlite3_bind_value(list, 1, sqlite3_column_value(session, 1));
    sqlite3_bind_value(insert, 1, sqlite3_column_value(session, 1));
    sqlite3_bind_text(insert, 2, argv[3], -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 3, argv[4], -1, SQLITE_STATIC);
    sqlite3_reset(session);

    bool lists = strcmp(argv[2], "list") == 0;
    bool reads = lists || strcmp(argv[2], "me") == 0;
    bool shares = strcmp(argv[2], "batch") == 0;
    long done = 0;
    double start = seconds();
    for (; seconds() < start + 0.5; done += BATCH) {
        if (shares)
            run(begin);
        for (int i = 0; i < BATCH; i++)
            REQUIRE(run(reads ? find : insert) == 1 && (!lists || run(list) == PAGE));
        if (shares)
            run(commit);
    }
    printf("%.0f\n", (double)done / (seconds() - start));
    return 0;
}
