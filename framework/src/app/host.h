/* Running on a machine that has little besides the program. */
#ifndef SF_APP_HOST_H
#define SF_APP_HOST_H

#include <sf/error.h>

/*
 * Keeps the libraries from counting on files that a static program cannot use. Call it before they
 * are used, and before any thread starts.
 */
sf_status sf_host_adapt(sf_error *error);

/* What only a program that owns its process may change. Call it before a database is opened. */
sf_status sf_host_take_over(const char *data_dir, sf_error *error);

#endif
