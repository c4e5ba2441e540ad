/* Tokens that work once: reset links, sign-up links and second-factor challenges. */
#ifndef SF_AUTH_TOKENS_H
#define SF_AUTH_TOKENS_H

#include "flows.h"
#include "users.h"

#define SF_AUTH_LINK_LIFETIME (15 * SF_AUTH_MINUTE)

/* Stores a new token and returns it, or NULL on failure. A sign-up's `user` is only an email. */
const char *sf_auth_token_issue(const sf_task *task, sf_auth_purpose purpose,
                                const sf_auth_user *user);

/* The same for a reset or a sign-up, as the link to its page. */
const char *sf_auth_link_issue(const sf_task *task, sf_auth_purpose purpose,
                               const sf_auth_user *user);

/* Whom a live token is for. `email` is NULL if the token is wrong, used or expired. */
sf_auth_user sf_auth_token_holder(sf_request *req, sf_auth_purpose purpose, const char *token);

/* Uses the token up. False if another request was first. */
SF_MUST_USE bool sf_auth_token_spend(sf_request *req, const char *token);

/* The 400 for a token that is not live. It undoes any open transaction. */
SF_MUST_USE sf_response *sf_auth_token_refusal(sf_request *req, sf_auth_purpose purpose);

#endif
