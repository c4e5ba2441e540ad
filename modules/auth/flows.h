/*
 * What a person can do with an account, shared by each JSON route and its page.
 *
 * A flow enforces its limits, validates the body, does the work and sets any cookies. It returns
 * the refusal, or NULL with its result filled in. A route that calls one declares the flow's
 * _RULES and _FIELDS, and may add fields of its own:
 *
 *     SF_POST("/login", submit), SF_AUTH_LOGIN_RULES, .fields = SF_FIELDS(SF_AUTH_LOGIN_FIELDS)
 */
#ifndef SF_AUTH_FLOWS_H
#define SF_AUTH_FLOWS_H

#include <sf/auth.h>

/* clang-format off */
#define SF_AUTH_RULES_(...) .maxBody = 16384, .deferBody = true, .enforces = SF_NAMES(__VA_ARGS__)
#define SF_AUTH_FIELD_(field, kind) { .name = (field), .type = (kind), .required = true }
/* The spelling tells apart two accounts that release 0.1.0 made for one address. */
#define SF_AUTH_EMAIL_FIELD_ { .name = "email", .type = SF_EMAIL, .required = true, .keepSpelling = true }

#define SF_AUTH_LOGIN_RULES SF_AUTH_RULES_("login-ip", "login", "login-account")
#define SF_AUTH_LOGIN_FIELDS SF_AUTH_EMAIL_FIELD_, SF_AUTH_FIELD_("password", SF_PASSWORD)

#define SF_AUTH_VERIFY_RULES SF_AUTH_RULES_("2fa-verify", "2fa-account")
#define SF_AUTH_VERIFY_FIELDS SF_AUTH_FIELD_("challenge", SF_TEXT), SF_AUTH_FIELD_("code", SF_TEXT)

#define SF_AUTH_RESET_RULES SF_AUTH_RULES_("reset-ip", "reset", "reset-mail")
#define SF_AUTH_RESET_FIELDS SF_AUTH_EMAIL_FIELD_

#define SF_AUTH_RESET_CONFIRM_RULES SF_AUTH_RULES_("reset-confirm")
#define SF_AUTH_RESET_CONFIRM_FIELDS SF_AUTH_FIELD_("token", SF_TEXT), SF_AUTH_FIELD_("password", SF_PASSWORD)

#define SF_AUTH_SIGNUP_RULES SF_AUTH_RULES_("signup-ip", "signup", "signup-mail")
#define SF_AUTH_SIGNUP_FIELDS SF_AUTH_RESET_FIELDS

#define SF_AUTH_SIGNUP_CONFIRM_RULES SF_AUTH_RULES_("signup-confirm")
#define SF_AUTH_SIGNUP_CONFIRM_FIELDS SF_AUTH_RESET_CONFIRM_FIELDS

#define SF_AUTH_PASSWORD_RULES .requireAuth = true, SF_AUTH_RULES_("account-ip", "account-password")
#define SF_AUTH_PASSWORD_FIELDS SF_AUTH_FIELD_("currentPassword", SF_PASSWORD), SF_AUTH_FIELD_("newPassword", SF_PASSWORD)

#define SF_AUTH_ENROL_RULES SF_AUTH_PASSWORD_RULES
#define SF_AUTH_ENROL_FIELDS SF_AUTH_FIELD_("password", SF_PASSWORD)

#define SF_AUTH_ENROL_CONFIRM_RULES .requireAuth = true, SF_AUTH_RULES_("account-ip")
#define SF_AUTH_ENROL_CONFIRM_FIELDS SF_AUTH_FIELD_("code", SF_TEXT)

#define SF_AUTH_UNENROL_RULES .requireAuth = true, SF_AUTH_RULES_("account-ip", "account-password", "2fa-account")
#define SF_AUTH_UNENROL_FIELDS SF_AUTH_ENROL_FIELDS, SF_AUTH_ENROL_CONFIRM_FIELDS
/* clang-format on */

/* Signing in */

/* One of the two is set. */
typedef struct sf_auth_entry {
    const char *token;     /* the new session's, which is in the cookie too */
    const char *challenge; /* for sf_auth_verify, since the account has a second factor */
} sf_auth_entry;

SF_MUST_USE sf_response *sf_auth_login(sf_request *req, sf_auth_entry *entry);

/* `code` is from the authenticator app, or a recovery code. Always gives a token. */
SF_MUST_USE sf_response *sf_auth_verify(sf_request *req, sf_auth_entry *entry);

/* Ends the request's session, if it has one, and deletes the cookie. */
void sf_auth_logout(sf_request *req);

/* Links by mail, which lead to /reset/confirm?token=... and /signup/confirm?token=... */

SF_MUST_USE sf_response *sf_auth_reset(sf_request *req);

/* Sets the password and signs nobody in. */
SF_MUST_USE sf_response *sf_auth_reset_confirm(sf_request *req);

/* Both answer 404 unless sign-up is open. Confirming makes the account and gives a token. */
SF_MUST_USE sf_response *sf_auth_signup(sf_request *req);
SF_MUST_USE sf_response *sf_auth_signup_confirm(sf_request *req, sf_auth_entry *entry);

typedef enum sf_auth_purpose { SF_AUTH_RESET, SF_AUTH_SIGNUP, SF_AUTH_CHALLENGE } sf_auth_purpose;

/* The email that a token is for, or NULL if it is NULL, wrong, used or expired. Spends nothing. */
const char *sf_auth_token_email(sf_request *req, sf_auth_purpose purpose, const char *token);

/* What a form needs to know of the settings. */
bool sf_auth_signup_is_open(const sf_app *app);
int64_t sf_auth_password_min_length(const sf_app *app);

/* The signed-in account. Each of these answers 401 unless the request has a session of ours. */

/* Ends the account's other sessions. */
SF_MUST_USE sf_response *sf_auth_change_password(sf_request *req);

/*
 * Gives [{ id, current, createdAt, usedAt, address, agent }], the last used first, with times in
 * milliseconds since 1970. The request owns the list, so pack it with "O".
 */
SF_MUST_USE sf_response *sf_auth_list_sessions(sf_request *req, json_t **sessions);

/* 404 if the account has no session with this id. */
SF_MUST_USE sf_response *sf_auth_revoke_session(sf_request *req, const char *id);
SF_MUST_USE sf_response *sf_auth_revoke_other_sessions(sf_request *req);

typedef struct sf_auth_enrolment {
    const char *secret; /* Base32, to type in */
    const char *uri;    /* otpauth://... */
    const char *qr;     /* the URI as an <svg> element, which holds no text of the user's */
} sf_auth_enrolment;

typedef struct sf_auth_second_factor {
    bool on;
    int64_t recovery_codes;    /* how many are left */
    sf_auth_enrolment pending; /* what this session began and has not confirmed, or all NULL */
} sf_auth_second_factor;

SF_MUST_USE sf_response *sf_auth_second_factor_status(sf_request *req,
                                                      sf_auth_second_factor *status);

/* Makes a secret, which counts once it is confirmed. 409 if the second factor is on. */
SF_MUST_USE sf_response *sf_auth_enrol(sf_request *req, sf_auth_enrolment *enrolment);

/* Turns it on, and gives a list of recovery codes, which nothing shows again. Pack it with "O". */
SF_MUST_USE sf_response *sf_auth_enrol_confirm(sf_request *req, json_t **recovery_codes);

SF_MUST_USE sf_response *sf_auth_unenrol(sf_request *req);

#endif
