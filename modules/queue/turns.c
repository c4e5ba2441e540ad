/*
 * Whose turn it is. Jobs that are due stand in lanes, one for each owner, and the lanes of one
 * priority take turns in the order of their numbers. Every query is a step into an index, so a take
 * costs the same however many jobs wait.
 */
#include "queue.sql.h"
#include "state.h"

#include <inttypes.h>

/* How many lanes one take passes over, for each kind and priority. The next goes on from there. */
enum { MOST_PASSED = 32 };

typedef struct candidate {
    sf_queue_kind *kind; /* NULL for none */
    int64_t id, priority, lane, destination, due_at, claim;
    bool suspect;
} candidate;

static candidate candidate_in(const sf_rows *row, sf_queue_kind *kind)
{
    if (!sf_rows_count(row))
        return (candidate){ 0 };
    return (candidate){
        .kind = kind,
        .id = sf_rows_int(row, 0, "id"),
        .priority = sf_rows_int(row, 0, "priority"),
        .lane = sf_rows_int(row, 0, "lane"),
        .destination = sf_rows_int(row, 0, "destination"),
        .due_at = sf_rows_int(row, 0, "due_at"),
        .claim = sf_rows_int(row, 0, "claim"),
        .suspect = sf_rows_int(row, 0, "running") == 1,
    };
}

static int64_t *last_lane(candidate job)
{
    return &job.kind->pool->last_lane[job.priority + SF_QUEUE_TOP_PRIORITY];
}

static int64_t *last_passed(candidate job)
{
    return &job.kind->last_passed[job.priority + SF_QUEUE_TOP_PRIORITY];
}

/*
 * A lane gets another worker only while it holds fewer than are free, and a destination that has
 * one never gets the last. So whoever holds none finds one free, unless several hang at once.
 */
static bool is_within_share(const sf_queue *queue, candidate job)
{
    const sf_queue_pool *pool = job.kind->pool;
    int free = pool->workers - pool->running, held = 0;
    for (const sf_queue_claim *claim = queue->claims; claim; claim = claim->next) {
        if (claim->kind->pool != pool)
            continue;
        if (free == 1 && job.destination && claim->destination == job.destination)
            return false;
        held += job.lane && claim->lane == job.lane;
    }
    return held < free;
}

/* Goes once round the lanes of a priority. `first` heads the one with the lowest number. */
static candidate next_in_round(sf_db *db, const sf_queue *queue, candidate first)
{
    int64_t lane = *last_passed(first) ? *last_passed(first) : *last_lane(first), start = -1;
    for (int passed = 0; passed < MOST_PASSED; passed++) {
        candidate next = first.lane > lane
                             ? first
                             : candidate_in(sf_db_query(db, SQL_NEXT_LANE, first.kind->job->name,
                                                        first.priority, lane),
                                            first.kind);
        next = next.kind ? next : first;
        if (next.lane == start)
            return (candidate){ 0 };
        if (is_within_share(queue, next))
            return next;
        lane = next.lane;
        start = passed ? start : lane;
    }
    *last_passed(first) = lane;
    return (candidate){ 0 };
}

static candidate next_of_kind(sf_db *db, const sf_queue *queue, sf_queue_kind *kind)
{
    for (int64_t ceiling = SF_QUEUE_TOP_PRIORITY;;) {
        candidate first =
            candidate_in(sf_db_query(db, SQL_FIRST_LANE, kind->job->name, ceiling), kind);
        if (!first.kind || first.priority < -SF_QUEUE_TOP_PRIORITY)
            return (candidate){ 0 };
        candidate next = next_in_round(db, queue, first);
        if (next.kind)
            return next;
        ceiling = first.priority - 1;
    }
}

/* How far round its lane is from the one that had the last turn. That one itself is farthest. */
static uint64_t distance(candidate job)
{
    return (uint64_t)job.lane - (uint64_t)*last_lane(job) - 1;
}

static bool goes_before(candidate a, candidate b)
{
    if (!a.kind || !b.kind)
        return a.kind;
    if (a.suspect != b.suspect)
        return a.suspect;
    if (!a.suspect && a.priority != b.priority)
        return a.priority > b.priority;
    if (!a.suspect && a.lane != b.lane)
        return distance(a) < distance(b);
    return a.due_at != b.due_at ? a.due_at < b.due_at : a.id < b.id;
}

/*
 * A job whose lease has run out was running when its process died, and may be why. A process runs
 * one such suspect at a time, so the guilty one never takes the same job down with it twice.
 */
static candidate next_of_all(const sf_task *task, const sf_queue *queue, bool suspects)
{
    for (const sf_queue_claim *claim = queue->claims; claim; claim = claim->next)
        suspects = suspects && !claim->crashes;

    candidate best = { 0 };
    int64_t monotonic = sf_time_monotonic();
    for (sf_queue_kind *kind = queue->kinds; kind; kind = kind->next) {
        if (kind->pool->running >= kind->pool->workers || monotonic < kind->paused_until)
            continue;
        candidate next = { 0 };
        if (suspects)
            next = candidate_in(
                sf_db_query(task->db, SQL_FIRST_SUSPECT, kind->job->name, sf_app_now(task->app)),
                kind);
        if (!next.kind)
            next = next_of_kind(task->db, queue, kind);
        if (goes_before(next, best))
            best = next;
    }
    return best;
}

/* Without memory the job stays where it is, and comes up again when its lease ends. */
static sf_queue_claim *new_claim(sf_queue *queue, candidate job, const sf_rows *row, int64_t now)
{
    sf_arena *arena = sf_arena_new();
    sf_queue_claim *claim = arena ? sf_arena_alloc(arena, sizeof *claim) : NULL;
    if (claim)
        *claim = (sf_queue_claim){
            .attempt = { .id = job.id,
                         .number = sf_rows_int(row, 0, "attempts"),
                         .addedAt = sf_rows_int(row, 0, "added_at") },
            .arena = arena,
            .queue = queue,
            .kind = job.kind,
            .payload = sf_arena_printf(arena, "%s", sf_rows_text(row, 0, "payload")),
            .lane = job.lane,
            .destination = job.destination,
            .crashes = sf_rows_int(row, 0, "crashes"),
            .number = job.claim + 1,
            .renewed_at = now,
        };
    if (claim && !sf_arena_failed(arena))
        return claim;
    sf_arena_free(arena);
    sf_app_log(queue->app, SF_LOG_ERROR, "job %s %" PRId64 " cannot start: out of memory",
               job.kind->job->name, job.id);
    return NULL;
}

/* The clock may have stepped back since the last take, or while the app was down. */
static void follow_clock(const sf_task *task, sf_queue *queue)
{
    int64_t now = sf_app_now(task->app);
    bool steady = queue->clock_seen && now >= queue->clock_seen;
    if (!steady)
        sf_db_query(task->db, SQL_UNDO_JUMP, now, now + INT64_C(250) * SF_QUEUE_DAY_MS);
    if (steady || sf_rows_status(sf_db_query(task->db, SQL_STEP_BACK, now)) == SF_OK)
        queue->clock_seen = now;
}

static bool has_come(const sf_rows *earliest, const char *state, int64_t time)
{
    return sf_rows_text(earliest, 0, state) && sf_rows_int(earliest, 0, state) <= time;
}

/* Takes the job out of the line if its destination has asked its lane to wait. */
static bool put_off(sf_db *db, candidate job, int64_t now)
{
    if (!job.destination || job.suspect)
        return false;
    const sf_rows *wait =
        sf_db_query(db, SQL_FIND_WAIT, job.lane, job.destination, now, now + SF_QUEUE_DAY_MS);
    if (sf_rows_count(wait))
        sf_db_query(db, SQL_PUT_OFF, job.kind->job->name, job.priority, job.lane, job.destination,
                    sf_rows_int(wait, 0, "ends_at"), SF_QUEUE_BATCH);
    return sf_rows_count(wait);
}

sf_queue_claim *sf_queue_take(const sf_task *task, sf_queue *queue, bool *again)
{
    sf_db *db = task->db;
    follow_clock(task, queue);
    /* This one query is all that an idle app asks, however many kinds it has. */
    const sf_rows *earliest = sf_db_query(db, SQL_EARLIEST);
    if (has_come(earliest, "scheduled", queue->ticked_at)) {
        *again = sf_rows_changed(sf_db_query(db, SQL_LINE_UP, queue->ticked_at, SF_QUEUE_BATCH));
        /* A server goes on taking jobs while a crowd lines up. A test gets them in exact order. */
        if (*again && !sf_app_serving(task->app))
            return NULL;
    }
    bool suspects = has_come(earliest, "leased", sf_app_now(task->app));
    if (!suspects && !sf_rows_text(earliest, 0, "in_line"))
        return NULL;

    candidate job = next_of_all(task, queue, suspects);
    if (!job.kind)
        return NULL;
    if (!job.suspect) {
        *last_lane(job) = job.lane;
        *last_passed(job) = 0;
    }
    int64_t now = sf_app_now(task->app);
    const sf_rows *row = put_off(db, job, now)
                             ? NULL
                             : sf_db_query(db, job.suspect ? SQL_CLAIM_SUSPECT : SQL_CLAIM, job.id,
                                           job.claim, job.due_at, now + queue->lease_ms);
    if (row && sf_rows_count(row))
        return new_claim(queue, job, row, now);
    /* It was put off, or another process was quicker, and there may be more. */
    *again = true;
    return NULL;
}
