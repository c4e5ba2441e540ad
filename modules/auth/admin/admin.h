/* The flows for administrators. Each change is made by the public C function for it. */
#ifndef SF_AUTH_ADMIN_FLOWS_H
#define SF_AUTH_ADMIN_FLOWS_H

#include "accounts/admin.h"

#include <sf/auth_admin.h>

/* clang-format off */
#define SF_ADMIN_READS .guard = SF_AUTH_USER, .features = SF_NAMES(SF_AUTH_ADMIN)

/* A change can hand any account over, so an API key or an old session is not enough for it. */
#define SF_ADMIN_CHANGES .guard = SF_AUTH_RECENT, .features = SF_NAMES(SF_AUTH_ADMIN), \
    .passwordField = "currentPassword", .byAddress = &sf_admin_limit
/* clang-format on */

/* users.c and bans.c. The lists end in NULL. */
extern const sf_auth_flow *const sf_admin_user_flows[], *const sf_admin_ban_flows[];

/* lists.c: whether there are so many accounts that a search looks only at the start of names. */
bool sf_admin_searches_starts(const sf_task *task);

/* pages.c */

extern const sf_limit sf_admin_limit;

/* Milliseconds since 1970 as "2030-01-31 12:00:00 UTC". */
const char *sf_admin_time(sf_arena *arena, int64_t ms);

/* Draws the page with what `read` gives, and whether the session may make changes. */
sf_response *sf_admin_draw(sf_auth_call *call, sf_auth_action *read);

/* Leads to `path` after a success, and by way of confirming oneself if that is needed. */
sf_response *sf_admin_answer(sf_auth_call *call, sf_auth_result result, const char *path);

/* Refuses as a sign-up would, unless `call->name` and this password will do for a new account. */
SF_MUST_USE sf_auth_result sf_admin_vet_account(sf_auth_call *call, const char *password);

#endif
