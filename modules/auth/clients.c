#include "clients.h"

#include "clients.sql.h"

#include <inttypes.h>
#include <string.h>

/* The cookie is ID.SIGNATURE. Each sign-in draws a new id, which parts it from any stolen copy. */
#define DEVICE_COOKIE "sf_device"

static const char *device_cookie(sf_request *req, const sf_auth_user *user, const char *id)
{
    sf_arena *arena = sf_request_arena(req);
    if (!id)
        return NULL;
    const char *claim = sf_arena_printf(arena, "%" PRId64 " %" PRId64 " %s %s", user->id,
                                        user->generation, user->email, id);
    const char *signature = sf_app_sign(sf_request_app(req), arena, "device", claim);
    return signature ? sf_arena_printf(arena, "%s.%s", id, signature) : NULL;
}

static const char *known_device(sf_request *req, const sf_auth_user *user)
{
    const char *cookie = sf_request_cookie(req, DEVICE_COOKIE);
    if (!cookie)
        return NULL;
    const char *id = sf_arena_copy(sf_request_arena(req), cookie, strcspn(cookie, "."));
    return sf_secret_equal(cookie, device_cookie(req, user, id)) ? id : NULL;
}

static const char *known_address(sf_request *req, const sf_auth_user *user)
{
    const char *address = sf_request_client(req);
    sf_rows *found = sf_db_query(sf_request_db(req), SQL_FIND_ADDRESS, user->id, address,
                                 user->generation, sf_app_now(sf_request_app(req)));
    return sf_rows_count(found) ? address : NULL;
}

sf_auth_client sf_auth_client_of(sf_request *req, const sf_auth_user *user)
{
    sf_arena *arena = sf_request_arena(req);
    const char *account = sf_auth_user_key(arena, user);
    const char *name = known_device(req, user);
    if (!name)
        name = known_address(req, user);
    return (sf_auth_client){
        .known = name != NULL,
        .key = name ? sf_arena_printf(arena, "%s/%" PRId64 "/%s", account, user->generation, name)
                    : account,
    };
}

void sf_auth_trust_device(sf_request *req, const sf_auth_user *user)
{
    const char *value = device_cookie(req, user, sf_random_token(sf_request_arena(req)));
    if (value)
        sf_reply_cookie(req, &(sf_cookie){ .name = DEVICE_COOKIE,
                                           .value = value,
                                           .maxAge = 365 * SF_AUTH_DAY / 1000 });
}

void sf_auth_trust_address(sf_request *req, const sf_auth_user *user, int64_t for_ms)
{
    const char *address = sf_request_client(req);
    if (strcmp(address, "global") != 0)
        sf_db_query(sf_request_db(req), SQL_TRUST_ADDRESS, user->id, address, user->generation,
                    sf_app_now(sf_request_app(req)) + for_ms);
}
