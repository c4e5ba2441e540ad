-- name: find_identity
SELECT user_id FROM auth_identities WHERE issuer = $1 AND subject = $2

-- name: add_identity
INSERT INTO auth_identities (issuer, subject, id, user_id, email, created_at)
VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING

-- name: list_identities
SELECT id, issuer, subject, email, created_at FROM auth_identities WHERE user_id = $1
ORDER BY created_at, issuer

-- name: remove_identity
DELETE FROM auth_identities WHERE user_id = $1 AND id = $2 RETURNING issuer
