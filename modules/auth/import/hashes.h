/* The password hashes of other systems: bcrypt, Django's PBKDF2, and Argon2. */
#ifndef SF_AUTH_IMPORT_HASHES_H
#define SF_AUTH_IMPORT_HASHES_H

#include <sf/arena.h>
#include <sf/error.h>

/* SF_INVALID for a hash that cannot be checked, or only at an absurd cost. It is never quoted. */
sf_status sf_auth_import_vet_hash(const char *hash, sf_error *error);

/* SF_OK if the password is right and SF_INVALID if not; anything else means it was not checked. */
sf_status sf_auth_import_check(sf_arena *arena, const char *hash, const char *typed);

#endif
