/* The audit log, which is written in the transaction of what it records. */
#ifndef SF_AUTH_AUDIT_H
#define SF_AUTH_AUDIT_H

#include "accounts/users.h"

/* Something that a request tried or did. Of a `user` that is no account, nothing is kept. */
void sf_auth_audit(sf_request *req, const sf_auth_user *user, const char *event,
                   const char *detail);

/* The same for a command or a job. `address` and `detail` may be NULL. */
void sf_auth_audit_task(const sf_task *task, const char *address, const sf_auth_user *user,
                        const char *event, const char *detail);

/*
 * Records a change to an account or to how it signs in. Every such change comes through here, from
 * every path. `req` is NULL unless a request asked for it. For "email-changed", `user` has the new
 * address and `detail` is the old one.
 *
 * Call it in the change's transaction. It also mails the owner, for the
 * events that notices/notices.c lists. Among them are "passkey-added", "passkey-removed",
 * "key-created", "key-revoked", "identity-linked" and "identity-unlinked".
 */
void sf_auth_record_change(const sf_task *task, sf_request *req, const sf_auth_user *user,
                           const char *event, const char *detail);

#endif
