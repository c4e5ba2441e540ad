/* Opens a copy of one release's fixtures, on one database. A check's state says which. */
#ifndef RELEASES_OPEN_H
#define RELEASES_OPEN_H

#include "app.h"

typedef struct release_check {
    const char *name;
    void (*run)(void **state);
    bool only; /* for the release that its list is named after, and no later one */
} release_check;

#define CHECK(function) .name = #function, .run = function

extern const release_check checks_since_0_2_0[], checks_since_0_3_0[];

/* Starts `app` on the copy, a minute after it was made. */
void open_release(void **state);

/* The same, but `sql` changes the database first. */
void open_changed(void **state, const char *sql);

/* As open_release, with further settings. */
void open_with(void **state, const char *const *settings);

/* As open_release, in a data folder that `restore` has filled from the backup. */
void open_backup(void **state);

/* The path of one of the release's files for the state's database. */
const char *fixture(void **state, const char *name);

/* A token, cookie, code or key that a user of the open release holds. */
const char *held(const char *name);

/* The header that bears such a token. */
const char *bearer(const char *name);

/* A GET, or with a body a POST, from a new address. */
const sf_test_response *send_with(const char *header, const char *path, const char *body);

#endif
