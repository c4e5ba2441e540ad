-- name: find_session
SELECT u.id, u.email, u.features, s.generation, s.used_at, s.factor_at,
    coalesce(s.confirmed_at, s.created_at) AS confirmed_at
FROM auth_sessions s JOIN auth_users u ON u.id = s.user_id AND u.generation = s.generation
WHERE s.token_hash = $1 AND s.created_at > $2

-- name: touch_session
UPDATE auth_sessions SET used_at = $2 WHERE token_hash = $1 AND used_at < $2

-- name: confirm_session
UPDATE auth_sessions SET confirmed_at = $2 WHERE token_hash = $1

-- name: renew_session
UPDATE auth_sessions SET token_hash = $2, used_at = $3 WHERE token_hash = $1

-- name: note_factor
UPDATE auth_sessions SET factor_at = $2 WHERE token_hash = $1

-- name: add_session
INSERT INTO auth_sessions (token_hash, user_id, generation, created_at, used_at, address, agent)
SELECT $1, id, generation, $4, $4, $5, $6 FROM auth_users
WHERE id = $2 AND generation = $3 AND coalesce(totp_secret, '') = $7

-- name: list_sessions
-- A session's public id is the start of its token's digest. The caller's own, $4, comes first,
-- since its latest use may not be stored yet.
SELECT substr(token_hash, 1, 16) AS id, token_hash, created_at, used_at, address, agent
FROM auth_sessions
WHERE user_id = $1 AND generation = $2 AND created_at > $3
ORDER BY token_hash = $4 DESC, used_at DESC, created_at DESC LIMIT 100

-- name: end_session
DELETE FROM auth_sessions WHERE token_hash = $1

-- name: revoke_session
DELETE FROM auth_sessions WHERE user_id = $1 AND substr(token_hash, 1, 16) = $2

-- name: revoke_other_sessions
DELETE FROM auth_sessions WHERE user_id = $1 AND token_hash <> $2

-- name: end_all_sessions
DELETE FROM auth_sessions

-- name: end_all_tokens
DELETE FROM auth_tokens

-- name: end_tokens_of
DELETE FROM auth_tokens WHERE user_id = $1 AND purpose = $2
