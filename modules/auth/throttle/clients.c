#include "throttle/clients.h"

#include "clients.sql.h"

#include <inttypes.h>
#include <string.h>

static const char *email_key(sf_arena *arena, const char *email)
{
    return sf_auth_digest(arena, sf_text_email_unicode(arena, email));
}

static const char *after_unlocks(sf_arena *arena, const char *key, const sf_auth_account *user)
{
    return user->unlocks ? sf_arena_printf(arena, "%s:%" PRId64, key, user->unlocks) : key;
}

/*
 * A shared store may hold counts that release 0.1.0 made under the account's email. Elsewhere the
 * id serves, since a full memory store keeps room for keys of that form.
 */
const char *sf_auth_account_key(sf_request *req, const sf_auth_account *user)
{
    sf_arena *arena = sf_request_arena(req);
    const sf_auth_past *past = sf_request_get(req, &sf_auth_past_slot);
    if (past && past->account == user->id) {
        const char *device = sf_auth_known_device(req, user);
        return after_unlocks(
            arena,
            sf_arena_printf(arena, "recovery-%" PRId64 "/%s", user->id, device ? device : ""),
            user);
    }
    bool by_email =
        user->legacy_email && sf_limit_service_is_shared(sf_app_limits(sf_request_app(req)));
    const char *key = by_email ? email_key(arena, user->legacy_email)
                               : sf_arena_printf(arena, "account-%" PRId64, user->id);
    return after_unlocks(arena, key, user);
}

/*
 * The key of the budget that strangers share. It is the email's hash, since it must count in just
 * the same way where there is no account.
 */
static const char *strangers_key(sf_arena *arena, const sf_auth_account *user)
{
    return after_unlocks(arena, email_key(arena, user->name), user);
}

void sf_auth_refill_password_budgets(sf_request *req, const sf_auth_account *user)
{
    sf_arena *arena = sf_request_arena(req);
    sf_auth_check_forget(req, &sf_auth_login_limit,
                         sf_auth_compound_key(arena, sf_request_client(req), user->name));
    sf_auth_check_forget(req, &sf_auth_login_account_limit, strangers_key(arena, user));
    sf_auth_check_forget(req, &sf_auth_account_password_limit, sf_auth_account_key(req, user));
}

void sf_auth_strangers_follow(const sf_task *task, const sf_auth_account *before,
                              const sf_auth_account *after)
{
    sf_limiter *limiter =
        sf_limiter_for(sf_app_limits(task->app), &sf_auth_login_account_limit, NULL);
    const char *key = strangers_key(task->arena, after);
    int64_t gain = sf_limiter_charge(limiter, key, 0).remaining -
                   sf_limiter_charge(limiter, strangers_key(task->arena, before), 0).remaining;
    if (gain > 0)
        sf_limiter_charge(limiter, key, gain);
}

/*
 * The cookie is ID.SIGNATURE. Each sign-in gets a new id, so a thief with an older cookie cannot
 * spend the owner's budget.
 */
static const char *device_claim(sf_arena *arena, const sf_auth_account *user, const char *id)
{
    return id ? sf_arena_printf(arena, "%" PRId64 " %" PRId64 " %s %s", user->id,
                                user->client_generation,
                                user->legacy_email ? user->legacy_email : "", id)
              : NULL;
}

const char *sf_auth_known_device(sf_request *req, const sf_auth_account *user)
{
    const char *cookie = sf_request_cookie(req, SF_AUTH_DEVICE_COOKIE);
    const char *dot = cookie ? strchr(cookie, '.') : NULL;
    if (!dot)
        return NULL;
    sf_arena *arena = sf_request_arena(req);
    const char *id = sf_arena_copy(arena, cookie, (size_t)(dot - cookie));
    const char *claim = device_claim(arena, user, id);
    return sf_app_verify(sf_request_app(req), arena, "device", claim, dot + 1) ? id : NULL;
}

static const char *known_address(sf_request *req, const sf_auth_account *user)
{
    const char *address = sf_request_client(req);
    sf_rows *found = sf_db_query(sf_request_db(req), SQL_FIND_ADDRESS, user->id, address,
                                 user->client_generation, sf_app_now(sf_request_app(req)));
    return sf_rows_count(found) ? address : NULL;
}

sf_auth_client sf_auth_client_of(sf_request *req, const sf_auth_account *user)
{
    sf_arena *arena = sf_request_arena(req);
    const char *name = sf_auth_known_device(req, user);
    if (!name)
        name = known_address(req, user);
    return (sf_auth_client){
        .known = name != NULL,
        .key = name ? sf_arena_printf(arena, "%s/%" PRId64 "/%s", sf_auth_account_key(req, user),
                                      user->client_generation, name)
                    : strangers_key(arena, user),
    };
}

bool sf_auth_excuse_device(sf_request *req, const sf_auth_account *user)
{
    return sf_auth_known_device(req, user) && sf_gate_excuse(req);
}

const char *sf_auth_new_device(sf_request *req, const sf_auth_account *user)
{
    sf_arena *arena = sf_request_arena(req);
    const char *id = sf_random_token(arena);
    const char *signature =
        sf_app_sign(sf_request_app(req), arena, "device", device_claim(arena, user, id));
    return signature ? sf_arena_printf(arena, "%s.%s", id, signature) : NULL;
}

void sf_auth_trust_address(sf_request *req, const sf_auth_account *user, int64_t for_ms)
{
    const char *address = sf_request_client(req);
    if (strcmp(address, "global") != 0)
        sf_db_query(sf_request_db(req), SQL_TRUST_ADDRESS, user->id, address,
                    user->client_generation, sf_app_now(sf_request_app(req)) + for_ms);
}
