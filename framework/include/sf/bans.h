/*
 * An operator's word on one client: a ban, or other numbers for a limit. Both are kept in the app's
 * database, and leave the client's count alone. Each process has a copy that follows within a
 * second, so they cost a request no query, and hold while the database or the store is away.
 *
 *     sf_task task = sf_request_task(req);
 *     sf_error error;
 *     if (sf_ban_add(&task, "login", "203.0.113.0/24", "30d", &error) != SF_OK)
 *         ...
 *
 * `prefix` names a limit. `key` is read as the `limits` commands read it: an address or a range in
 * any usual spelling, a user's id or a key that was made by hand, "key:" and what a `key` function
 * returned, or "raw:" and a key to take as it is. A change joins the task's transaction, if one is
 * open. Bad input is SF_INVALID, an unknown prefix is SF_NOT_FOUND, and neither fails the task.
 */
#ifndef SF_BANS_H
#define SF_BANS_H

#include <sf/db.h>
#include <sf/module.h>

SF_BEGIN_DECLS

/* In place of a prefix: a ban from every limit. Its key is an address, a range or a user's id. */
#define SF_ALL_LIMITS "*"

/*
 * Has the limit refuse the key for `duration`, such as "2h", or if that is NULL for the limit's
 * block or window. It replaces an earlier ban with this prefix and key. A ban that would refuse
 * nobody is SF_INVALID: the limit is off or log-only, never counts by such a key, or the address is
 * on the allowlist.
 */
sf_status sf_ban_add(const sf_task *task, const char *prefix, const char *key, const char *duration,
                     sf_error *error);

/* Lifts the ban with this prefix and key, and no wider one. SF_NOT_FOUND if there is none. */
sf_status sf_ban_lift(const sf_task *task, const char *prefix, const char *key, sf_error *error);

/*
 * Forgets what the key has spent of the limit, and ends a block, in every process. A ban stays.
 * SF_INVALID for a range of more than one client.
 */
sf_status sf_limit_reset(const sf_task *task, const char *prefix, const char *key, sf_error *error);

/*
 * The bans in force with this prefix, or all if it is NULL. The columns are `limit`, `key` (which
 * sf_ban_lift takes) and `ends_at`, in milliseconds since 1970.
 */
sf_rows *sf_ban_list(const sf_task *task, const char *prefix);

/*
 * Gives the key `points` in place of the limit's `points`, `limit` or `inFlight`, and `window`,
 * such as "1h", in place of its `duration` or `window`. A NULL `window` keeps the limit's. This
 * wins over the code, `choose` and the settings. A longer window lengthens a block that would end
 * it early.
 */
sf_status sf_limit_override_set(const sf_task *task, const char *prefix, const char *key,
                                int64_t points, const char *window, sf_error *error);

/* Puts the key back under the limit's own numbers. SF_NOT_FOUND if it has no others. */
sf_status sf_limit_override_clear(const sf_task *task, const char *prefix, const char *key,
                                  sf_error *error);

/* As sf_ban_list, with the columns `limit`, `key`, `points` and `window_ms`, which may be NULL. */
sf_rows *sf_limit_override_list(const sf_task *task, const char *prefix);

SF_END_DECLS

#endif
