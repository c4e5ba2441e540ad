/* The mail that sign-in sends, whether a link or a notice. */
#ifndef SF_AUTH_LETTERS_H
#define SF_AUTH_LETTERS_H

#include "result.h"

#include <sf/mail.h>

/* Every flow that promises a mail begins with this, and so does its page. */
SF_MUST_USE sf_auth_result sf_auth_require_mail(sf_request *req);

/*
 * Queues `mail` with the subject and body of a template, whose first line is the subject. The
 * template sees `data`, `app`, and the recipient as `email`.
 */
sf_status sf_auth_send_mail(const sf_task *task, const char *template, sf_mail mail, sf_data data,
                            sf_error *error);

#endif
