/* Passwords that nobody may choose, whatever their letter case and the spaces around them. */
#ifndef SF_AUTH_BLOCKLIST_H
#define SF_AUTH_BLOCKLIST_H

#include <sf/arena.h>
#include <sf/error.h>

/* Zeroed, it is empty. */
typedef struct sf_auth_blocklist {
    uint64_t *fingerprints; /* sorted */
    size_t count;
} sf_auth_blocklist;

/* Reads a UTF-8 file with one password a line. The list lives in `arena`. */
sf_status sf_auth_blocklist_load(sf_auth_blocklist *list, sf_arena *arena, const char *path,
                                 sf_error *error);

bool sf_auth_blocklist_has(const sf_auth_blocklist *list, sf_arena *arena, const char *password);

#endif
