/* Making, listing, revoking and recognising API keys. */
#ifndef SF_AUTH_KEYS_FLOWS_H
#define SF_AUTH_KEYS_FLOWS_H

#include "sessions/owner.h"

#include <sf/auth_keys.h>

enum { SF_AUTH_KEY_NAME_CAP = 100 };

/* clang-format off */
#define SF_AUTH_KEY_CREATE_RULES SF_AUTH_OWNER_RULES("account-password", "sf.key-create")
#define SF_AUTH_KEY_CREATE_FIELDS \
    { .name = "name", .required = true, .max = SF_AUTH_KEY_NAME_CAP }, \
    { .name = "features", .many = true, .max = 64 }, \
    { .name = "expiresInDays", .type = SF_INTEGER, .min = 1, .max = 3650 }, \
    { .name = "password", .type = SF_PASSWORD }
#define SF_AUTH_KEY_REVOKE_RULES SF_AUTH_MANAGES_ACCOUNT, SF_AUTH_RULES("sf.key-revoke")
/* clang-format on */

extern const sf_limit sf_auth_key_create_limit, sf_auth_key_revoke_limit;

typedef struct sf_auth_key_order {
    const char *name;       /* NULL if any field is invalid */
    const json_t *features; /* a list of texts, or NULL for none */
    int64_t days;           /* 0 for a key that does not expire */
    const char *password;   /* a session that was confirmed recently needs none */
} sf_auth_key_order;

typedef struct sf_auth_new_key {
    const char *id;
    const char *name;
    const char *secret;
} sf_auth_new_key;

/* What a route with SF_AUTH_KEY_CREATE_FIELDS was sent. */
sf_auth_key_order sf_auth_key_order_in(sf_request *req);

SF_MUST_USE sf_auth_result sf_auth_key_create(sf_request *req, sf_auth_key_order order,
                                              sf_auth_new_key *key);

SF_MUST_USE sf_auth_result sf_auth_key_revoke(sf_request *req, const char *id);

/*
 * Gives [{ id, name, features, active, createdAt, expiresAt, usedAt }], the newest first. Times are
 * in milliseconds since 1970, and the last two may be null. The request owns the list.
 */
json_t *sf_auth_key_list(sf_request *req, const sf_auth_user *user);

/* The command `keys end-all`, and what `sessions end-all` says of keys. */
sf_status sf_auth_command_end_keys(const sf_task *task, sf_error *error);
void sf_auth_report_keys(const sf_task *task);

/* The module's `authenticate` hook. */
const sf_user *sf_auth_key_authenticate(sf_request *req);

#endif
