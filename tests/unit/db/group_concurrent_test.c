/* Writers that share a sync, on a disk that shows what a power cut would leave, and can fail. */
/* test: tsan */
#include "support/database.h"
#include "support/support.h"
#include "support/watched_disk.h"

#include "base/arena.h"
#include "base/waiting.h"
#include "db/sqlite_file.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- The writers ---- */

#define ADD(name)                                                                                  \
    "INSERT INTO items (name) VALUES ('" name "') RETURNING id || name || luck AS seen"
#define NAMES "SELECT group_concat(name, ' ') FROM (SELECT name FROM items ORDER BY id)"
#define PATIENT "SF_DATABASE_TIMEOUT=1h" /* with which no group closes for its age */

static test_database test;

typedef struct writer {
    sf_thread_pool pool; /* through which it is seen to wait */
    const char *sql[5];
    void (*meanwhile)(struct writer *self); /* after its first statement */
    struct writer *next;                    /* it asks for its turn during this one's */
    bool lone, rolls_back;

    atomic_bool waits, returned;
    bool had_neighbour;
    pthread_t thread;
    const char *seen[5];
    sf_status statuses[5];
    sf_error error;
    int syncs; /* when it returned */
} writer;

static void note_wait(sf_thread_pool *pool)
{
    ((writer *)pool)->waits = true;
}

static bool never_scarce(sf_thread_pool *pool)
{
    (void)pool;
    return false;
}

static void *write_in_turn(void *data);

static void line_up(writer *self)
{
    self->pool = (sf_thread_pool){ .will_wait = note_wait, .is_scarce = never_scarce };
    pthread_create(&self->thread, NULL, write_in_turn, self);
    while (!self->waits && !self->returned)
        usleep(100);
}

static void *write_in_turn(void *data)
{
    writer *self = data;
    sf_thread_join_pool(&self->pool);
    sf_arena *arena = sf_arena_new();
    sf_db *db = sf_database_handle(test.database, arena);
    if (!self->lone)
        sf_db_begin(db);
    if (self->next)
        line_up(self->next);
    for (size_t i = 0; self->sql[i]; i++) {
        sf_rows *rows = sf_db_query(db, self->sql[i]);
        self->statuses[i] = sf_rows_status(rows);
        if (sf_rows_count(rows))
            self->seen[i] = scratch_printf("%s", sf_rows_text(rows, 0, "seen"));
        if (self->meanwhile && i == 0)
            self->meanwhile(self);
    }
    if (self->rolls_back)
        sf_db_rollback(db);
    else if (!self->lone)
        sf_db_commit(db);
    self->syncs = syncs;
    sf_db_status(db, &self->error);
    self->returned = true;
    sf_arena_free(arena);
    return NULL;
}

/* Has them write in this order, each while the next one waits. Returns how many syncs it took. */
static int play(writer *writers, size_t count)
{
    int before = syncs;
    for (size_t i = 0; i + 1 < count; i++)
        writers[i].next = &writers[i + 1];
    line_up(writers);
    for (size_t i = 0; i < count; i++)
        pthread_join(writers[i].thread, NULL);
    return syncs - before;
}

static void run_sql(const char *sql)
{
    sf_error error;
    sf_db *db = database_handle(&test);
    sf_db_query(db, sql);
    if (sf_db_status(db, &error) != SF_OK)
        fail_msg("%s", error.message);
}

static void open_with(const char *setting)
{
    database_close(&test);
    poison_code = syncs_to_fail = 0;
    test = database_open(sqlite_url(), setting);
    run_sql("CREATE TABLE items (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, bulk BLOB,"
            " parent REFERENCES items DEFERRABLE INITIALLY DEFERRED, luck DEFAULT"
            " (' ' || random() || hex(randomblob(4)) || strftime('%f', 'now')))");
    run_sql("CREATE TRIGGER refuse BEFORE INSERT ON items WHEN new.name = 'refused'"
            " BEGIN SELECT RAISE(ROLLBACK, 'refused'); END");
}

/* It was told that it succeeded, and what it was shown of its row was on the disk by then. */
static void assert_stored(const writer *self)
{
    if (self->error.status != SF_OK)
        fail_msg("%s", self->error.message);
    assert_non_null(self->seen[0]);
    assert_string_equal(
        after_power_cut(self->syncs,
                        scratch_printf("SELECT count(*) FROM items WHERE id || name || luck = '%s'",
                                       self->seen[0])),
        "1");
}

/* ---- The tests ---- */

static void transactions_and_lone_statements_share_one_sync(void **state)
{
    open_with(PATIENT);
    writer chain[] = { { .sql = { ADD("a") } },
                       { .sql = { ADD("b"), ADD("c") } },
                       { .sql = { ADD("d") }, .lone = true } };
    assert_int_equal(play(chain, COUNT(chain)), 1);
    for (size_t i = 0; i < COUNT(chain); i++)
        assert_stored(&chain[i]);
    assert_string_equal(after_power_cut(syncs - 1, NAMES), "");

    writer crowd[12] = { 0 };
    int before = syncs;
    sf_db *gate = database_handle(&test);
    sf_db_begin(gate);
    for (size_t i = 0; i < COUNT(crowd); i++) {
        crowd[i].sql[0] = scratch_printf(ADD("%zu"), i);
        crowd[i].lone = true;
        line_up(&crowd[i]);
    }
    sf_db_rollback(gate);
    for (size_t i = 0; i < COUNT(crowd); i++) {
        pthread_join(crowd[i].thread, NULL);
        assert_stored(&crowd[i]);
    }
    assert_int_equal(syncs - before, 1);
}

/* With this setting, a wait for neighbours would outlast the test. */
static void a_writer_by_itself_waits_for_nobody(void **state)
{
    open_with("SF_DATABASE_TIMEOUT=10d");
    writer first = { .sql = { ADD("a") } }, second = { .sql = { ADD("b") }, .lone = true };
    assert_int_equal(play(&first, 1), 1);
    assert_int_equal(play(&second, 1), 1);
    assert_stored(&first);
    assert_stored(&second);
}

static atomic_int rows_in_view;

static void look_from_outside(writer *self)
{
    self->had_neighbour = !self[-1].returned;
    rows_in_view = (int)database_number(&test, "SELECT count(*) FROM items");
}

static void nobody_hears_of_a_write_before_its_sync(void **state)
{
    open_with(PATIENT);
    writer chain[] = {
        { .sql = { ADD("a") } },
        { .sql = { "SELECT name AS seen FROM items" },
          .meanwhile = look_from_outside,
          .rolls_back = true },
        { .sql = { ADD("b") } },
        { .sql = { ADD("b") }, .lone = true },
    };
    assert_int_equal(play(chain, COUNT(chain)), 1);
    assert_true(chain[1].had_neighbour);
    assert_int_equal(rows_in_view, 0);
    assert_string_equal(chain[1].seen[0], "a");
    assert_string_equal(after_power_cut(chain[1].syncs, NAMES), "a b");
    assert_int_equal(chain[3].statuses[0], SF_CONFLICT);
    assert_string_equal(after_power_cut(chain[3].syncs, NAMES), "a b");
}

static void a_failed_sync_fails_all_who_shared_it(void **state)
{
    open_with(PATIENT);
    writer chain[] = { { .sql = { ADD("a") } },
                       { .sql = { "SELECT name AS seen FROM items" }, .rolls_back = true },
                       { .sql = { ADD("b") }, .lone = true } };
    syncs_to_fail = 1;
    assert_int_equal(play(chain, COUNT(chain)), 0);
    for (size_t i = 0; i < COUNT(chain); i++) {
        assert_int_equal(chain[i].error.status, SF_UNAVAILABLE);
        assert_has(chain[i].error.message, "disk I/O error");
    }

    /* A name that was never stored is not taken. */
    writer rivals[] = { { .sql = { ADD("c") } }, { .sql = { ADD("c") }, .lone = true } };
    syncs_to_fail = 1;
    play(rivals, COUNT(rivals));
    assert_int_equal(rivals[0].error.status, SF_UNAVAILABLE);
    assert_stored(&rivals[1]);
    assert_string_equal(after_power_cut(syncs, NAMES), "c");
}

typedef struct trouble {
    const char *sql;
    sf_status in_transaction, lone; /* of the handle, and of the lone statement */
    const char *cause;
} trouble;

static const trouble troubles[] = {
    { "INSERT OR ROLLBACK INTO items (name) VALUES ('a')", SF_INVALID, SF_CONFLICT, "sf_db_begin" },
    { ADD("refused"), SF_INVALID, SF_CONFLICT, "sf_db_begin" },
    { "INSERT INTO items (parent) VALUES (999)", SF_CONFLICT, SF_CONFLICT, "FOREIGN KEY" },
    { "INSERT INTO nowhere VALUES (1)", SF_FAILED, SF_FAILED, "no such table" },
    { "INSERT INTO items (bulk) VALUES (zeroblob(900000))", SF_UNAVAILABLE, SF_UNAVAILABLE,
      "full" },
    { "INSERT INTO items (bulk) VALUES (randomblob(90000000))", SF_NO_MEMORY, SF_NO_MEMORY,
      "memory" },
    { "ROLLBACK", SF_INVALID, SF_FAILED, "sf_db_begin" },
    { "VACUUM", SF_FAILED, SF_OK, "within a transaction" },
};

static void no_failure_undoes_a_neighbour(void **state)
{
    sqlite3_hard_heap_limit64(50000000);
    for (size_t i = 0; i < 2 * COUNT(troubles); i++) {
        const trouble *it = &troubles[i / 2];
        open_with(PATIENT);
        run_sql("PRAGMA max_page_count = 50");
        writer chain[] = { { .sql = { ADD("a") } },
                           { .sql = { ADD("b") } },
                           { .sql = { ADD("lost"), it->sql } },
                           { .sql = { ADD("c") } } };
        bool lone = i % 2;
        if (lone)
            chain[2] = (writer){ .sql = { it->sql }, .lone = true };
        play(chain, lone ? 3 : 4);
        assert_stored(&chain[0]);
        assert_stored(&chain[1]);
        assert_string_equal(after_power_cut(syncs, NAMES), lone ? "a b" : "a b c");
        if (lone) {
            assert_int_equal(chain[2].statuses[0], it->lone);
        } else {
            assert_int_equal(chain[2].error.status, it->in_transaction);
            assert_has(chain[2].error.message, it->cause);
            assert_stored(&chain[3]);
        }
    }
    sqlite3_hard_heap_limit64(0);
}

static void what_cannot_be_shared_goes_on_by_itself(void **state)
{
    const char *duplicate = ADD("a");
    const char *large = scratch_printf("UPDATE items SET bulk = '%s'", scratch_repeat("x", 300000));
    for (const char *const *sql =
             SF_NAMES(duplicate, "CREATE TABLE more (n)", "SAVEPOINT sf_member", large,
                      "PRAGMA defer_foreign_keys = ON", "SELECT hex(randomblob(300000)) AS seen");
         *sql; sql++) {
        open_with(PATIENT);
        writer chain[] = { { .sql = { ADD("a") } },
                           { .sql = { ADD("b"), *sql, ADD("c") } },
                           { .sql = { ADD("d") } } };
        assert_int_equal(play(chain, COUNT(chain)), *sql == duplicate ? 2 : 3);
        for (size_t i = 0; i < COUNT(chain); i++)
            assert_stored(&chain[i]);
        assert_string_equal(after_power_cut(syncs, NAMES), "a b c d");
    }
}

static void a_lone_statement_keeps_what_or_fail_leaves(void **state)
{
    open_with(PATIENT);
    writer chain[] = {
        { .sql = { ADD("a") } },
        { .sql = { "INSERT OR FAIL INTO items (name) VALUES ('b'), ('a'), ('c')" }, .lone = true },
    };
    play(chain, COUNT(chain));
    assert_int_equal(chain[1].statuses[0], SF_CONFLICT);
    assert_string_equal(after_power_cut(chain[1].syncs, NAMES), "a b");
}

static void what_the_disk_refuses_fails_only_those_who_relied_on_it(void **state)
{
    for (const int *code = (const int[]){ SQLITE_FULL, SQLITE_IOERR_WRITE, 0 }; *code; code++) {
        open_with(PATIENT);
        writer chain[] = {
            { .sql = { ADD("a") } },
            { .sql = { ADD("undone") }, .rolls_back = true },
            { .sql = { ADD("POISON") } },
            { .sql = { "INSERT INTO items (name) SELECT 'copy' FROM items WHERE id = 2" } },
            { .sql = { "INSERT INTO items (name) VALUES ('b')" } },
            { .sql = { "SELECT count(*) AS seen FROM items" }, .rolls_back = true },
        };
        poison_code = *code;
        int before = unlocks;
        play(chain, COUNT(chain));
        assert_int_equal(unlocks - before, 1); /* so no other process could get in between */
        assert_stored(&chain[0]);
        assert_int_equal(chain[1].error.status, SF_OK);
        assert_has(chain[2].error.message, *code == SQLITE_FULL ? "full" : "disk I/O error");
        assert_has(chain[3].error.message, "relied on another");
        assert_int_equal(chain[4].error.status, SF_OK);
        assert_int_equal(chain[5].error.status, SF_UNAVAILABLE);
        assert_string_equal(after_power_cut(chain[4].syncs, NAMES), "a b");
    }
}

/* It changes more pages than the cache holds, most of them again and again. */
#define SCATTER(last_key)                                                                               \
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)"                    \
    " INSERT INTO wide SELECT iif(i < 900, iif(i < 600, i * 9, i % 31 * 9 + 4500 + i / 1e3), " last_key \
    "), zeroblob(900) FROM n"

/* After that, SQLite before 3.50.2 leaves out checksums, and the log is read only up to there. */
static void undoing_a_large_change_costs_no_later_write(void **state)
{
    const writer undoers[] = {
        { .sql = { SCATTER("0") }, .rolls_back = true },
        { .sql = { SCATTER("0"), "INSERT INTO nowhere VALUES (1)" } },
        { .sql = { SCATTER("9") }, .lone = true },
        { .sql = { ADD("b"), SCATTER("9") } },
        { .sql = { "SAVEPOINT mine", SCATTER("0"), "ROLLBACK TO mine", ADD("b") } },
    };
    for (size_t i = 0; i < COUNT(undoers); i++) {
        open_with(PATIENT);
        run_sql("CREATE TABLE wide (key PRIMARY KEY, filler) WITHOUT ROWID");
        run_sql("PRAGMA cache_size = 10");
        writer chain[] = { { .sql = { ADD("a") } }, undoers[i] }, later = { .sql = { ADD("z") } };
        play(chain, COUNT(chain));
        play(&later, 1);
        assert_stored(&chain[0]);
        assert_stored(&later);
        assert_string_equal(after_power_cut(syncs, "SELECT count(*) FROM wide"), "0");
        if (i == 2)
            assert_int_equal(chain[1].statuses[0], SF_CONFLICT);
        if (i == 3)
            assert_stored(&chain[1]);
        if (i == 4 && chain[1].error.status != SF_OK) /* it has no record to be run again from */
            assert_has(chain[1].error.message, "3.50.2");
        bool has_b = i >= 3 && chain[1].error.status == SF_OK;
        assert_string_equal(after_power_cut(syncs, NAMES), has_b ? "a b z" : "a z");
    }
}

static void a_second_run_starts_from_the_same_last_rowid(void **state)
{
    open_with(PATIENT);
    writer chain[] = {
        { .sql = { ADD("a") } },
        { .sql = { "INSERT OR IGNORE INTO items (name) VALUES ('a')",
                   "SELECT last_insert_rowid() || ' ' || changes() AS seen", ADD("b"),
                   "CREATE TABLE more (n)" } },
    };
    play(chain, COUNT(chain));
    assert_string_equal(chain[1].seen[1], "1 0");
    assert_int_equal(chain[1].error.status, SF_OK);
    assert_string_equal(after_power_cut(chain[1].syncs, NAMES), "a b");
}

static void a_second_run_takes_no_random_number_for_the_time(void **state)
{
    open_with(PATIENT);
    writer chain[] = {
        { .sql = { ADD("POISON") } },
        { .sql = { "INSERT INTO items (name, bulk, luck) VALUES"
                   " (iif(EXISTS (SELECT 1 FROM items), random(), 0), date() > '2020', 0)" } },
    };
    poison_code = SQLITE_FULL;
    play(chain, COUNT(chain));
    assert_int_equal(chain[1].error.status, SF_OK);
    assert_string_equal(after_power_cut(chain[1].syncs, "SELECT bulk FROM items"), "1");
}

#define NOTE(who) "INSERT INTO notes VALUES (" #who ", random()) RETURNING rowid || luck AS seen"

static void whichever_step_fails_each_write_is_stored_once_or_not_at_all(void **state)
{
    open_with(PATIENT);
    run_sql("CREATE TABLE notes (who, luck)");
    run_sql("PRAGMA wal_autocheckpoint = 1");
    for (int step = 1, left = 0; !left; step++) {
        run_sql("DELETE FROM notes");
        writer chain[] = { { .sql = { NOTE(0) } },
                           { .sql = { NOTE(1) }, .rolls_back = true },
                           { .sql = { NOTE(2), "PRAGMA user_version = 1" } },
                           { .sql = { NOTE(3) } },
                           { .sql = { NOTE(4) }, .lone = true } };
        steps_to_fault = step;
        play(chain, COUNT(chain));
        left = atomic_exchange(&steps_to_fault, 0);

        int failures = 0;
        const char *told = "";
        for (size_t i = 0; i < COUNT(chain); i++) {
            if (chain[i].error.status != SF_OK)
                failures++;
            else if (!chain[i].rolls_back)
                told = scratch_printf("%s%s", told, chain[i].seen[0]);
        }
        assert_string_equal(
            after_power_cut(syncs, "SELECT group_concat(rowid || luck, '') FROM notes"), told);
        assert_in_range(failures, 0, 1);
    }
}

static void a_commit_that_fails_in_an_attached_file_is_not_repeated(void **state)
{
    open_with(NULL);
    const char *other = scratch_printf("%s/other.db", scratch_folder());
    assert_true(sf_sqlite_make_file(other));
    run_sql(scratch_printf("ATTACH '%s' AS other", other));
    run_sql("CREATE TABLE other.texts (text)");
    writer both = { .sql = { "INSERT INTO items (bulk) VALUES (1)",
                             "INSERT INTO other.texts VALUES ('POISON')" } };
    poison_code = SQLITE_FULL;
    play(&both, 1);
    assert_has(both.error.message, "full");
    assert_in_range(database_number(&test, "SELECT count(*) FROM items"), 0, 1);
}

/* Under a steady load, a checkpoint is when another process gets its turn. */
static void others_may_write_during_a_checkpoint_but_not_as_it_begins(void **state)
{
    open_with(NULL);
    run_sql("PRAGMA wal_autocheckpoint = 1");
    locked_as_checkpoint_began = false;
    locked_in_checkpoint = true;
    run_sql(ADD("a"));
    assert_true(locked_as_checkpoint_began);
    assert_false(locked_in_checkpoint);
}

static void a_record_is_charged_to_its_client(void **state)
{
    open_with(NULL);
    sf_budget budget = { .lock = PTHREAD_MUTEX_INITIALIZER };
    sf_arena *arena = sf_arena_new();
    sf_arena_charge_to(arena, &budget, 1);
    sf_db *db = sf_database_handle(test.database, arena);
    sf_db_begin(db);
    sf_db_query(db, "INSERT INTO items (bulk) VALUES ($1)", scratch_repeat("x", 200000));
    int64_t held = budget.held[SF_MEMORY];
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_int_equal(budget.held[SF_MEMORY], 0);
    sf_arena_free(arena);
    assert_in_range(held, 150000, 250000);
}

static writer *early;
static atomic_int unlocks_meanwhile;

static void note_neighbour(writer *self)
{
    self->had_neighbour = !early->returned && !database_number(&test, "SELECT count(*) FROM items");
}

static void outwait_neighbour(writer *self)
{
    int before = unlocks;
    note_neighbour(self);
    while (!early->returned)
        usleep(100);
    unlocks_meanwhile = unlocks - before;
}

static void has_returned(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int(context, early->returned);
}

static int add_function(sqlite3 *db, char **message, const sqlite3_api_routines *routines)
{
    (void)message, (void)routines;
    return sqlite3_create_function(db, "has_returned", 0, SQLITE_UTF8, NULL, has_returned, NULL,
                                   NULL);
}

/* A slow machine may close the group before the second has joined, and then we try again. */
static void one_that_takes_long_lets_the_others_go_and_still_commits(void **state)
{
    static const char slow[] =
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE NOT has_returned())"
        " INSERT INTO items (name) SELECT 'c' FROM (SELECT count(*) FROM n)";
    sqlite3_auto_extension((void (*)(void))add_function);
    for (int done = 0, tries = 0; done < 2; tries++) {
        assert_in_range(tries, 0, 100);
        open_with(NULL);
        writer chain[] = { { .sql = { ADD("a") } },
                           { .sql = { ADD("b"), done ? slow : ADD("c") },
                             .meanwhile = done ? note_neighbour : outwait_neighbour } };
        early = chain;
        play(chain, COUNT(chain));
        assert_stored(&chain[0]);
        assert_stored(&chain[1]);
        assert_string_equal(after_power_cut(chain[1].syncs, NAMES), "a b c");
        if (chain[1].had_neighbour && !done)
            assert_int_equal(unlocks_meanwhile, 0); /* so no other process could get in between */
        done += chain[1].had_neighbour;
    }
    sqlite3_reset_auto_extension();
}

static void *migrate_and_empty_log(void *data)
{
    writer *self = data;
    sf_thread_join_pool(&self->pool);
    sf_arena *arena = sf_arena_new();
    if (self->sql[0])
        sf_database_migrate(test.database, "mine", MIGRATIONS(MIGRATION("1-a.sql", self->sql[0])),
                            &self->error);
    else
        self->returned = sf_db_empty_log(sf_database_handle(test.database, arena));
    sf_arena_free(arena);
    return NULL;
}

static writer chores[2];

static void line_up_chores(writer *self)
{
    (void)self;
    chores[0].sql[0] = "UPDATE items SET name = upper(name)";
    for (writer *it = chores; it < chores + 2; it++) {
        it->pool = (sf_thread_pool){ .will_wait = note_wait, .is_scarce = never_scarce };
        pthread_create(&it->thread, NULL, migrate_and_empty_log, it);
        while (!it->waits)
            usleep(100);
    }
}

static void a_migration_or_a_checkpoint_commits_those_before_it(void **state)
{
    open_with(PATIENT);
    writer first = { .sql = { "INSERT INTO items (name) VALUES ('a')" },
                     .meanwhile = line_up_chores };
    play(&first, 1);
    pthread_join(chores[0].thread, NULL);
    pthread_join(chores[1].thread, NULL);
    assert_int_equal(first.error.status, SF_OK);
    assert_int_equal(chores[0].error.status, SF_OK);
    assert_true(chores[1].returned);
    assert_int_equal(database_number(&test, "SELECT count(*) FROM items WHERE name = 'A'"), 1);
}

/* The model is a set of eight names, as bits, on which the writers act one after another. */
#define AS_BITS "SELECT coalesce(sum(1 << name), 0) AS seen FROM items"

typedef struct expectation {
    const char *seen[5];
    bool conflicts[5], fails;
    int names; /* after it */
} expectation;

static void invent(writer *self, expectation *expected, int names, unsigned short seed[3])
{
    self->rolls_back = !self->lone && nrand48(seed) % 5 == 0;
    expected->names = names;
    bool orphan = false;
    for (long i = 0, count = self->lone ? 1 : 1 + nrand48(seed) % 4; i < count; i++) {
        int name = (int)(nrand48(seed) % 8), bit = 1 << name;
        long kind = nrand48(seed) % 16;
        if (kind < 6) {
            self->sql[i] = scratch_printf("INSERT %s INTO items (name) VALUES (%d)",
                                          kind == 0  ? "OR ROLLBACK"
                                          : kind < 3 ? ""
                                                     : "OR REPLACE",
                                          name);
            expected->conflicts[i] = kind < 3 && names & bit;
            expected->fails = kind == 0 && names & bit;
            names |= bit;
        } else if (kind < 11) {
            self->sql[i] = scratch_printf("DELETE FROM items WHERE name = %d", name);
            names &= ~bit;
        } else if (kind < 15 || self->lone) {
            self->sql[i] = AS_BITS;
            expected->seen[i] = scratch_printf("%d", names);
            self->lone = false; /* since a lone read takes no turn */
        } else {
            self->sql[i] = "INSERT INTO items (parent) VALUES (-1)";
            orphan = true;
        }
        if (expected->fails) {
            expected->conflicts[i] = self->lone;
            expected->fails = !self->lone;
            return;
        }
    }
    expected->fails = orphan && !self->rolls_back;
    if (!expected->fails && !self->rolls_back)
        expected->names = names;
}

static void any_mix_ends_as_if_each_had_been_alone(void **state)
{
    unsigned short seed[3] = { 27, 4, 32 };
    for (int round = 0, names = 0; round < 60; round++) {
        if (round % 4 == 0) {
            open_with(PATIENT);
            names = 0;
        }
        writer chain[7] = { 0 };
        expectation expected[COUNT(chain)] = { 0 };
        size_t count = 2 + (size_t)nrand48(seed) % (COUNT(chain) - 1);
        chain[count - 1].lone = nrand48(seed) % 2;
        for (size_t i = 0; i < count; names = expected[i++].names)
            invent(&chain[i], &expected[i], names, seed);
        play(chain, count);

        for (size_t i = 0; i < count; i++) {
            assert_int_equal(chain[i].error.status != SF_OK, expected[i].fails);
            for (size_t n = 0; chain[i].sql[n]; n++) {
                assert_int_equal(chain[i].statuses[n] == SF_CONFLICT, expected[i].conflicts[n]);
                if (expected[i].seen[n])
                    assert_string_equal(chain[i].seen[n], expected[i].seen[n]);
            }
            /* When it returned, the disk held its state or a later one. */
            long stored = strtol(after_power_cut(chain[i].syncs, AS_BITS), NULL, 10);
            size_t later = i;
            while (later < count && expected[later].names != stored)
                later++;
            assert_in_range(later, i, count - 1);
        }
        assert_int_equal(database_number(&test, AS_BITS), names);
    }
}

enum { THREADS = 8, WRITES = 30 };

typedef struct series {
    int number;
    writer writes[WRITES];
} series;

static void *write_series(void *data)
{
    series *self = data;
    for (int i = 0; i < WRITES; i++) {
        writer *it = &self->writes[i];
        int kind = (i + self->number) % 10;
        *it = (writer){ .pool = { .will_wait = note_wait, .is_scarce = never_scarce },
                        .sql = { scratch_printf(ADD("%d-%d"), self->number, i),
                                 kind == 0 ? ADD("refused") : NULL },
                        .rolls_back = kind == 5,
                        .lone = kind > 5 };
        write_in_turn(it);
    }
    return NULL;
}

/* With this setting, a group that waited for one who never comes would outlast the test. */
static void free_running_writers_all_get_their_answers(void **state)
{
    open_with("SF_DATABASE_TIMEOUT=10d");
    run_sql("PRAGMA wal_autocheckpoint = 30");
    static series all[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        all[i].number = i;
        pthread_create(&threads[i], NULL, write_series, &all[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        for (const writer *it = all[i].writes; it < all[i].writes + WRITES; it++)
            if (!it->sql[1] && !it->rolls_back)
                assert_stored(it);
    assert_int_equal(database_number(&test, "SELECT count(*) FROM items"),
                     THREADS * WRITES * 8 / 10);
}

static int close_last(void **state)
{
    database_close(&test);
    return 0;
}

int main(void)
{
    watch_the_disk();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transactions_and_lone_statements_share_one_sync),
        cmocka_unit_test(a_writer_by_itself_waits_for_nobody),
        cmocka_unit_test(nobody_hears_of_a_write_before_its_sync),
        cmocka_unit_test(a_failed_sync_fails_all_who_shared_it),
        cmocka_unit_test(no_failure_undoes_a_neighbour),
        cmocka_unit_test(what_cannot_be_shared_goes_on_by_itself),
        cmocka_unit_test(a_lone_statement_keeps_what_or_fail_leaves),
        cmocka_unit_test(what_the_disk_refuses_fails_only_those_who_relied_on_it),
        cmocka_unit_test(undoing_a_large_change_costs_no_later_write),
        cmocka_unit_test(a_second_run_starts_from_the_same_last_rowid),
        cmocka_unit_test(a_second_run_takes_no_random_number_for_the_time),
        cmocka_unit_test(whichever_step_fails_each_write_is_stored_once_or_not_at_all),
        cmocka_unit_test(a_commit_that_fails_in_an_attached_file_is_not_repeated),
        cmocka_unit_test(others_may_write_during_a_checkpoint_but_not_as_it_begins),
        cmocka_unit_test(a_record_is_charged_to_its_client),
        cmocka_unit_test(one_that_takes_long_lets_the_others_go_and_still_commits),
        cmocka_unit_test(a_migration_or_a_checkpoint_commits_those_before_it),
        cmocka_unit_test(any_mix_ends_as_if_each_had_been_alone),
        cmocka_unit_test(free_running_writers_all_get_their_answers),
    };
    return cmocka_run_group_tests(tests, NULL, close_last);
}
