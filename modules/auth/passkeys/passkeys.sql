-- name: spend_challenge
INSERT INTO auth_passkey_spent_challenges (digest, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: sweep_challenges
DELETE FROM auth_passkey_spent_challenges
WHERE digest IN (SELECT digest FROM auth_passkey_spent_challenges WHERE expires_at <= $1 LIMIT $2)
