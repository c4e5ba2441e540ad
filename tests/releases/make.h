/* Gives the app one of everything that it can store, through its routes, functions and commands. */
#ifndef RELEASES_MAKE_H
#define RELEASES_MAKE_H

#include "app.h"

/* Fills a data folder, and the PostgreSQL database at `url` if any. Returns what the users hold. */
json_t *make_data(const char *folder, const char *url);

/* Spends of both algorithms in the running app's store, as a user and as an address. */
void make_counts(void);

#endif
