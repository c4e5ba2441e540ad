/*
 * Challenges. Each is signed and not stored, so asking for one writes nothing. It is recorded when
 * a valid answer spends it, which makes it work once across all processes.
 */
#ifndef SF_PASSKEYS_CHALLENGES_H
#define SF_PASSKEYS_CHALLENGES_H

#include <sf/auth_flow.h>

#define SF_PASSKEY_CHALLENGE_LIFETIME (10 * SF_AUTH_MINUTE)
#define SF_PASSKEY_SWEEP_JOB "sf-auth-passkeys-sweep"

/* A challenge is good only for the scope that it was made for. */
typedef struct sf_passkey_scope {
    const char *ceremony;
    const char *holder; /* the digest of a session or of a pending sign-in; "" for anyone */
} sf_passkey_scope;

/* Returns a new challenge in URL-safe Base64. */
const char *sf_passkey_challenge_issue(const sf_task *task, sf_passkey_scope scope);

/* Uses a decoded challenge up. It refuses one that is not ours, has expired or has been used. */
SF_MUST_USE sf_auth_result sf_passkey_challenge_spend(const sf_task *task, sf_passkey_scope scope,
                                                      const char *challenge);

/* Deletes the records of challenges that have expired. */
sf_status sf_passkey_challenges_sweep(const sf_task *task, sf_error *error);

#endif
