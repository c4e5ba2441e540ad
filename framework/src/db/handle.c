#include "base/scope.h"
#include "db/database.h"
#include "db/disk.h"
#include "db/group.h"
#include "db/sql.h"
#include "i18n/text.h"
#include "postgresql_driver.sql.h"

typedef struct hooks {
    sf_db_hook *first, *last;
} hooks;

/* A violated constraint, which the app has to look at before anything more is stored. */
typedef struct violation {
    struct violation *next;
    const char *cause; /* with its statement */
    bool in_transaction;
    bool looked_at;
} violation;

struct sf_db {
    sf_database *database;
    sf_arena *arena;
    sf_db_member *member; /* the open transaction on SQLite */
    sf_db_link *link;     /* the open transaction on a database that takes many writers */
    bool has_changes;     /* in the open transaction */
    size_t commits;
    const sf_db_companion *companion;
    bool has_written;
    hooks in_order, after_commit;
    violation *violations; /* the latest first */
    sf_error failure;
};

/* What stands in when there is no memory for a handle or for rows. Nothing writes to them. */
static sf_db no_handle = { .failure = { .status = SF_NO_MEMORY, .message = "out of memory" } };
static sf_rows no_rows = { .status = SF_NO_MEMORY };

bool sf_db_in_transaction(const sf_db *db)
{
    return db->member || db->link;
}

/* Commits or rolls back. The handle keeps its first failure. */
static sf_status release(sf_db *db, bool commit)
{
    sf_error *error = db->failure.status == SF_OK ? &db->failure : NULL;
    const sf_db_hook *in_order = commit ? db->in_order.first : NULL;
    sf_status status = db->member ? sf_db_group_end(db->member, commit, in_order, error)
                       : commit   ? db->database->target.driver->commit(db->link, error)
                                  : SF_OK;
    if (db->link && status == SF_OK)
        sf_db_hooks_call(in_order);
    if (db->link)
        sf_db_pool_give(db->link);
    db->member = NULL;
    db->link = NULL;
    db->has_changes = false;
    return status;
}

/* Rolls back if the transaction is still open, and forgets what belonged to it. */
static void end_transaction(void *handle)
{
    sf_db *db = handle;
    if (!db->arena)
        return;
    if (sf_db_in_transaction(db))
        release(db, false);
    db->in_order = db->after_commit = (hooks){ 0 };
    while (db->violations && db->violations->in_transaction)
        db->violations = db->violations->next;
}

sf_db *sf_database_handle(sf_database *database, sf_arena *arena)
{
    sf_db *db = sf_arena_alloc(arena, sizeof *db);
    if (!db)
        return &no_handle;
    db->database = database;
    db->arena = arena;
    return sf_arena_defer(arena, end_transaction, db) ? db : &no_handle;
}

bool sf_db_has_written(const sf_db *db)
{
    return db->has_written;
}

/* Whether the handle may go on. If not, its transaction is over. */
static bool sound(sf_db *db)
{
    if (db->failure.status == SF_OK && sf_db_status(db, &db->failure) == SF_OK)
        return true;
    end_transaction(db);
    return false;
}

static void note_violation(sf_db *db, const char *sql, sf_rows *rows)
{
    violation *added = sf_arena_alloc(db->arena, sizeof *added);
    if (!added)
        return;
    *added = (violation){
        .next = db->violations,
        .cause = sf_arena_printf(db->arena, "%.120s, in: %.120s", db->failure.message, sql),
        .in_transaction = sf_db_in_transaction(db),
    };
    db->violations = added;
    rows->looked_at = &added->looked_at;
}

/* Comes before whatever makes work final: a commit, a write outside a transaction, a success. */
static void expect_violations_looked_at(sf_db *db)
{
    for (; db->violations; db->violations = db->violations->next)
        if (!db->violations->looked_at)
            sf_mistake(db->arena, "sf_rows_status was not asked about a violated constraint: %s",
                       db->violations->cause);
}

/* `open` says whether a transaction is open after the statement. */
static sf_status execute(sf_db *db, const sf_db_call *call, sf_rows *rows, bool *open)
{
    if (db->member)
        return sf_db_group_run(db->member, call, rows, open, &db->failure);
    sf_database *database = db->database;
    sf_db_link *link = db->link ? db->link
                       : sf_sql_only_reads(call->sql)
                           ? sf_db_pool_take(database->readers, &db->failure)
                           : sf_database_take_writer(database, &db->failure);
    if (!link)
        return db->failure.status;
    sf_status status = database->target.driver->run(link, call, rows, &db->failure);
    *open = database->target.driver->in_transaction(link);
    if (link != db->link)
        sf_db_pool_give(link);
    return status;
}

/* `lone` is for a statement in a transaction that its caller did not ask for. */
static sf_status run(sf_db *db, const sf_db_call *call, sf_rows *rows, bool lone)
{
    for (size_t i = 0; i < call->count; i++) {
        const sf_value *value = &call->values[i];
        if (value->overflowed_)
            return sf_fail(&db->failure, SF_INVALID, "$%zu is above INT64_MAX, in: %.200s", i + 1,
                           call->sql);
        /* SQLite would store such text, and then no JSON could show its row. */
        if (value->type == SF_VALUE_TEXT && !sf_text_is_valid(sf_span_of(value->text)))
            return sf_fail(&db->failure, SF_INVALID, "$%zu is not UTF-8 text, in: %.200s", i + 1,
                           call->sql);
    }

    bool open = false;
    sf_status status = execute(db, call, rows, &open);
    if (status == SF_CONFLICT) {
        note_violation(db, call->sql, rows);
        db->failure.status = SF_OK;
    }
    if (db->failure.status == SF_OK && !lone && open != sf_db_in_transaction(db))
        sf_fail(&db->failure, SF_INVALID,
                "use sf_db_begin and sf_db_commit to open and end a transaction, not: %.200s",
                call->sql);
    db->has_written |= rows->changed > 0;
    if (sf_db_in_transaction(db))
        db->has_changes |= rows->changed > 0;
    else
        db->commits += status == SF_OK && rows->changed > 0;
    return status;
}

static sf_status run_companion(sf_db *db)
{
    const sf_db_companion *it = db->companion;
    sf_rows rows = { .arena = db->arena };
    sf_status status =
        execute(db, &(sf_db_call){ it->sql, it->values, it->count }, &rows, &(bool){ 0 });
    return status != SF_OK || rows.changed
               ? status
               : sf_fail(&db->failure, SF_UNAVAILABLE, "%s", it->if_unchanged);
}

/* Commits the open transaction, with the companion if it has changed anything. */
static sf_status store(sf_db *db)
{
    bool has_changes = db->has_changes;
    sf_status status = has_changes && db->companion ? run_companion(db) : SF_OK;
    if (status == SF_OK)
        status = release(db, true);
    if (status == SF_OK && has_changes) {
        db->commits++;
        db->companion = NULL;
    }
    return status;
}

/* Runs a lone write in a transaction, which the caller cannot tell. */
static sf_status run_in_transaction(sf_db *db, const sf_db_call *call, sf_rows *rows)
{
    sf_db_begin(db);
    sf_status status = sound(db) ? run(db, call, rows, true) : SF_OK;
    if (status == SF_CONFLICT && sound(db) && !db->companion)
        store(db); /* what OR FAIL has left */
    if (status == SF_OK && sound(db) && (status = store(db)) == SF_CONFLICT) {
        /* The constraint was deferred, as a foreign key may be. */
        bool foreign = strcasestr(db->failure.message, "foreign key");
        rows->violation =
            (sf_violation){ foreign ? SF_CONSTRAINT_FOREIGN_KEY : SF_CONSTRAINT_OTHER, "" };
        note_violation(db, call->sql, rows);
        db->failure.status = SF_OK;
    }
    if (db->violations)
        db->violations->in_transaction = false;
    end_transaction(db);
    return status;
}

static bool changes_rows(const char *sql)
{
    return !sf_sql_only_reads(sql) && sf_sql_starts_with(sql, SF_NAMES("INSERT", "UPDATE", "DELETE",
                                                                       "REPLACE", "MERGE", "WITH"));
}

static sf_rows *query(sf_db *db, const char *sql, const sf_value *values, size_t count, bool paged)
{
    sf_rows *rows = db->arena ? sf_arena_alloc(db->arena, sizeof *rows) : NULL;
    if (!rows) {
        end_transaction(db);
        return &no_rows;
    }
    rows->arena = db->arena;
    rows->paged = paged;
    sf_db_call call = { .sql = sql ? sql : "", .values = values, .count = count };
    bool lone = !sf_db_in_transaction(db);
    if (db->violations && lone && !sf_sql_only_reads(call.sql) && sound(db))
        expect_violations_looked_at(db);
    bool needs_transaction =
        lone && (db->companion || db->database->group) && changes_rows(call.sql);
    sf_status status = !sound(db)          ? SF_OK
                       : needs_transaction ? run_in_transaction(db, &call, rows)
                                           : run(db, &call, rows, false);
    if (!sound(db))
        status = db->failure.status;
    if (status != SF_OK)
        *rows = (sf_rows){ .arena = db->arena,
                           .status = status,
                           .violation = rows->violation,
                           .looked_at = rows->looked_at };
    return rows;
}

sf_rows *sf_db_run(sf_db *db, const char *sql, const sf_value *values, size_t count)
{
    return query(db, sql, values, count, false);
}

sf_rows *sf_db_run_paged(sf_db *db, const char *sql, const sf_value *values, size_t count)
{
    return query(db, sql, values, count, true);
}

void sf_db_begin(sf_db *db)
{
    if (!sound(db))
        return;
    if (sf_db_in_transaction(db))
        sf_fail(&db->failure, SF_INVALID, "sf_db_begin was called inside a transaction");
    else if (db->database->group)
        db->member = sf_db_group_begin(db->database->group, db->arena, &db->failure);
    else if ((db->link = sf_db_pool_take(db->database->writers, &db->failure)))
        db->database->target.driver->begin(db->link, &db->failure);
    sound(db);
}

sf_arena *sf_db_arena(const sf_db *db)
{
    return db->arena;
}

int64_t sf_db_disk_size(const sf_db *db)
{
    const sf_db_target *target = db->database ? &db->database->target : NULL;
    return target && target->driver == &sf_sqlite_driver ? sf_disk_of(target->address).size : 0;
}

bool sf_db_empty_log(sf_db *db)
{
    if (!sound(db) || sf_db_in_transaction(db))
        return false;
    const sf_db_driver *driver = db->database->target.driver;
    if (!driver->empty_log)
        return true;
    sf_db_link *link = sf_database_take_writer(db->database, &db->failure);
    if (!link)
        return false;
    bool emptied = driver->empty_log(link);
    sf_db_pool_give(link);
    return emptied;
}

sf_status sf_db_check_deferred(sf_db *db, sf_error *error)
{
    bool violated =
        sound(db) && db->member
            ? sf_db_group_breaks_a_key(db->member)
            : db->link && sf_rows_status(sf_db_query(db, SQL_CHECK_DEFERRED)) == SF_CONFLICT;
    return violated ? sf_fail(error, SF_CONFLICT, "a deferred constraint is violated")
                    : sf_db_status(db, error);
}

sf_status sf_db_commit(sf_db *db)
{
    if (sound(db))
        expect_violations_looked_at(db);
    if (!sound(db))
        return db->failure.status;
    if (!sf_db_in_transaction(db))
        return sf_fail(&db->failure, SF_INVALID, "sf_db_commit was called outside a transaction");

    sf_status status = store(db);
    const sf_db_hook *after_commit = status == SF_OK ? db->after_commit.first : NULL;
    end_transaction(db);
    sf_db_hooks_call(after_commit);
    return status;
}

void sf_db_join_commit(sf_db *db, const sf_db_companion *companion)
{
    if (db->arena)
        db->companion = companion;
}

size_t sf_db_commit_count(const sf_db *db)
{
    return db->commits;
}

void sf_db_rollback(sf_db *db)
{
    end_transaction(db);
}

void sf_db_expect_committed(sf_db *db)
{
    if (sound(db))
        expect_violations_looked_at(db);
    if (sound(db) && db->has_changes)
        sf_fail(
            &db->failure, SF_INVALID,
            "a success was reported for changes that were never committed; call sf_db_commit or sf_db_rollback");
}

static void add_hook(sf_db *db, hooks *list, void (*call)(void *data), void *data)
{
    if (!sound(db))
        return;
    if (!sf_db_in_transaction(db)) {
        call(data);
        return;
    }
    sf_db_hook *added = sf_arena_alloc(db->arena, sizeof *added);
    if (added) {
        *added = (sf_db_hook){ .call = call, .data = data };
        *(list->last ? &list->last->next : &list->first) = added;
        list->last = added;
    }
}

void sf_db_after_commit(sf_db *db, void (*call)(void *data), void *data)
{
    add_hook(db, &db->after_commit, call, data);
}

void sf_db_in_commit_order(sf_db *db, void (*call)(void *data), void *data)
{
    add_hook(db, &db->in_order, call, data);
}

sf_status sf_db_status(const sf_db *db, sf_error *error)
{
    if (db->failure.status == SF_OK && sf_arena_failed(db->arena))
        db = &no_handle;
    if (db->failure.status == SF_OK && sf_arena_mistake(db->arena))
        return sf_fail(error, SF_INVALID, "%s", sf_arena_mistake(db->arena));
    if (db->failure.status != SF_OK && error)
        *error = db->failure;
    return db->failure.status;
}
