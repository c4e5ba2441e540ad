/* Responses that are made piece by piece at the client's pace, and queries too large to hold. */
#ifndef SF_STREAM_H
#define SF_STREAM_H

#include <sf/data.h>

SF_BEGIN_DECLS

/*
 * Appends the next piece of the body to `out`, and returns whether another follows. Aim for some
 * tens of kilobytes. It is called again once the client has taken that piece, perhaps on another
 * thread. Whatever it gets from `req`, including rows, memory and a transaction, lasts for this
 * call only, so keep what must last in `state` or in memory that the handler allocated.
 *
 * ```c
 * static bool next_links(sf_request *req, sf_buffer *out, void *state)
 * {
 *     const sf_rows *posts = sf_walk_next(*(sf_walk **)state, sf_request_db(req));
 *     for (size_t i = 0; i < sf_rows_count(posts); i++)
 *         sf_buffer_printf(out, "https://example.com/posts/%s\n", sf_rows_text(posts, i, "id"));
 *     return sf_rows_count(posts) > 0;
 * }
 *
 * static sf_response *sitemap(sf_request *req)
 * {
 *     sf_walk *posts = sf_walk_query(sf_request_arena(req), "id", "SELECT id FROM posts");
 *     return sf_reply_produced(req, "text/plain", next_links, &posts, sizeof posts);
 * }
 * ```
 */
typedef bool sf_producer(sf_request *req, sf_buffer *out, void *state);

/*
 * A 200 whose body comes from `produce`, which gets a copy of the `size` bytes at `state`. The
 * first piece is made at once, so a failure in it is a 500 or a 503. A later failure is logged and
 * cuts the connection, so that no client takes a part for the whole. Nothing is produced for a
 * HEAD. The body is sandboxed, as by sf_reply_file.
 */
SF_MUST_USE sf_response *sf_reply_produced(sf_request *req, const char *type, sf_producer *produce,
                                           const void *state, size_t size);

/*
 * For a producer that has nothing more yet, and then returns true. Its next call comes when
 * `descriptor` is readable or after `ms` milliseconds, and perhaps sooner. With a descriptor of -1
 * only the time counts. A client that leaves meanwhile ends the response at once. On the event
 * transport the wait holds no worker.
 */
void sf_request_await(sf_request *req, int descriptor, int64_t ms);

/* For a producer whose source has broken off: this piece is sent, and then the response is cut. */
void sf_request_cut(sf_request *req);

/*
 * Whether the client has hung up, so that a handler can give up work that nobody waits for. One
 * that has closed only its sending side counts as gone.
 */
bool sf_request_is_abandoned(const sf_request *req);

/*
 * sf_db_page(db, size, sql, ...) runs a SELECT that has an ORDER BY and no LIMIT, with parameters
 * as for sf_db_query. It returns the first `size` rows, or fewer if their text would pass 256 KiB,
 * but always the first row. So ask sf_rows_have_more whether this is the last page, and begin the
 * next one after the last row of this.
 */
#define sf_db_page(db, size, ...) SF_PAGE_(db, size, __VA_ARGS__)

/* What sf_db_page calls, for parameters that are only known at run time. */
sf_rows *sf_db_run_page(sf_db *db, int64_t size, const char *sql, const sf_value *values,
                        size_t count);

/* Whether more rows follow those of a page. False for any other rows. */
bool sf_rows_have_more(const sf_rows *rows);

/*
 * A walk reads a query in batches of up to 64 rows. Each is a query of its own that starts after
 * the last key, so a slow client holds no connection or transaction, and nothing is spooled to
 * disk. It is therefore no snapshot: a row that keeps its key throughout comes exactly once, and
 * one that is added, changed or deleted meanwhile may show in either state.
 */
typedef struct sf_walk sf_walk;

/*
 * sf_walk_query(arena, key, sql, ...) prepares to read a SELECT in the ascending order of its
 * column `key`. A key that is repeated or NULL fails the walk, which would otherwise skip rows.
 * Give the key an index, or every batch sorts all the rows. The parameters are as for sf_db_query,
 * and are copied. It returns NULL on failure, and the functions below accept that NULL.
 */
#define sf_walk_query(arena, key, ...) SF_WALK_(arena, key, __VA_ARGS__)

/* What sf_walk_query calls, for parameters that are only known at run time. */
sf_walk *sf_walk_prepare(sf_arena *arena, const char *key, const char *sql, const sf_value *values,
                         size_t count);

/* Reads the next batch through `db`, never NULL. It has no rows after the last, or on failure. */
const sf_rows *sf_walk_next(sf_walk *walk, sf_db *db);

/* Produces `{"NAME":[...]}` with an object for each row, or the array alone for a NULL name. */
SF_MUST_USE sf_response *sf_reply_walk_json(sf_request *req, const char *name, sf_walk *walk);

/* Produces CSV: a byte order mark, a line of column names, and the rows as sf_csv_add_row would. */
SF_MUST_USE sf_response *sf_reply_walk_csv(sf_request *req, sf_walk *walk);

/*
 * Appends a line of CSV, which ends in CR LF. A NULL cell is empty. A cell that a spreadsheet could
 * take for a formula gets an apostrophe in front, unless it is a plain negative number.
 */
void sf_csv_add_row(sf_buffer *out, const char *const *cells, size_t count);

/* The rest is how sf_db_page and sf_walk_query tell the types of their arguments. */
/* clang-format off */
#ifndef __cplusplus
static inline sf_walk *sf_walk_(sf_arena *a, const char *k, const sf_value *v, size_t n) { return sf_walk_prepare(a, k, v->text, v + 1, n); }
static inline sf_rows *sf_page_(sf_db *db, int64_t size, const sf_value *v, size_t n) { return sf_db_run_page(db, size, v->text, v + 1, n); }
#endif
#define SF_PAGE_N_(db, size, n, ...) sf_page_(db, size, (const sf_value[]){ SF_V##n##_(__VA_ARGS__) }, (n) - 1)
#define SF_PAGE_EXPANDED_(db, size, n, ...) SF_PAGE_N_(db, size, n, __VA_ARGS__)
#define SF_PAGE_(db, size, ...) SF_PAGE_EXPANDED_(db, size, SF_NTH_(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)
#define SF_WALK_N_(a, k, n, ...) sf_walk_(a, k, (const sf_value[]){ SF_V##n##_(__VA_ARGS__) }, (n) - 1)
#define SF_WALK_EXPANDED_(a, k, n, ...) SF_WALK_N_(a, k, n, __VA_ARGS__)
#define SF_WALK_(a, k, ...) SF_WALK_EXPANDED_(a, k, SF_NTH_(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)
/* clang-format on */

SF_END_DECLS

#endif
