/* One-time codes as a second factor: giving one, and turning them on and off. */
#ifndef SF_AUTH_TOTP_FLOWS_H
#define SF_AUTH_TOTP_FLOWS_H

#include "sessions/owner.h"
#include "sessions/sign_in.h"

/* clang-format off */
#define SF_AUTH_VERIFY_RULES SF_AUTH_RULES("2fa-verify", "2fa-account")
#define SF_AUTH_VERIFY_FIELDS SF_AUTH_FIELD("challenge", SF_TEXT), SF_AUTH_FIELD("code", SF_TEXT)

#define SF_AUTH_ENROL_RULES SF_AUTH_OWNER_RULES("account-password")
#define SF_AUTH_ENROL_FIELDS SF_AUTH_FIELD("password", SF_PASSWORD)

#define SF_AUTH_ENROL_CONFIRM_RULES SF_AUTH_MANAGES_ACCOUNT, SF_AUTH_RULES("account-ip")
#define SF_AUTH_ENROL_CONFIRM_FIELDS SF_AUTH_FIELD("code", SF_TEXT)

#define SF_AUTH_BOTH_FACTORS_RULES SF_AUTH_OWNER_RULES("account-password", "2fa-account")
#define SF_AUTH_BOTH_FACTORS_FIELDS SF_AUTH_ENROL_FIELDS, SF_AUTH_ENROL_CONFIRM_FIELDS
/* clang-format on */

extern const sf_auth_method sf_auth_totp_method;

/*
 * Ends a sign-in with a code from the authenticator app, or a recovery code. `outlasted` tells
 * whether a refusal asks for a wait that outlasts the challenge.
 */
SF_MUST_USE sf_auth_result sf_auth_verify(sf_request *req, const char *challenge, const char *code,
                                          sf_auth_entry *entry, bool *outlasted);

typedef struct sf_auth_enrolment {
    const char *secret; /* Base32, to type in */
    const char *uri;    /* otpauth://... */
    const char *qr;     /* the URI as an <svg> element, which holds no text of the user's */
} sf_auth_enrolment;

typedef struct sf_auth_totp_state {
    bool on;
    int64_t recovery_codes;    /* how many are left */
    bool expired;              /* this session began, and did not confirm in time */
    sf_auth_enrolment pending; /* what this session began and has not confirmed, or all NULL */
} sf_auth_totp_state;

sf_auth_totp_state sf_auth_totp_state_of(sf_request *req, const sf_auth_session *session);

/* Makes a secret, which counts once it is confirmed. */
SF_MUST_USE sf_auth_result sf_auth_enrol(sf_request *req, const char *password,
                                         sf_auth_enrolment *enrolment);

/*
 * The first turns codes on, and the second replaces the recovery codes. Each gives the new ones,
 * which nothing shows again. With NULL for `codes`, they wait for sf_auth_unsaved_codes instead.
 * A session that was only good for enrolling is renewed.
 */
SF_MUST_USE sf_auth_result sf_auth_enrol_confirm(sf_request *req, const char *code,
                                                 const char *const **codes, sf_auth_entry *entry);
SF_MUST_USE sf_auth_result sf_auth_renew_codes(sf_request *req, const char *password,
                                               const char *code, const char *const **codes);

/* The codes that wait for this session, or NULL: they wait 15 minutes, or until they are saved. */
const char *const *sf_auth_unsaved_codes(sf_request *req, const sf_auth_session *session);
void sf_auth_codes_saved(sf_request *req, const sf_auth_session *session);

SF_MUST_USE sf_auth_result sf_auth_unenrol(sf_request *req, const char *password, const char *code);

/*
 * Follows sf_auth_owner_confirm_both. Unless it refuses, it opens the transaction of the change, in
 * which it uses up `code` if the owner's codes are on.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_spend_code(sf_request *req, sf_auth_owner *owner,
                                                    const char *code);

/* Once that transaction has ended, gives back the point that a right code took. Returns `result`.
 */
SF_MUST_USE sf_auth_result sf_auth_owner_settle(sf_request *req, const sf_auth_owner *owner,
                                                sf_auth_result result);

#endif
