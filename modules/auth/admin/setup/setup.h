/* The state of sf_auth_setup_module, which the factory reset shares. */
#ifndef SF_AUTH_SETUP_H
#define SF_AUTH_SETUP_H

#include "admin/admin.h"

#define SF_SETUP_JOB "sf-auth-setup"

typedef struct sf_setup {
    const char *code; /* SF_SETUP_CODE's letters and digits, or NULL */
    char logged[24];  /* the random code that the job has logged last */
    sf_status (*hooks[SF_AUTH_MOST_HOOKS])(const sf_task *task, sf_error *error);
    size_t hook_count;
} sf_setup;

#endif
