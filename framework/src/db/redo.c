#include "db/redo.h"

#include "base/status.h"

enum { LARGEST = 256 << 10 }; /* bytes of values, draws and results in one record */

typedef struct draw {
    struct draw *next;
    sf_draw_kind kind;
    size_t size;
    char bytes[];
} draw;

typedef struct sf_redo_step {
    struct sf_redo_step *next;
    sf_db_call call;
    bool paged;
    draw *draws;
    uint64_t digest;
} step;

/* The statement that this thread is running, if any. */
typedef struct performance {
    sf_redo *record; /* NULL in a second run */
    draw **next_draw;
} performance;

static _Thread_local performance running;

static bool take_room(sf_redo *redo, size_t size)
{
    redo->size += size < LARGEST ? size : LARGEST;
    return redo->size < LARGEST;
}

void sf_redo_draw(sf_draw_kind kind, void *bytes, size_t size)
{
    if (!running.next_draw)
        return;
    draw *it = *running.next_draw;
    if (running.record && take_room(running.record, sizeof *it + size) &&
        (it = sf_arena_alloc(running.record->arena, sizeof *it + size))) {
        it->kind = kind;
        it->size = size;
        memcpy(it->bytes, bytes, size);
        *running.next_draw = it;
    } else if (it && it->kind == kind && it->size == size) {
        memcpy(bytes, it->bytes, size);
    }
    if (it)
        running.next_draw = &it->next;
}

static void random_number(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    int64_t number;
    sqlite3_randomness(sizeof number, &number);
    sf_redo_draw(SF_DRAW_RANDOM, &number, sizeof number);
    sqlite3_result_int64(context, number == INT64_MIN ? 0 : number); /* abs() would fail on it */
}

static void random_blob(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int64_t asked = sqlite3_value_int64(values[0]);
    if (asked > sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1)) {
        sqlite3_result_error_toobig(context);
        return;
    }
    int size = asked < 1 ? 1 : (int)asked;
    void *bytes = sqlite3_malloc(size);
    if (!bytes) {
        sqlite3_result_error_nomem(context);
        return;
    }
    sqlite3_randomness(size, bytes);
    sf_redo_draw(SF_DRAW_RANDOM, bytes, (size_t)size);
    sqlite3_result_blob(context, bytes, size, sqlite3_free);
}

int sf_redo_watch_random(sqlite3 *db)
{
    const int flags = SQLITE_UTF8 | SQLITE_INNOCUOUS;
    int code = sqlite3_create_function(db, "random", 0, flags, NULL, random_number, NULL, NULL);
    return code != SQLITE_OK
               ? code
               : sqlite3_create_function(db, "randomblob", 1, flags, NULL, random_blob, NULL, NULL);
}

/* FNV-1a, a word at a time, with a shift that brings the high bits down again. */
static uint64_t mix(uint64_t digest, const void *data, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof digest) {
        uint64_t word = 0;
        if (size - at < sizeof word)
            memcpy(&word, (const char *)data + at, size - at);
        else
            memcpy(&word, (const char *)data + at, sizeof word);
        digest = (digest ^ word) * 0x100000001b3;
        digest ^= digest >> 29;
    }
    return digest;
}

static uint64_t digest_of(const sf_rows *rows)
{
    uint64_t digest = mix(0xcbf29ce484222325, &rows->changed, sizeof rows->changed);
    for (size_t row = 0; row < rows->count; row++) {
        for (const sf_cell *cell = rows->cells[row]; cell < rows->cells[row] + rows->width;
             cell++) {
            digest = mix(digest, &cell->type, sizeof cell->type);
            if (cell->type == SF_VALUE_TEXT || cell->type == SF_VALUE_BYTES)
                digest = mix(mix(digest, &cell->bytes.size, sizeof cell->bytes.size),
                             cell->bytes.data, cell->bytes.size);
            else if (cell->type != SF_VALUE_NULL)
                digest = mix(digest, &cell->integer, sizeof cell->integer); /* or a real's bits */
        }
    }
    return digest;
}

static size_t size_of(const sf_db_call *call)
{
    return sizeof(step) + strlen(call->sql) + call->count * sizeof(sf_value) +
           sf_values_size(call->values, call->count);
}

static step *copy(sf_arena *arena, const sf_db_call *call)
{
    step *it = sf_arena_alloc(arena, sizeof *it);
    sf_value *values = sf_arena_alloc(arena, call->count * sizeof *values);
    if (!it || !values)
        return NULL;
    sf_values_copy(arena, values, call->values, call->count);
    it->call = *call;
    it->call.sql = sf_arena_copy(arena, call->sql, strlen(call->sql));
    it->call.values = values;
    return it;
}

bool sf_redo_has_room(const sf_redo *redo, const sf_db_call *call)
{
    return redo->size + size_of(call) < LARGEST;
}

bool sf_redo_record(sf_redo *redo, sf_db_link *link, const sf_db_call *call, sf_rows *rows,
                    sf_status *status, sf_error *error)
{
    step *it = take_room(redo, size_of(call)) ? copy(redo->arena, call) : NULL;
    if (!redo->first)
        redo->last_rowid = sqlite3_last_insert_rowid(link->connection);
    running = (performance){ redo, it ? &it->draws : NULL };
    *status = link->target->driver->run(link, call, rows, error);
    running = (performance){ 0 };
    if (!it || *status != SF_OK || sf_arena_failed(redo->arena) || sf_arena_failed(rows->arena) ||
        !take_room(redo, rows->bytes + rows->count * rows->width * sizeof(sf_cell)))
        return false;
    it->paged = rows->paged;
    it->digest = digest_of(rows);
    *(redo->last ? &redo->last->next : &redo->first) = it;
    redo->last = it;
    return true;
}

sf_status sf_redo_run(const sf_redo *redo, sf_db_link *link, sf_error *error)
{
    sf_arena *arena = sf_arena_new();
    sf_status status = arena ? SF_OK : sf_no_memory(error);
    if (redo->first)
        sqlite3_set_last_insert_rowid(link->connection, redo->last_rowid);
    for (step *it = redo->first; it && status == SF_OK; it = it->next) {
        sf_rows rows = { .arena = arena, .paged = it->paged };
        running = (performance){ .next_draw = &it->draws };
        status = link->target->driver->run(link, &it->call, &rows, error);
        running = (performance){ 0 };
        if (sf_arena_failed(arena))
            status = sf_no_memory(error);
        else if (status == SF_CONFLICT || (status == SF_OK && digest_of(&rows) != it->digest))
            status = sf_fail(error, SF_UNAVAILABLE,
                             "the transaction relied on another that could not be stored");
    }
    sf_arena_free(arena);
    return status;
}
