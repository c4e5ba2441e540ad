#include "accounts/accounts.h"
#include "throttle/throttle.h"
#include "throttle/turns.h"

/* A store's outage must not stop sign-in, so each of these fails open, to counts in memory. */
/* clang-format off */
#define FIXED(prefix, count, seconds, block) \
    { .keyPrefix = (prefix), .points = (count), .duration = (seconds), .blockDuration = (block), \
      .onStoreError = SF_FAIL_OPEN }
/* clang-format on */

const sf_limit sf_auth_login_ip_limit = FIXED("login-ip", 20, 60, 60);
const sf_limit sf_auth_login_limit = FIXED("login", 5, 60, 60);
const sf_limit sf_auth_login_account_limit = SF_AUTH_LIMIT("login-account", 20, "2h");
const sf_limit sf_auth_login_spent_limit = FIXED("sf.login-spent", 1, 60, 0);

const sf_limit sf_auth_reset_ip_limit = FIXED("reset-ip", 10, 60, 60);
const sf_limit sf_auth_reset_limit = FIXED("reset", 3, 60, 60);
const sf_limit sf_auth_reset_mail_limit = SF_AUTH_LIMIT("reset-mail", 5, "1h");
const sf_limit sf_auth_reset_confirm_limit = FIXED("reset-confirm", 5, 300, 0);

const sf_limit sf_auth_signup_ip_limit = FIXED("signup-ip", 10, 60, 60);
const sf_limit sf_auth_signup_limit = FIXED("signup", 3, 60, 60);
const sf_limit sf_auth_signup_mail_limit = SF_AUTH_LIMIT("signup-mail", 5, "1h");
const sf_limit sf_auth_signup_confirm_limit = FIXED("signup-confirm", 5, 300, 0);

const sf_limit sf_auth_verify_limit = FIXED("2fa-verify", 5, 300, 0);
const sf_limit sf_auth_wrong_code_limit = SF_AUTH_LIMIT("2fa-account", 10, "1d");

const sf_limit sf_auth_account_ip_limit = FIXED("account-ip", 20, 60, 60);
const sf_limit sf_auth_account_password_limit = SF_AUTH_LIMIT("account-password", 5, "30m");

const sf_limit *const sf_auth_limits[] = {
    &sf_auth_turns_limit,
    &sf_auth_proofs_limit,
    &sf_auth_login_spent_limit,
    &sf_auth_notice_limit,
    NULL,
};
