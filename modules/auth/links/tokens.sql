-- name: add_token
INSERT INTO auth_tokens (token_hash, kind, email, user_id, expires_at, language, next_path, data)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8)

-- name: find_token
SELECT email, user_id, expires_at, language, next_path, data FROM auth_tokens WHERE token_hash = $1 AND kind = $2

-- name: spend_token
DELETE FROM auth_tokens WHERE token_hash = $1

-- name: end_tokens
-- Those whose data is $3 stay.
DELETE FROM auth_tokens WHERE user_id = $1 AND kind = $2 AND (data IS NULL OR data <> $3)

-- name: find_latest_data
SELECT data FROM auth_tokens WHERE user_id = $1 AND kind = $2 AND expires_at > $3 ORDER BY expires_at DESC LIMIT 1
