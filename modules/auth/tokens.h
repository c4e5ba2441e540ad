/* Tokens that work once: reset links, sign-up links and second-factor challenges. */
#ifndef SF_AUTH_TOKENS_H
#define SF_AUTH_TOKENS_H

#include "flows.h"
#include "users.h"

#define SF_AUTH_LINK_LIFETIME (15 * SF_AUTH_MINUTE)

/* Stores a new token and returns it, or NULL on failure. A sign-up's `user` is only an email. */
const char *sf_auth_token_issue(const sf_task *task, sf_auth_purpose purpose,
                                const sf_auth_user *user, sf_auth_journey journey);

/* The same for a token that is mailed, as the link to its page. */
const char *sf_auth_link_issue(const sf_task *task, sf_auth_purpose purpose,
                               const sf_auth_user *user, sf_auth_journey journey);

/* The 400 for a token that is not live. It undoes any open transaction. */
SF_MUST_USE sf_response *sf_auth_token_refusal(sf_request *req, sf_auth_purpose purpose);

#endif
