-- name: find_user
-- Release 0.1.0 let each spelling of a domain have an account, so the one given comes first.
SELECT id, email, legacy_email, password_hash, totp_secret, features, generation, unlocks, disabled
FROM auth_users WHERE email IN ($1, $2, $3) ORDER BY email = $1 DESC, id LIMIT 1

-- name: get_user
SELECT id, email, legacy_email, password_hash, totp_secret, features, generation, unlocks, disabled
FROM auth_users WHERE id = $1

-- name: lock_user
UPDATE auth_users SET unlocks = unlocks WHERE id = $1

-- name: list_users
-- The walk puts these in order. With an ORDER BY here, PostgreSQL would read them all for each batch.
-- The %s stands for the condition that an account holds a second factor.
SELECT email, features, disabled, created_at, CASE WHEN %s THEN '2fa' END AS factor FROM auth_users

-- name: add_user
INSERT INTO auth_users (email, password_hash, features, created_at) VALUES ($1, $2, '', $3)
RETURNING id, email, legacy_email, password_hash, totp_secret, features, generation, unlocks, disabled

-- name: set_email
UPDATE auth_users SET email = $2 WHERE id = $1

-- name: set_password
UPDATE auth_users SET password_hash = $3, generation = generation + 1
WHERE id = $1 AND generation = $2

-- name: renew_hash
UPDATE auth_users SET password_hash = $3 WHERE id = $1 AND generation = $2

-- name: disable_user
UPDATE auth_users SET disabled = 1, generation = generation + 1 WHERE id = $1

-- name: enable_user
UPDATE auth_users SET disabled = 0 WHERE id = $1

-- name: unlock_user
UPDATE auth_users SET unlocks = unlocks + 1 WHERE id = $1

-- name: delete_user
DELETE FROM auth_users WHERE id = $1

-- name: grant_feature
-- Features are words with one space between them.
UPDATE auth_users SET features = trim(replace(' ' || features || ' ', ' ' || $2 || ' ', ' ') || $2)
WHERE id = $1

-- name: revoke_feature
UPDATE auth_users SET features = trim(replace(' ' || features || ' ', ' ' || $2 || ' ', ' '))
WHERE id = $1 AND features <> trim(replace(' ' || features || ' ', ' ' || $2 || ' ', ' '))

-- name: spare_session
UPDATE auth_sessions SET generation = $2, totp_pending = NULL WHERE token_hash = $1

-- name: delete_old_sessions
DELETE FROM auth_sessions
WHERE user_id = $1 AND generation < (SELECT generation FROM auth_users WHERE id = $1)

-- name: delete_tokens
DELETE FROM auth_tokens WHERE user_id = $1

-- name: delete_signups
DELETE FROM auth_tokens WHERE email IN ($1, $2)

-- name: delete_addresses
DELETE FROM auth_addresses WHERE user_id = $1
