-- name: add_token
INSERT INTO auth_tokens
    (token_hash, purpose, email, user_id, generation, expires_at, language, next_path, data)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)

-- name: find_token
SELECT email, user_id, generation, expires_at, language, next_path, data FROM auth_tokens
WHERE token_hash = $1 AND purpose = $2

-- name: spend_token
DELETE FROM auth_tokens WHERE token_hash = $1
