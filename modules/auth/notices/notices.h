/* Mail that tells an account's owner of a change, or of a sign-in from a new device. */
#ifndef SF_AUTH_NOTICES_H
#define SF_AUTH_NOTICES_H

#include "accounts/users.h"

#define SF_AUTH_HELD_NOTICES_JOB "sf-auth-held-notices"

/* Both queue their mail in the open transaction. The first takes sf_auth_record_change's values. */
void sf_auth_notice_change(const sf_task *task, sf_request *req, const sf_auth_user *user,
                           const char *event, const char *detail);
void sf_auth_notice_sign_in(sf_request *req, const sf_auth_user *user);

/* It counts each kind of notice by itself, so that a flood of one kind delays no other. */
extern const sf_limit sf_auth_notice_limit;

/* The job that mails the number of the notices which that limit has held back. */
sf_status sf_auth_send_held_notices(const sf_task *task, sf_error *error);

#endif
