-- name: find_session
SELECT u.id, u.email, u.features, s.used_at, s.factor_at, s.language,
    coalesce(s.confirmed_at, s.created_at) AS confirmed_at
FROM auth_sessions s JOIN auth_users u ON u.id = s.user_id
WHERE s.token_hash = $1 AND s.created_at > $2

-- name: touch_session
UPDATE auth_sessions SET used_at = $2 WHERE token_hash = $1 AND used_at < $2

-- name: confirm_session
UPDATE auth_sessions SET confirmed_at = $2 WHERE token_hash = $1

-- name: renew_session
UPDATE auth_sessions SET token_hash = $2, used_at = $3 WHERE token_hash = $1

-- name: note_factor
UPDATE auth_sessions SET factor_at = $2 WHERE token_hash = $1

-- name: note_credential
-- A session has room for one credential besides the one that it began with, so -1 stands for any.
UPDATE auth_sessions SET factor_id = CASE WHEN coalesce(factor_id, $2) = $2 THEN $2 ELSE -1 END
WHERE token_hash = $1 AND coalesce(credential_id, 0) <> $2

-- name: end_sessions_through
-- A session of release 0.1.0 or 0.2.0 has no method, and may have begun with any credential.
DELETE FROM auth_sessions WHERE user_id = $1 AND token_hash <> $2
    AND (credential_id = $3 OR factor_id IN ($3, -1) OR method IS NULL)

-- name: note_language
UPDATE auth_sessions SET language = $2 WHERE token_hash = $1

-- name: add_session
INSERT INTO auth_sessions (token_hash, user_id, created_at, used_at, address, agent, confirmed_at, factor_at, method, credential_id, factor_id, language, second_method)
VALUES ($1, $2, $3, $3, $4, $5, $6, nullif(CAST($7 AS BIGINT), 0), $8, nullif(CAST($9 AS BIGINT), 0), nullif(CAST($10 AS BIGINT), 0), $11, $12)

-- name: list_sessions
-- A session's public id is the start of its token's digest. The caller's own, $3, comes first,
-- since its latest use may not be stored yet.
SELECT substr(token_hash, 1, 16) AS id, token_hash, created_at, used_at, address, agent, method, second_method,
    (SELECT label FROM auth_credentials c WHERE c.id = credential_id) AS label
FROM auth_sessions
WHERE user_id = $1 AND created_at > $2
ORDER BY token_hash = $3 DESC, used_at DESC, created_at DESC LIMIT 100

-- name: end_session
DELETE FROM auth_sessions WHERE token_hash = $1

-- name: revoke_session
DELETE FROM auth_sessions WHERE user_id = $1 AND substr(token_hash, 1, 16) = $2

-- name: end_all_sessions
DELETE FROM auth_sessions

-- name: list_all_accounts
SELECT id FROM auth_users WHERE id > $1 ORDER BY id LIMIT $2

-- name: end_all_tokens
DELETE FROM auth_tokens
