#include "challenges.h"

#include "passkeys.sql.h"
#include "webauthn.h"

#include <stdlib.h>
#include <string.h>

#define PURPOSE "sf.passkey-challenge"

/* A host whose clock is behind must still find the record of a challenge that it takes for live. */
#define CLOCK_ALLOWANCE (60 * SF_AUTH_MINUTE)

enum { SWEEP_BATCH = 500 };

static const sf_auth_fault expired = {
    400, "passkey_expired", SF_MSG("This request for a passkey has expired. Please try again.")
};

/* A challenge is "EXPIRY.RANDOM.SIGNATURE", and `claim` is its first two parts. */
static const char *signed_text(sf_arena *arena, sf_passkey_scope scope, const char *claim)
{
    return sf_arena_printf(arena, "%s %s %s", scope.ceremony, scope.holder, claim);
}

const char *sf_passkey_challenge_issue(const sf_task *task, sf_passkey_scope scope)
{
    sf_arena *arena = task->arena;
    long long expires_at = sf_app_now(task->app) + SF_PASSKEY_CHALLENGE_LIFETIME;
    const char *random = sf_random_token(arena);
    const char *claim = sf_arena_printf(arena, "%lld.%s", expires_at, random ? random : "");
    const char *signature =
        sf_app_sign(task->app, arena, PURPOSE, signed_text(arena, scope, claim));
    const char *challenge = signature ? sf_arena_printf(arena, "%s.%s", claim, signature) : "";
    return sf_passkey_encode(arena, challenge, strlen(challenge));
}

sf_auth_result sf_passkey_challenge_spend(const sf_task *task, sf_passkey_scope scope,
                                          const char *challenge)
{
    sf_arena *arena = task->arena;
    const char *dot = strrchr(challenge, '.');
    const char *claim = dot ? sf_arena_copy(arena, challenge, (size_t)(dot - challenge)) : NULL;
    if (!claim ||
        !sf_app_verify(task->app, arena, PURPOSE, signed_text(arena, scope, claim), dot + 1))
        return sf_auth_refuse_with(&expired);
    int64_t expires_at = strtoll(claim, NULL, 10);
    if (expires_at <= sf_app_now(task->app))
        return sf_auth_refuse_with(&expired);
    sf_rows *spent =
        sf_db_query(task->db, SQL_SPEND_CHALLENGE, sf_auth_digest(arena, claim), expires_at);
    return sf_rows_changed(spent) ? SF_AUTH_DONE : sf_auth_refuse_with(&expired);
}

sf_status sf_passkey_challenges_sweep(const sf_task *task, sf_error *error)
{
    int64_t cutoff = sf_app_now(task->app) - CLOCK_ALLOWANCE;
    if (sf_rows_changed(sf_db_query(task->db, SQL_SWEEP_CHALLENGES, cutoff, SWEEP_BATCH)) ==
        SWEEP_BATCH)
        sf_app_wake(task->app, SF_PASSKEY_SWEEP_JOB);
    return sf_db_status(task->db, error);
}
