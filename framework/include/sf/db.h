/*
 * SQL on SQLite or PostgreSQL, with bound parameters ($1, $2, ...).
 *
 * A handle lives in an arena, as its rows do. It remembers its first failure, so you need not check
 * each statement: later statements do nothing, an open transaction rolls back, and a request ends
 * in a 503 (the database is busy, full, damaged or away) or a 500 whatever its handler returns. The
 * same holds once the handle's arena has failed. A violated constraint does not fail the handle;
 * check for one with sf_rows_status.
 *
 * A module's tables come from its files migrations/NNN-name.sql, each applied once, in order and in
 * a transaction. One that fails stops start-up, and so does a database that has had a migration
 * which the program does not know. Write a table in PostgreSQL's types and end it in STRICT.
 * PostgreSQL gets it without that word, and SQLite gets it, and any ALTER TABLE, with these types:
 *
 *     BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY   INTEGER PRIMARY KEY AUTOINCREMENT
 *     BIGINT                                            INT, which has 64 bits there
 *     DOUBLE PRECISION                                  REAL
 *     BYTEA                                             BLOB
 *     TEXT                                              TEXT
 *
 * A STRICT table has no other types, so keep a flag in a BIGINT, where a bool is stored as 0 or 1.
 * Where the databases differ in more, write NNN-name.sqlite.sql and NNN-name.postgresql.sql, which
 * run as they are.
 *
 * These are made to work alike on both databases:
 *
 * - A text parameter, such as an id from a path, can be compared with an integer column, and
 *   matches no row if it is no 64-bit integer. Writing such text, or a double with a fraction, to
 *   that column fails the handle; on SQLite that takes a STRICT table.
 * - `$1 IS NULL` and `$1 IS NOT NULL`, as in the optional filter `($1 IS NULL OR tag = $1)`.
 * - A condition that is named with AS, such as `EXISTS (...) AS liked`, is a boolean in JSON, and 0
 *   or 1 to sf_rows_int.
 * - An alias keeps its letter case, and reading a column by name ignores case.
 * - `json_agg` gathers values into a JSON array. End its alias in `:list`, or an empty one is NULL
 *   on PostgreSQL. For an order, apply it to a subquery with an ORDER BY.
 *
 * These still differ:
 *
 *     On SQLite                       On PostgreSQL         Write
 *     A condition is a number, and    the statement fails   flag = 1, and
 *     a number is a condition                               CASE WHEN test THEN 1 ELSE 0 END
 *     LIKE ignores ASCII case         it does not           lower(name) LIKE lower($1)
 *     NULL sorts first                it sorts last         NULLS FIRST or NULLS LAST
 *     A column keeps its case         it is in lower case   lower-case columns, and an alias
 *
 * SQLite runs in WAL mode with foreign keys on, has one writer at a time, and has a commit on the
 * disk before it reports success. Writers that wait together share one sync of the disk, whether
 * each is a transaction or a single statement:
 *
 * - One that fails or rolls back leaves the others stored. If the sync fails, they all fail.
 * - They return in no particular order, so what follows their commits, such as their events, may
 *   come in another order than they were stored.
 * - A group takes new writers for 1/500 of SF_DATABASE_TIMEOUT, which is 10 ms by default. It waits
 *   for a slow one until 1/100 has passed, and that one then goes on alone.
 * - A transaction gets a sync of its own if it violates a constraint, has over 256 KiB of values
 *   and results, or does more than read and change rows.
 *
 * Connections open when they are needed, up to SF_DATABASE_POOL and SQLite's one for writing. A
 * server closes spare ones after 5 to 10 idle seconds, or on PostgreSQL after about a minute.
 *
 * On PostgreSQL transactions are READ COMMITTED, whatever the server's default. Start-up warns of
 * an encoding that cannot hold all text, and refuses such a database while it is empty. The app's
 * role needs the right to create tables only when there are migrations to apply. A lost connection
 * is opened again by a later request, and when the server refuses more connections, requests share
 * those that are open. Start-up fails while the server is away, so have the service manager retry.
 *
 * PgBouncer in transaction mode is detected. The app then keeps no state in a session, so each
 * statement is planned every time it runs. Your own SQL must keep none either: use SET LOCAL and
 * pg_advisory_xact_lock.
 */
#ifndef SF_DB_H
#define SF_DB_H

#include <sf/error.h>
#include <sf/json.h>

SF_BEGIN_DECLS

/* A handle on the database, and what one statement returned. All of its rows are in memory. */
typedef struct sf_db sf_db;
typedef struct sf_rows sf_rows;

/* Bytes that need not be text, and that it does not own. */
typedef struct sf_bytes {
    const void *data;
    size_t size;
} sf_bytes;

/* Which member of an sf_value counts. */
typedef enum sf_value_type {
    SF_VALUE_NULL,
    SF_VALUE_INT,
    SF_VALUE_REAL,
    SF_VALUE_TEXT,
    SF_VALUE_BYTES,
    SF_VALUE_BOOL
} sf_value_type;

/* The kinds of constraint that a statement can violate. */
typedef enum sf_constraint {
    SF_CONSTRAINT_NONE,
    SF_CONSTRAINT_UNIQUE, /* a primary key too */
    SF_CONSTRAINT_FOREIGN_KEY,
    SF_CONSTRAINT_NOT_NULL,
    SF_CONSTRAINT_CHECK,
    SF_CONSTRAINT_OTHER /* such as an exclusion, or a SQLite trigger that refuses */
} sf_constraint;

/*
 * A violated constraint. For NOT NULL the name is "table.column", and for the other kinds it is the
 * constraint's own name. SQLite differs: it names a unique constraint by its columns, as "table.a,
 * table.b", a check without a name by its expression, and a foreign key not at all.
 */
typedef struct sf_violation {
    sf_constraint kind;
    const char *name; /* "" if there is none */
} sf_violation;

/* A bound parameter. sf_db_query makes these from its arguments. */
typedef struct sf_value {
    sf_value_type type;
    bool overflowed_; /* private: `integer` came from an unsigned number above INT64_MAX */
    int64_t integer;  /* also a boolean, as 0 or 1 */
    double real;
    const char *text; /* NULL binds SQL's NULL */
    sf_bytes bytes;
} sf_value;

/*
 * sf_db_query(db, sql, ...) runs one statement with up to 12 parameters, each a string, an integer,
 * a bool, a double, an sf_bytes, an sf_value or NULL. It returns the rows, never NULL. A statement
 * that fails has no rows. An unsigned integer above INT64_MAX fails it, as neither database has
 * one.
 */
#define sf_db_query(db, ...) SF_QUERY_(db, __VA_ARGS__)

/* What sf_db_query calls, for parameters that are only known at run time. */
sf_rows *sf_db_run(sf_db *db, const char *sql, const sf_value *values, size_t count);

/*
 * Opens a transaction, which holds one connection. Unless it is committed, it rolls back when the
 * handler, job or command returns; if that reports success while changes are uncommitted, it fails
 * instead. A violated constraint undoes only its own statement. Transactions do not nest.
 *
 * On SQLite it makes other writers wait, even if it only reads. It may read what the writer before
 * it has yet to sync. sf_db_commit and sf_db_rollback wait for that sync, and fail the handle if it
 * fails. So do nothing that cannot be undone until one of them has returned, and the handle has not
 * failed. Outside a transaction, a statement shows only what is on the disk.
 */
void sf_db_begin(sf_db *db);

/* Whether a transaction is open, for code that joins its caller's or else opens its own. */
bool sf_db_in_transaction(const sf_db *db);

/* Commits. SF_OK means that everything since sf_db_begin is stored, and outlives a power cut. */
sf_status sf_db_commit(sf_db *db);

/*
 * SF_CONFLICT if the open transaction violates a deferred constraint. A commit would then fail the
 * handle, but after this you can roll back and refuse in your own words. Call it after the last
 * write, since PostgreSQL defers nothing in that transaction once it has passed.
 */
sf_status sf_db_check_deferred(sf_db *db, sf_error *error);

/* Undoes the open transaction, if there is one. */
void sf_db_rollback(sf_db *db);

/*
 * Arranges for `call` to run once the open transaction commits, and never if it does not. If no
 * transaction is open, it runs at once. Several calls run in the order given.
 */
void sf_db_after_commit(sf_db *db, void (*call)(void *data), void *data);

/* The arena that the handle lives in. NULL if there was no memory for the handle. */
sf_arena *sf_db_arena(const sf_db *db);

/*
 * The id of the signed-in user whose request has this handle. NULL outside a request, and while
 * neither the route nor sf_request_user has asked who that is.
 */
const char *sf_db_user_id(const sf_db *db);

/* The size in bytes of the disk that holds a SQLite database. 0 if that is not known. */
int64_t sf_db_disk_size(const sf_db *db);

/*
 * Empties SQLite's log, the last place that holds the bytes of deleted rows. Call it from a job,
 * outside a transaction. False if others kept the log busy, so try again later. On PostgreSQL it
 * does nothing, and gives true.
 */
bool sf_db_empty_log(sf_db *db);

/* Returns the failure that the handle remembers, or SF_OK. */
sf_status sf_db_status(const sf_db *db, sf_error *error);

/*
 * SF_OK, SF_CONFLICT for a violated constraint, or the failure that the handle remembers.
 *
 * A violation must be noticed, by calling this or sf_rows_violation or by rolling its
 * transaction back. Until then it is a mistake to commit, to write outside a transaction or to
 * report success.
 */
sf_status sf_rows_status(const sf_rows *rows);

/* The constraint that the statement violated, or SF_CONSTRAINT_NONE. */
sf_violation sf_rows_violation(const sf_rows *rows);

/* How many rows the statement returned. */
size_t sf_rows_count(const sf_rows *rows);

/* How many rows an INSERT, UPDATE or DELETE changed. */
size_t sf_rows_changed(const sf_rows *rows);

/*
 * Returns a cell as text, a NUMERIC with all its digits. NULL for SQL's NULL, and for a row or
 * column that is not there. A column that the statement does not return is a mistake.
 */
const char *sf_rows_text(const sf_rows *rows, size_t row, const char *column);

/*
 * Returns a cell as an integer, without any fraction, or 0 where sf_rows_text gives NULL. A number
 * beyond 64 bits is a mistake.
 */
int64_t sf_rows_int(const sf_rows *rows, size_t row, const char *column);

/* Returns a cell as a double, or 0 where sf_rows_text gives NULL. */
double sf_rows_real(const sf_rows *rows, size_t row, const char *column);

/* Returns a cell as bytes, or none where sf_rows_text gives NULL. */
sf_bytes sf_rows_bytes(const sf_rows *rows, size_t row, const char *column);

/*
 * Returns an array with an object for each row, with bytes in hex. The arena owns it, so in a
 * format of Jansson's use "O" and never "o". If memory runs out or some text is not UTF-8, it gives
 * NULL and marks the arena as failed. A NUMERIC that is no 64-bit integer and has more than 15
 * significant digits is a string, so round a result such as `avg(price)` to keep it a number.
 *
 * An alias with dots, such as "author.name", puts its column in a nested object. An alias may end
 * in a type: ":bool" for a number, ":time" for milliseconds that are to be ISO 8601, ":json" for
 * JSON text, and ":list" for the text of a JSON array, where NULL is an empty one. The type is no
 * part of the name, here or in the functions above. The column must hold that or NULL, and JSON may
 * have up to 32 levels and 10,000 values. Anything else is a mistake.
 */
json_t *sf_rows_json(const sf_rows *rows);

/* The rest is how sf_db_query tells the types of its arguments. */
/* clang-format off */
#ifndef __cplusplus
static inline sf_value sf_int_(int64_t v) { return (sf_value){ .type = SF_VALUE_INT, .integer = v }; }
static inline sf_value sf_bool_(bool v) { return (sf_value){ .type = SF_VALUE_BOOL, .integer = v }; }
static inline sf_value sf_size_(uint64_t v) { return (sf_value){ .type = SF_VALUE_INT, .integer = (int64_t)v, .overflowed_ = v > INT64_MAX }; }
static inline sf_value sf_real_(double v) { return (sf_value){ .type = SF_VALUE_REAL, .real = v }; }
static inline sf_value sf_text_(const char *v) { return (sf_value){ .type = SF_VALUE_TEXT, .text = v }; }
static inline sf_value sf_bytes_(sf_bytes v) { return (sf_value){ .type = SF_VALUE_BYTES, .bytes = v }; }
static inline sf_value sf_value_(sf_value v) { return v; }
static inline sf_rows *sf_query_(sf_db *db, const sf_value *v, size_t n) { return sf_db_run(db, v->text, v + 1, n); }
#endif
#define SF_V1_(v) _Generic((v), bool: sf_bool_, short: sf_int_, int: sf_int_, unsigned: sf_int_, \
    long: sf_int_, long long: sf_int_, unsigned long: sf_size_, unsigned long long: sf_size_, \
    float: sf_real_, double: sf_real_, \
    char *: sf_text_, const char *: sf_text_, void *: sf_text_, sf_bytes: sf_bytes_, \
    sf_value: sf_value_)(v)
#define SF_V2_(v, ...) SF_V1_(v), SF_V1_(__VA_ARGS__)
#define SF_V3_(v, ...) SF_V1_(v), SF_V2_(__VA_ARGS__)
#define SF_V4_(v, ...) SF_V1_(v), SF_V3_(__VA_ARGS__)
#define SF_V5_(v, ...) SF_V1_(v), SF_V4_(__VA_ARGS__)
#define SF_V6_(v, ...) SF_V1_(v), SF_V5_(__VA_ARGS__)
#define SF_V7_(v, ...) SF_V1_(v), SF_V6_(__VA_ARGS__)
#define SF_V8_(v, ...) SF_V1_(v), SF_V7_(__VA_ARGS__)
#define SF_V9_(v, ...) SF_V1_(v), SF_V8_(__VA_ARGS__)
#define SF_V10_(v, ...) SF_V1_(v), SF_V9_(__VA_ARGS__)
#define SF_V11_(v, ...) SF_V1_(v), SF_V10_(__VA_ARGS__)
#define SF_V12_(v, ...) SF_V1_(v), SF_V11_(__VA_ARGS__)
#define SF_V13_(v, ...) SF_V1_(v), SF_V12_(__VA_ARGS__)
#define SF_NTH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n
#define SF_QUERY_N_(db, n, ...) sf_query_(db, (const sf_value[]){ SF_V##n##_(__VA_ARGS__) }, (n) - 1)
#define SF_QUERY_EXPANDED_(db, n, ...) SF_QUERY_N_(db, n, __VA_ARGS__)
#define SF_QUERY_(db, ...) SF_QUERY_EXPANDED_(db, SF_NTH_(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)
/* clang-format on */

SF_END_DECLS

#endif
