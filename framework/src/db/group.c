#include "db/group.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"
#include "db/redo.h"
#include "db/sqlite_driver.h"
#include "db/sqlite_vfs.h"
#include "sqlite_driver.sql.h"

#include <stdatomic.h>

/*
 * In microseconds from a group's start for each millisecond of SF_DATABASE_TIMEOUT. By default it
 * takes members for 10 ms, and the one that is still at work after 50 ms is split off.
 */
enum { JOINING = 2, PATIENCE = 10 };

enum { STEPS_BETWEEN_CLOCKS = 1000 };

struct sf_db_member {
    sf_db_group *group;
    sf_db_member *next;
    sf_redo redo; /* the member lives in its arena */
    bool alone;   /* it has no whole record, so it has no neighbours and takes none */
    bool wrote;
    bool undone; /* it has rolled back, and waits since it may have read what the others wrote */
    bool settled;
    const sf_db_hook *in_order;
    sf_error outcome;
};

struct sf_db_group {
    sf_db_pool *writer;
    atomic_int coming;      /* members that have asked for the writer, and are not running yet */
    pthread_mutex_t lock;   /* guards all below, and the connection while any member waits */
    pthread_cond_t watch;   /* for the first member */
    pthread_cond_t settled; /* for the others */
    sf_db_link *link;
    int64_t began;              /* in microseconds */
    sf_db_member *first, *last; /* they have ended, and wait for the commit */
    sf_db_member *running;      /* the one in a savepoint behind them, if any */
    int waking;                 /* members that are settled, and have yet to learn it */
    bool owes_wake; /* they are woken outside the lock, which they would only wait for */
};

void sf_db_hooks_call(const sf_db_hook *hooks)
{
    for (; hooks; hooks = hooks->next)
        hooks->call(hooks->data);
}

static void close_group(void *thing)
{
    sf_db_group *group = thing;
    pthread_cond_destroy(&group->watch);
    pthread_cond_destroy(&group->settled);
    pthread_mutex_destroy(&group->lock);
}

sf_db_group *sf_db_group_make(sf_arena *arena, sf_db_pool *writer)
{
    sf_db_group *group = sf_arena_alloc(arena, sizeof *group);
    if (!group)
        return NULL;
    group->writer = writer;
    pthread_mutex_init(&group->lock, NULL);
    sf_condition_init(&group->watch);
    sf_condition_init(&group->settled);
    return sf_arena_defer(arena, close_group, group);
}

static int64_t time_after(const sf_db_group *group, int share)
{
    return group->began + (int64_t)group->link->target->timeout_ms * share;
}

static int is_overdue(void *group)
{
    return sf_clock_microseconds() >= time_after(group, PATIENCE);
}

static bool is_open(const sf_db_group *group)
{
    return !sqlite3_get_autocommit(group->link->connection);
}

/* From here on the file stays locked, through any rollback or commit, until unlock_file. */
static sf_status begin(sf_db_group *group, sf_error *error)
{
    sf_status status = sf_sqlite_do(group->link, SQL_BEGIN, error);
    if (status == SF_OK)
        sf_sqlite_keep_lock(group->link->connection, SF_KEEP);
    group->began = sf_clock_microseconds();
    return status;
}

static void unlock_file(sf_db_group *group)
{
    sf_sqlite_keep_lock(group->link->connection, SF_KEEP_NOT);
}

static void roll_all_back(sf_db_group *group)
{
    if (is_open(group))
        sf_sqlite_do(group->link, SQL_ROLLBACK, NULL);
}

/* Undoes the work of the running member, and if that fails, everybody's. */
static void undo_running(sf_db_group *group)
{
    if (!group->first || !is_open(group) || sf_sqlite_do(group->link, SQL_UNDO_MEMBER, NULL) ||
        sf_sqlite_do(group->link, SQL_KEEP_MEMBER, NULL))
        roll_all_back(group);
}

static int stop_at_row(void *data, int width, char **values, char **names)
{
    (void)data, (void)width, (void)values, (void)names;
    return 1;
}

/*
 * Whether another try is in order. Nobody knows what a failed sync has left on the disk, and with
 * attached files a commit may fail after it has stored the main one.
 */
static bool commit_or_roll_back(sf_db_group *group, sf_error *outcome)
{
    outcome->status = SF_OK;
    if (sf_sqlite_do(group->link, SQL_COMMIT, outcome) == SF_OK)
        return false;
    sqlite3 *db = group->link->connection;
    int code = sqlite3_extended_errcode(db);
    roll_all_back(group);
    return code != SQLITE_IOERR_FSYNC && code != SQLITE_IOERR_DIR_FSYNC &&
           sqlite3_exec(db, SQL_ATTACHED_FILES, stop_at_row, NULL, NULL) == SQLITE_OK;
}

/* Runs the members before `end` again and commits them. It returns as commit_or_roll_back does. */
static bool redo(sf_db_group *group, const sf_db_member *first, const sf_db_member *end,
                 sf_error *outcome)
{
    sf_status status = begin(group, outcome);
    if (status != SF_OK)
        return false;
    for (; first != end && status == SF_OK; first = first->next)
        status = first->undone ? SF_OK : sf_redo_run(&first->redo, group->link, outcome);
    if (status == SF_OK)
        return commit_or_roll_back(group, outcome);
    roll_all_back(group);
    return true;
}

/* Commits those that wait. If they cannot be stored together, each that can is stored by itself. */
static void store(sf_db_group *group)
{
    bool wrote = false;
    for (const sf_db_member *each = group->first; each; each = each->next)
        wrote |= each->wrote;
    if (wrote && (group->first != group->last || sf_threads_have_backlog()))
        sf_thread_will_wait(); /* so that the next group gathers during the sync */

    if (!group->running)
        sf_sqlite_keep_lock(group->link->connection, SF_KEEP_UNTIL_CHECKPOINT);
    sf_error outcome;
    bool again = is_open(group) ? commit_or_roll_back(group, &outcome)
                                : redo(group, group->first, NULL, &outcome);
    again &= !group->last->alone;
    const sf_error *failure = NULL;
    for (sf_db_member *each = group->first; each; each = each->next) {
        if (again && !each->undone)
            redo(group, each, each->next, &outcome);
        const sf_error *its = each->undone && failure ? failure : &outcome;
        if (its->status != SF_OK) {
            each->outcome = *its;
            failure = &each->outcome;
        } else {
            sf_db_hooks_call(each->in_order);
        }
        each->settled = true;
        group->waking++;
    }
    group->owes_wake = true;
    group->first = group->last = NULL;
    if (!group->running)
        unlock_file(group);
}

/* Commits those that wait, and leaves the running member, if any, as it was but by itself. */
static void split(sf_db_group *group)
{
    sf_db_member *member = group->running;
    if (!member) {
        store(group);
        return;
    }
    undo_running(group);
    store(group);
    if (begin(group, &member->outcome) != SF_OK ||
        sf_redo_run(&member->redo, group->link, &member->outcome) != SF_OK)
        roll_all_back(group);
}

/* The lock is held through a sync. */
static void lock(sf_db_group *group)
{
    if (pthread_mutex_trylock(&group->lock) == 0)
        return;
    sf_thread_will_wait();
    pthread_mutex_lock(&group->lock);
}

/* `given` is the link, if the caller has done with it. */
static void unlock(sf_db_group *group, sf_db_link *given)
{
    bool shared = group->first, owes_wake = group->owes_wake;
    group->owes_wake = false;
    pthread_mutex_unlock(&group->lock);
    if (given)
        (shared ? sf_db_pool_pass : sf_db_pool_give)(given);
    if (owes_wake) {
        pthread_cond_broadcast(&group->watch);
        pthread_cond_broadcast(&group->settled);
    }
}

sf_db_member *sf_db_group_begin(sf_db_group *group, sf_arena *owner, sf_error *error)
{
    sf_arena *arena = sf_arena_new();
    sf_db_member *member = arena ? sf_arena_alloc(arena, sizeof *member) : NULL;
    group->coming++;
    sf_db_link *link = member ? sf_db_pool_take(group->writer, error) : NULL;
    if (!member)
        sf_no_memory(error);
    if (!link) {
        group->coming--;
    } else {
        member->group = group;
        member->redo.arena = arena;
        sf_arena_charge_to(arena, sf_arena_charge(owner)->budget, sf_arena_charge(owner)->client);
        lock(group);
        group->link = link;
        if (group->first && sf_sqlite_do(link, SQL_OPEN_MEMBER, NULL) != SF_OK)
            store(group);
        bool joined = group->first;
        group->running = joined ? member : NULL;
        group->coming--;
        unlock(group, NULL);
        if (joined || begin(group, error) == SF_OK)
            return member;
        sf_db_pool_give(link);
    }
    sf_arena_free(arena);
    return NULL;
}

static bool may_have_neighbours(const sf_db_member *member, const sf_db_call *call)
{
    return sf_redo_has_room(&member->redo, call) &&
           sf_sql_starts_with(call->sql, SF_NAMES("SELECT", "INSERT", "UPDATE", "DELETE", "WITH",
                                                  "REPLACE", "VALUES"));
}

/* False if the statement is still to be run, by a member that has been split off. */
static bool run_among_neighbours(sf_db_member *member, const sf_db_call *call, sf_rows *rows)
{
    sf_db_group *group = member->group;
    sqlite3 *db = group->link->connection;
    const sf_rows empty = *rows;
    sqlite3_progress_handler(db, STEPS_BETWEEN_CLOCKS, is_overdue, group);
    bool done = !member->alone && !is_overdue(group) &&
                sf_redo_record(&member->redo, group->link, call, rows, &(sf_status){ 0 }, NULL);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    if (!done) {
        *rows = empty;
        split(group);
    }
    return done;
}

/* A violation that has left nothing behind needs no place in the record. */
static sf_status run_first(sf_db_member *member, const sf_db_call *call, sf_rows *rows,
                           sf_error *error)
{
    sf_db_link *link = member->group->link;
    int64_t changes = sqlite3_total_changes64(link->connection);
    sf_status status;
    if (!sf_redo_record(&member->redo, link, call, rows, &status, error))
        member->alone =
            status != SF_CONFLICT || sqlite3_total_changes64(link->connection) != changes;
    return status;
}

sf_status sf_db_group_run(sf_db_member *member, const sf_db_call *call, sf_rows *rows, bool *open,
                          sf_error *error)
{
    sf_db_group *group = member->group;
    lock(group);
    member->alone = member->alone || !may_have_neighbours(member, call);
    bool done = group->first && run_among_neighbours(member, call, rows);
    unlock(group, NULL);

    sf_status status = done ? SF_OK : member->outcome.status;
    if (status != SF_OK)
        *error = member->outcome;
    else if (member->alone)
        status = group->link->target->driver->run(group->link, call, rows, error);
    else if (!done)
        status = run_first(member, call, rows, error);
    member->wrote |= rows->changed > 0;
    *open = done || is_open(group);
    return status;
}

static bool breaks_a_deferred_key(const sf_db_group *group)
{
    int broken = 0;
    sqlite3_db_status(group->link->connection, SQLITE_DBSTATUS_DEFERRED_FKS, &broken, &(int){ 0 },
                      0);
    return broken;
}

bool sf_db_group_breaks_a_key(sf_db_member *member)
{
    lock(member->group);
    bool broken = breaks_a_deferred_key(member->group);
    unlock(member->group, NULL);
    return broken;
}

/* Closes the running member's savepoint. Returns whether it has to wait for a commit. */
static bool finish(sf_db_member *member, bool commit)
{
    sf_db_group *group = member->group;
    if (!commit) {
        undo_running(group);
        member->undone = true;
        return group->first;
    }
    member->alone |= breaks_a_deferred_key(group);
    if (group->first && (member->alone || sf_sqlite_do(group->link, SQL_KEEP_MEMBER, NULL)))
        split(group);
    return is_open(group);
}

/* The threads of the group before this one are about to go on, and may well bring more. */
static bool expects_more(const sf_db_group *group)
{
    return group->waking || group->coming;
}

/* The first member commits if nobody else comes to do it, or the running one is away for long. */
static void await_outcome(sf_db_member *member)
{
    sf_db_group *group = member->group;
    lock(group);
    while (!member->settled) {
        const struct timespec due = sf_timespec(time_after(group, PATIENCE));
        if (group->first != member)
            pthread_cond_wait(&group->settled, &group->lock);
        else if (is_overdue(group) || (!group->running && !expects_more(group)))
            split(group);
        else
            pthread_cond_timedwait(&group->watch, &group->lock, &due);
    }
    bool unattended = !--group->waking && group->first && !group->running;
    unlock(group, NULL);
    if (unattended)
        pthread_cond_broadcast(&group->watch);
}

sf_status sf_db_group_end(sf_db_member *member, bool commit, const sf_db_hook *in_order,
                          sf_error *error)
{
    sf_db_group *group = member->group;
    lock(group);
    member->in_order = in_order;
    bool joins = finish(member, commit);
    group->running = NULL;
    if (joins) {
        *(group->last ? &group->last->next : &group->first) = member;
        group->last = member;
        if (member->alone || !is_open(group) || !group->first->wrote || !expects_more(group) ||
            sf_clock_microseconds() >= time_after(group, JOINING))
            store(group);
    } else {
        unlock_file(group);
    }
    bool needs_relief = group->first && !group->waking; /* else those that wake take over */
    unlock(group, group->link);

    if (needs_relief)
        sf_thread_will_wait();
    if (joins)
        await_outcome(member);
    sf_status status = member->outcome.status;
    if (status != SF_OK && error)
        *error = member->outcome;
    sf_arena_free(member->redo.arena);
    return status;
}

sf_db_link *sf_database_take_writer(sf_database *database, sf_error *error)
{
    sf_db_link *link = sf_db_pool_take(database->writers, error);
    sf_db_group *group = database->group;
    if (link && group) {
        lock(group);
        if (group->first)
            store(group);
        unlock(group, NULL);
    }
    return link;
}
