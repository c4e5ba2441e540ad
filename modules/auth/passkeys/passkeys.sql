-- name: list_passkeys
SELECT id, credential_id, name, created_at, used_at FROM auth_passkeys
WHERE user_id = $1 ORDER BY created_at, id

-- name: holds_passkeys
-- For EXISTS, PostgreSQL may choose to read all passkeys for each batch of accounts.
(SELECT count(*) FROM auth_passkeys WHERE user_id = auth_users.id) > 0

-- name: find_passkey
SELECT id, user_id, user_handle, public_key FROM auth_passkeys WHERE id = $1 AND credential_id = $2

-- name: add_passkey
INSERT INTO auth_passkeys
    (id, user_id, credential_id, user_handle, public_key, sign_count, name, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING

-- name: use_passkey
-- A passkey that is synced between devices keeps no count, and always says 0.
UPDATE auth_passkeys SET sign_count = $2, used_at = $3
WHERE id = $1 AND (sign_count < $2 OR sign_count = 0)

-- name: rename_passkey
UPDATE auth_passkeys SET name = $3 WHERE user_id = $1 AND id = $2

-- name: remove_passkey
DELETE FROM auth_passkeys WHERE user_id = $1 AND id = $2

-- name: remove_passkeys
DELETE FROM auth_passkeys WHERE user_id = $1

-- name: spend_challenge
INSERT INTO auth_passkey_spent_challenges (digest, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: sweep_challenges
DELETE FROM auth_passkey_spent_challenges
WHERE digest IN (SELECT digest FROM auth_passkey_spent_challenges WHERE expires_at <= $1 LIMIT $2)
