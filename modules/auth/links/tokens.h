/* Tokens that work once, such as those of mailed links and second-factor challenges. */
#ifndef SF_AUTH_TOKENS_H
#define SF_AUTH_TOKENS_H

#include "accounts/users.h"
#include "result.h"

#define SF_AUTH_LINK_LIFETIME (15 * SF_AUTH_MINUTE)

/*
 * A kind of token, which each feature defines for itself. `number` is stored, so no two share one:
 * 0 is a reset, 1 a sign-up, 2 a challenge and 3 a hint. A new email has 10.
 */
typedef struct sf_auth_purpose {
    int number;
    int64_t lifetime_ms;
    const char *link; /* for a token that is mailed: the path and query that it follows */
} sf_auth_purpose;

/* What a token remembers of the request that asked for it. Each may be NULL. */
typedef struct sf_auth_journey {
    const char *language;
    const char *next;
    const char *data; /* whatever else its purpose needs */
} sf_auth_journey;

typedef struct sf_auth_token {
    bool live; /* if not, all else is zero, but for the journey's language and next, if known */
    sf_auth_user user;
    sf_auth_journey journey;
    int64_t expires_at;
} sf_auth_token;

/* A sign-in that waits for its second factor. */
extern const sf_auth_purpose sf_auth_challenge;

extern const sf_auth_fault sf_auth_dead_link;

/*
 * Stores a new token and returns it, or NULL on failure. It dies with its account's generation and
 * with its email. A sign-up's `user` is only an email, and a token for nobody has a zeroed one.
 */
const char *sf_auth_token_issue(const sf_task *task, const sf_auth_purpose *purpose,
                                const sf_auth_user *user, sf_auth_journey journey);

/* The same for a token that is mailed, as the link to its page. */
const char *sf_auth_link_issue(const sf_task *task, const sf_auth_purpose *purpose,
                               const sf_auth_user *user, sf_auth_journey journey);

/* Not live if the token is NULL, wrong, used or expired. Spends nothing. */
sf_auth_token sf_auth_token_find(const sf_task *task, const sf_auth_purpose *purpose,
                                 const char *token);

/* Uses the token up. False if another request was first. */
bool sf_auth_token_spend(const sf_task *task, const char *token);

#endif
