/* Tokens that work once, such as those of mailed links and second-factor challenges. */
#ifndef SF_AUTH_TOKENS_H
#define SF_AUTH_TOKENS_H

#include "accounts/accounts.h"

#include <sf/queue.h>

#define SF_AUTH_LINK_LIFETIME (15 * SF_AUTH_MINUTE)

/* A sign-in that owes a second factor. Its data is the first proof's credential and method. */
extern const sf_auth_link sf_auth_challenge;

/*
 * Stores a new token with the account, language, next and data of `about`, and returns it, or NULL
 * on failure. It dies when its account's name changes. A sign-up's account is only a name.
 */
const char *sf_auth_token_issue(const sf_task *task, const sf_auth_link *kind,
                                const sf_auth_token *about);

/* The same for a token that is mailed, as the link to its page. */
const char *sf_auth_link_issue(const sf_task *task, const sf_auth_link *kind,
                               const sf_auth_token *about);

/* Not live if the token is NULL, wrong, used or expired. Spends nothing. */
sf_auth_token sf_auth_token_find(const sf_task *task, const sf_auth_link *kind, const char *token);

/* Uses the token up. False if another request was first. */
bool sf_auth_token_spend(const sf_task *task, const char *token);

/* Ends the tokens of the call's account, but those with the data `spared`. False if none ended. */
bool sf_auth_tokens_end(const sf_auth_call *call, const sf_auth_link *kind, const char *spared);

/* The data of its latest live token, or NULL. */
const char *sf_auth_latest_token_data(const sf_auth_call *call, const sf_auth_link *kind);

/* link_mail.c */

/* A hint grants nothing: it only fills in the reset form. */
extern const sf_auth_link sf_auth_reset_link, sf_auth_signup_link, sf_auth_hint_link;

/* A mail that somebody waits for, which goes ahead of any backlog and expires with its link. */
sf_mail sf_auth_link_mail(const sf_app *app, const char *to, const char *language);

/* The key of a cap on mail to any address. All those that differ in a "+tag" reach one person. */
const char *sf_auth_mailbox_key(sf_arena *arena, const char *email);

/*
 * Turns a queued request for a link into mail. It runs on a tick and no request wakes it, since its
 * work for a real account would slow the very next request.
 */
extern const sf_queue_job sf_auth_link_job;

#endif
