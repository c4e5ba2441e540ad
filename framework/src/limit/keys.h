/*
 * What a key's text says about it. Nothing else decides where a key is counted, so that a route, a
 * handler, a job and a command all find the same count.
 */
#ifndef SF_LIMIT_KEYS_H
#define SF_LIMIT_KEYS_H

#include <stdbool.h>
#include <string.h>

/* The key of an account or of one of its devices, which no stranger can make up. */
static inline bool sf_key_is_account(const char *key)
{
    return strncmp(key, "account-", strlen("account-")) == 0;
}

/* A client's address or network, as net/client.c writes it. */
static inline bool sf_key_is_address(const char *key)
{
    return (!key[strspn(key, "0123456789abcdef.:/")] && strpbrk(key, ".:")) ||
           strcmp(key, "global") == 0;
}

/* A SHA-256 in hex, perhaps with more after it, as sign-in writes an email. */
static inline bool sf_key_is_digest(const char *key)
{
    return strspn(key, "0123456789abcdef") == 64;
}

/*
 * Whether the key names someone among the app's own users: a number, an account, an email's digest,
 * what a `key` function returned, or any user's id of a limit `by_user`.
 */
static inline bool sf_key_is_of_app(const char *key, bool by_user)
{
    return (*key && !key[strspn(key, "0123456789")]) || sf_key_is_account(key) ||
           sf_key_is_digest(key) || strncmp(key, "key:", strlen("key:")) == 0 ||
           (by_user && !sf_key_is_address(key));
}

#endif
