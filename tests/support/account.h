/* The sample app in the test's process, with a fake clock and the account ADA. */
#ifndef SUPPORT_ACCOUNT_H
#define SUPPORT_ACCOUNT_H

#include "support/support.h"

#include <sf/auth.h>

#define NEW_PASSWORD "another long password"

extern sf_test *app;

/* The app hashes cheaply, and lasts until account_stop, which TEST calls. */
void account_start(const char *const *settings);
void account_start_with(const struct sf_auth_extension *extension, const char *const *settings);
int account_stop(void **state);
#define TEST(name) cmocka_unit_test_teardown(name, account_stop)

/* Seals with a secret that the app has rotated away, as someone would who has found it. */
const char *seal_with_leaked_secret(const sf_task *task, const char *purpose, const char *text);

/* Makes hashing all but free, for a test that signs in thousands of times. */
void cheapen_hashing(sf_app *target);

/* A client at an address that nobody has used, with no cookies. */
sf_test_client *stranger(void);

/* Such a client, signed in as ADA. */
sf_test_client *owner(void);

const sf_test_response *log_in(sf_test_client *client, const char *password);

/* The token that is in the client's session cookie at this moment. */
const char *session_of(sf_test_client *client);

/* The status of GET /api/me with this bearer token. */
int status_with(const char *token);

/* Sends wrong passwords for `email`, each from a new address. Returns how many were checked. */
int guess_from_everywhere(const char *email, int guesses);

/* As sf_test_take_mail, but it drops the notices of changes and sign-ins that come first. */
const char *next_link_mail(sf_test *test);

/* Asks for a reset link for ADA, and returns its token. */
const char *reset_token(void);

const sf_test_response *confirm_reset(sf_test_client *client, const char *token,
                                      const char *password);

/* Fails the test unless the response leads to `location`. */
#define assert_redirect(response, location) sf_assert_header(response, "Location", location)

/* Takes all mail, and has the client choose the first change of this kind on a link's page. */
void begin_recovery(sf_test_client *client, const char *event);

/* Runs the command `sessions end-all`. */
void end_all_sessions(void);

/* Runs SQL, and returns the cell named "it" in the first row, if there is one. */
const char *stored(const char *sql);

#endif
