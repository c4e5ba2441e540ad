/*
 * "This was not me". Whoever has the mailed link, and can sign in to the account as it stood just
 * before a change, can put it back to that moment. The methods do that sign-in with their usual
 * flows, which see the account's past for as long as the request has an sf_auth_past.
 */
#ifndef SF_AUTH_RECOVERY_H
#define SF_AUTH_RECOVERY_H

#include "accounts/accounts.h"

#define SF_AUTH_RECOVER_PAGE "/account/recover"
#define SF_AUTH_PROVE_PAGE SF_AUTH_RECOVER_PAGE "/prove"
#define SF_AUTH_FINISH_PAGE SF_AUTH_RECOVER_PAGE "/finish"

/* links.c */

/* Whether the app mails this account a link for each change. */
bool sf_auth_offers_recovery(const sf_auth_call *call);

/*
 * For a change to the email or to a way in, which the journal has as `entry`. A user's gets a link,
 * and this returns the address to which that must go. An operator's ends all links, and gets NULL.
 */
const char *sf_auth_recovery_address(const sf_auth_call *call, int64_t entry,
                                     const char *former_name);

/* Makes the link of such a change, to be mailed in the open transaction. */
const char *sf_auth_recovery_link(const sf_task *task, int64_t entry);

/* The `id` of each account's first change of this kind whose link to `address` was held back. */
sf_rows *sf_auth_recovery_unmailed(const sf_task *task, const char *address, const char *event);

/* The same link again, which also proves that its holder reads the mail of `address`. */
const char *sf_auth_recovery_link_via(const sf_task *task, const sf_auth_past *past,
                                      const char *address);

/*
 * The moment before `change`, or with 0 before the token's own. Its `account` is 0 unless both have
 * live links to one address.
 */
sf_auth_past sf_auth_recovery_find(const sf_task *task, const char *token, int64_t change);

/* proof.c */

/* The recovery that this browser has begun. Its `account` is 0 if there is none. */
sf_auth_past sf_auth_recovery_begun(sf_request *req);

/* Has the browser keep this recovery, or with NULL forget it. */
void sf_auth_recovery_keep(sf_request *req, const sf_auth_past *past);

/* Has a step of signing in see the past, if the browser is recovering an account. */
void sf_auth_recovery_resume(sf_auth_call *call);

/* Whether the account had this credential then, and it took more than the mailbox to get it. */
bool sf_auth_recovery_accepts(const sf_task *task, int64_t credential);

/* What sf_auth_proved does in the past. It opens no session. */
SF_MUST_USE sf_auth_result sf_auth_recovery_proved(sf_auth_call *call, sf_auth_proof proof);

/* flows.c */

extern const sf_auth_extension sf_auth_recovery_routes, sf_auth_recovery_pages;

#endif
