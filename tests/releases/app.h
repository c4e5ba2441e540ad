/*
 * The app that makes and opens the fixtures: the sample, and a module with what the sample lacks.
 * The fixtures of past releases depend on the names and numbers here, so only add to them.
 */
#ifndef RELEASES_APP_H
#define RELEASES_APP_H

#include "support/account.h"
#include "support/clock.h"

#include <sf/queue.h>
#include <sf/quota.h>

/* Every release's fixtures are made at this time, and opened a minute later. */
#define MADE_MS INT64_C(1798286400000)
#define MINUTE_MS INT64_C(60000)

#define HOST "example.com"
#define ISSUER "https://id.example.com"
#define WEBHOOK "https://hooks.example.com/notes"
#define ADAS_ADDRESS "198.51.100.1"
#define BOBS_ADDRESS "198.51.100.2"
#define BLOCKED_ADDRESS "203.0.113.7"
#define SEAL_PURPOSE "fixture"

extern fake_clock time_then;
extern const sf_limit fixed_limit, smooth_limit;
extern const sf_quota words_quota;

/* Its payload is a sealed text. It fails for good while `delivery_fails`. */
extern const sf_queue_job delivery_job;
extern bool delivery_fails;

/* The texts that it has delivered, and the quota's thresholds that were announced, since start_at.
 */
extern const char *delivered, *announced;

/* Options for the app, whose clock then stands at `now`. */
sf_app_options options_at(int64_t now);

/* Names the data for what follows. `url` is PostgreSQL's, or NULL. `more` wins, and may be NULL. */
void use_data(const char *folder, const char *url, const char *const *more);

/* Starts `app` on that data, in place of any that runs. No call of its reaches the network. */
void start_at(int64_t now);

/* Runs a command on that data at the clock's time, expects this status, and returns its output. */
const char *run_command(int status, const char *const *arguments);

/* Serves HTTPS with the folder's self-signed.pem, which it makes if need be, and calls it once. */
void call_over_https(const char *folder);

/* The limiter that counts for one of the limits above. */
sf_limiter *limiter_of(const sf_limit *limit);

/* Takes all the mail, and returns the last that has `part` in it, or NULL. */
const char *mail_with(const char *part);

/* `name` is the part of the email before @example.com. */
const sf_test_response *log_in_as(sf_test_client *client, const char *name, const char *password);

/* What follows `start` in the text, up to the end of a parameter or an attribute. */
const char *value_after(const char *text, const char *start);

#endif
