/* The site-wide count of failed sign-ins, which shows an attack that no single limit sees. */
#ifndef SF_AUTH_ATTACK_H
#define SF_AUTH_ATTACK_H

#include <sf/module.h>

/* Zeroed, it has seen no failure. */
typedef struct sf_auth_attack {
    _Atomic int64_t failures; /* in this process, since it started */
} sf_auth_attack;

/* Counts a sign-in that gave a wrong email or password. */
void sf_auth_attack_note_failure(sf_app *app);

#endif
