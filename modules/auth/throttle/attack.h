/* The site-wide count of failed sign-ins, which shows an attack that no single limit sees. */
#ifndef SF_AUTH_ATTACK_H
#define SF_AUTH_ATTACK_H

#include <sf/module.h>

#define SF_AUTH_ATTACK_JOB "auth-attack"

/* The count covers the current minute and those before it. */
enum { SF_AUTH_ATTACK_MINUTES = 5 };

typedef struct sf_auth_attack {
    int64_t threshold;
    _Atomic int64_t failures; /* in this process, since it started */

    /* The job alone writes the rest. */
    _Atomic int64_t recent; /* site-wide */
    _Atomic bool under_way;
    int64_t peak;
    int64_t shared; /* how many of `failures` the store has been given */
    struct sf_auth_minute {
        int64_t number;
        int64_t failures;
    } own[SF_AUTH_ATTACK_MINUTES];
} sf_auth_attack;

/* Counts a sign-in that gave a wrong email or password. It never waits for the store. */
void sf_auth_attack_note_failure(sf_app *app);

/* The job that adds this process's failures to the site's, and tells of an attack. */
sf_status sf_auth_attack_watch(const sf_task *task, sf_error *error);

void sf_auth_attack_report(sf_metrics *metrics, const sf_auth_attack *attack);

#endif
