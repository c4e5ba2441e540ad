/*
 * Signing in by a link that is mailed to the account. It hashes no password, so the sign-in page
 * points to it during a flood.
 *
 *     POST /api/login/link           email   Mails a link, if there is an account
 *     POST /api/login/link/confirm   token   Answers as POST /api/login does
 *
 * - A link lasts 15 minutes and works once, in any browser. A new password or email ends it.
 * - Opening it only shows the account's email and a button. So a mail scanner spends nothing, and
 *   someone who is sent another person's link can see whose it is.
 * - It is not offered where the app cannot send mail, or accounts have user names.
 * - Whoever can read the mailbox can sign in, and the owner is less likely to notice that than a
 *   reset.
 * - Mail may never arrive, so links do not let an account without a password remove its last
 *   passkey or provider.
 *
 * `sf.link-ip` counts requests by address, `sf.link` by address and email, and `sf.link-confirm`
 * wrong tokens by address. `sf.link-mail` silently caps the mail to one account. Strangers who keep
 * that spent still cause a mail every 12 minutes, and the owner can use its link.
 */
#ifndef SF_AUTH_LOGIN_LINK_H
#define SF_AUTH_LOGIN_LINK_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/*
 * The JSON routes, and `mail/login-link.txt`. With this alone, the app must serve
 * /login/link/confirm itself. It loads sf_auth_module.
 */
extern const sf_module sf_auth_login_link_module;

/*
 * The same flows as the pages /login/link and /login/link/confirm, from `auth/login-link.html`,
 * `auth/login-link-confirm.html` and `auth/slots/login-link.html`. It loads
 * sf_auth_login_link_module and sf_auth_pages_module.
 */
extern const sf_module sf_auth_login_link_pages_module;

/* For sf_auth_run: the flows of POST /api/login/link and POST /api/login/link/confirm. */
extern const sf_auth_flow sf_auth_login_link_flow, sf_auth_login_link_confirm_flow;

SF_END_DECLS

#endif
