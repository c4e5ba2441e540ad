-- name: list_credentials
SELECT id, user_id, handle, public_id, label, secret, detail, counter, added_at, used_at FROM auth_credentials
WHERE user_id = $1 AND kind = $2 AND added_in < $3 AND (removed_at IS NULL OR removed_in >= $3) ORDER BY id

-- name: find_credential
SELECT id, user_id, handle, public_id, label, secret, detail, counter, added_at, used_at FROM auth_credentials
WHERE kind = $1 AND handle = $2 AND removed_at IS NULL

-- name: has_credential
SELECT 1 AS live FROM auth_credentials WHERE id = $1 AND user_id = $2 AND removed_at IS NULL

-- name: add_credential
INSERT INTO auth_credentials (user_id, kind, handle, public_id, label, secret, detail, counter, added_at, added_in, doubted_until)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING RETURNING id

-- name: find_session_origin
-- A session that 0.1.0 or 0.2.0 opened has no method.
SELECT s.method, s.credential_id, c.doubted_until
FROM auth_sessions s LEFT JOIN auth_credentials c ON c.id = s.credential_id WHERE s.token_hash = $1

-- name: find_password_before
SELECT doubted_until FROM auth_credentials
WHERE user_id = $1 AND kind = 'password' AND added_in < $2 AND (removed_at IS NULL OR removed_in >= $2)

-- name: use_credential
-- A passkey that is synced between devices keeps no count, and always says 0.
UPDATE auth_credentials SET counter = $2, used_at = $3
WHERE id = $1 AND (removed_at IS NULL OR removed_in >= $4) AND (counter < $2 OR counter = 0)

-- name: label_credential
UPDATE auth_credentials SET label = $2 WHERE id = $1

-- name: renew_secret
UPDATE auth_credentials SET secret = $2 WHERE id = $1

-- name: remove_credentials
UPDATE auth_credentials SET removed_at = $4, removed_in = $5
WHERE user_id = $1 AND kind = $2 AND removed_at IS NULL AND CAST($3 AS BIGINT) IN (0, id)
