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

#include "users.h"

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

#define SF_AUTH_RENEW_RULES SF_AUTH_UNENROL_RULES
#define SF_AUTH_RENEW_FIELDS SF_AUTH_UNENROL_FIELDS
/* clang-format on */

/* Signing in */

/* A success sets `token` or `challenge`. */
typedef struct sf_auth_entry {
    const char *token;     /* the new session's, which is in the cookie too */
    const char *challenge; /* for sf_auth_verify, since the account has a second factor */
    bool outlasted; /* sf_auth_verify's refusal asks for a wait that outlasts the challenge */
} sf_auth_entry;

SF_MUST_USE sf_response *sf_auth_login(sf_request *req, sf_auth_entry *entry);

/* `code` is from the authenticator app, or a recovery code. Always gives a token. */
SF_MUST_USE sf_response *sf_auth_verify(sf_request *req, sf_auth_entry *entry);

/* Ends the session of a live bearer token, or else every session that the cookies name. */
void sf_auth_logout(sf_request *req);

#define SF_AUTH_STILL_SIGNED_IN                                                                    \
    SF_MSG("Signing out failed, so you are still signed in. Please try again.")

/* Links by mail, which lead to /reset/confirm?token=... and /signup/confirm?token=... */

/* `next` is the page to which the link leads in the end, or NULL. */
SF_MUST_USE sf_response *sf_auth_reset(sf_request *req, const char *next);

/* Sets the password and signs nobody in. */
SF_MUST_USE sf_response *sf_auth_reset_confirm(sf_request *req);

/* Both answer 404 unless sign-up is open. Confirming makes the account and gives a token. */
SF_MUST_USE sf_response *sf_auth_signup(sf_request *req, const char *next);
SF_MUST_USE sf_response *sf_auth_signup_confirm(sf_request *req, sf_auth_entry *entry);

/* These numbers are stored. A hint grants nothing: it only fills in the reset form. */
typedef enum sf_auth_purpose {
    SF_AUTH_RESET,
    SF_AUTH_SIGNUP,
    SF_AUTH_CHALLENGE,
    SF_AUTH_HINT
} sf_auth_purpose;

/* What a token remembers of the request that asked for it. Either may be NULL. */
typedef struct sf_auth_journey {
    const char *language;
    const char *next;
} sf_auth_journey;

typedef struct sf_auth_token {
    sf_auth_user user; /* a sign-up's is only an email */
    sf_auth_journey journey;
    int64_t expires_at;
} sf_auth_token;

/* `user.email` is NULL if the token is NULL, wrong, used or expired. Spends nothing. */
sf_auth_token sf_auth_token_find(sf_request *req, sf_auth_purpose purpose, const char *token);

/* Uses the token up. False if another request was first. */
bool sf_auth_token_spend(sf_request *req, const char *token);

/* What a form needs to know of the settings. */
bool sf_auth_signup_is_open(const sf_app *app);
int64_t sf_auth_password_min_length(const sf_app *app);

/* The signed-in account. Each of these answers 401 unless the request has a session of ours. */

/* Ends the account's other sessions. */
SF_MUST_USE sf_response *sf_auth_change_password(sf_request *req);

/*
 * Gives [{ id, current, createdAt, usedAt, address, agent }], the last used first, with times in
 * milliseconds since 1970. The request owns the list.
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
    bool expired;              /* this session began, and did not confirm in time */
    sf_auth_enrolment pending; /* what this session began and has not confirmed, or all NULL */
} sf_auth_second_factor;

SF_MUST_USE sf_response *sf_auth_second_factor_status(sf_request *req,
                                                      sf_auth_second_factor *status);

/* Makes a secret, which counts once it is confirmed. 409 if the second factor is on. */
SF_MUST_USE sf_response *sf_auth_enrol(sf_request *req, sf_auth_enrolment *enrolment);

/*
 * The first turns it on, and the second replaces its recovery codes. Each gives the new codes,
 * which nothing shows again. With NULL for `codes`, they wait for sf_auth_unsaved_codes instead.
 */
SF_MUST_USE sf_response *sf_auth_enrol_confirm(sf_request *req, const char *const **codes);
SF_MUST_USE sf_response *sf_auth_renew_codes(sf_request *req, const char *const **codes);

/* Gives the codes that wait for this session, or NULL: they wait 15 minutes, or until saved. */
SF_MUST_USE sf_response *sf_auth_unsaved_codes(sf_request *req, const char *const **codes);
SF_MUST_USE sf_response *sf_auth_codes_saved(sf_request *req);

SF_MUST_USE sf_response *sf_auth_unenrol(sf_request *req);

#endif
