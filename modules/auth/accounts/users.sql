-- name: find_user
-- The column `email` holds the account's name. Release 0.1.0 let each spelling of a domain have an
-- account, so the one given comes first.
SELECT id, email, legacy_email, features, client_generation, key_generation, unlocks, disabled,
    (SELECT count(*) FROM auth_credentials WHERE user_id = u.id AND kind = 'password' AND removed_at IS NULL) AS passwords,
    (SELECT max(id + 0) FROM auth_credentials WHERE user_id = u.id) AS newest_credential
FROM auth_users u WHERE email IN ($1, $2, $3) AND closed = 0 ORDER BY email = $1 DESC, id LIMIT 1

-- name: get_user
SELECT id, email, legacy_email, features, client_generation, key_generation, unlocks, disabled,
    (SELECT count(*) FROM auth_credentials WHERE user_id = u.id AND kind = 'password' AND added_in < $2
        AND (removed_at IS NULL OR removed_in >= $2)) AS passwords,
    (SELECT max(id + 0) FROM auth_credentials WHERE user_id = u.id) AS newest_credential
FROM auth_users u WHERE id = $1 AND closed <= $3

-- name: lock_user
UPDATE auth_users SET unlocks = unlocks WHERE id = $1

-- name: has_session
SELECT 1 AS live FROM auth_sessions WHERE token_hash = $1 AND user_id = $2

-- name: list_users
-- The walk puts these in order. With an ORDER BY here, or with EXISTS, PostgreSQL would read them all
-- for each batch. The %s stands for the kinds of second factor.
SELECT email, features, disabled, created_at, CASE WHEN
    (SELECT count(*) FROM auth_credentials WHERE user_id = auth_users.id AND removed_at IS NULL AND kind IN (%s)) > 0
    THEN '2fa' END AS factor
FROM auth_users WHERE closed = 0

-- name: add_user
INSERT INTO auth_users (email, features, created_at) VALUES ($1, '', $2) RETURNING id

-- name: set_email
UPDATE auth_users SET email = $2 WHERE id = $1

-- name: set_disabled
UPDATE auth_users SET disabled = $2 WHERE id = $1

-- name: unlock_user
UPDATE auth_users SET unlocks = unlocks + 1 WHERE id = $1

-- name: grant_feature
-- Features are words with one space between them.
UPDATE auth_users SET features = trim(replace(' ' || features || ' ', ' ' || $2 || ' ', ' ') || $2) WHERE id = $1

-- name: revoke_feature
UPDATE auth_users SET features = trim(replace(' ' || features || ' ', ' ' || $2 || ' ', ' '))
WHERE id = $1 AND features <> trim(replace(' ' || features || ' ', ' ' || $2 || ' ', ' '))

-- name: delete_signups
DELETE FROM auth_tokens WHERE email IN ($1, $2)

-- name: set_removed_in
UPDATE auth_credentials SET removed_in = $2 WHERE id = $1
