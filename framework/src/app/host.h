/* Running on a machine that has little besides the program. */
#ifndef SF_APP_HOST_H
#define SF_APP_HOST_H

#include <sf/error.h>

/*
 * Keeps the libraries from counting on files that the machine lacks, or that a static program
 * cannot use. Call it before they are used, and before any thread starts.
 */
sf_status sf_host_adapt(const char *data_dir, sf_error *error);

#endif
