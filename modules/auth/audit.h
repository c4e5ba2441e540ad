/* The audit log, which is written in the transaction of the change that it records. */
#ifndef SF_AUTH_AUDIT_H
#define SF_AUTH_AUDIT_H

#include "state.h"

/* Something that a request did. `email` is the account's, or NULL if there is no such account. */
void sf_auth_audit(sf_request *req, const char *event, const char *email, const char *detail);

/* The same for a command or a job. `address` and `detail` may be NULL. */
void sf_auth_audit_task(const sf_task *task, const char *event, const char *email,
                        const char *address, const char *detail);

#endif
