-- name: find_key
SELECT k.id, k.user_id, k.name, k.created_at, k.features, k.used_at, u.email, u.features AS owner_features
FROM auth_api_keys k JOIN auth_users u ON u.id = k.user_id AND u.key_generation = k.generation
WHERE k.digest = $1 AND u.disabled = 0 AND (k.expires_at IS NULL OR k.expires_at > $2)

-- name: touch_key
UPDATE auth_api_keys SET used_at = $2 WHERE digest = $1 AND coalesce(used_at, 0) < $2

-- name: count_keys
SELECT count(*) AS count FROM auth_api_keys WHERE user_id = $1

-- name: add_key
INSERT INTO auth_api_keys (digest, id, user_id, generation, name, features, created_at, expires_at, start, credential_id, factor_id)
VALUES ($1, $2, $3, (SELECT key_generation FROM auth_users WHERE id = $3), $4, $5, $6, $7, $8,
    (SELECT credential_id FROM auth_sessions WHERE token_hash = $9),
    (SELECT CASE WHEN method IS NULL THEN -1 ELSE factor_id END FROM auth_sessions WHERE token_hash = $9))

-- name: list_keys
SELECT digest, id, generation, name, start, features, created_at, expires_at, used_at,
    (SELECT key_generation FROM auth_users u WHERE u.id = user_id) AS key_generation
FROM auth_api_keys WHERE user_id = $1 ORDER BY created_at DESC, name, id

-- name: count_working_keys
SELECT count(*) AS count
FROM auth_api_keys k JOIN auth_users u ON u.id = k.user_id AND u.key_generation = k.generation
WHERE k.expires_at IS NULL OR k.expires_at > $1

-- name: end_all_keys
-- No account has this generation. The keys stay in their owners' lists, to show what has ended.
UPDATE auth_api_keys SET generation = 0

-- name: end_keys_of_removed
-- Passkeys and identities have a handle. A factor_id of -1 stands for any that the account had then.
UPDATE auth_api_keys SET generation = 0
WHERE user_id = $1 AND generation <> 0 AND EXISTS (
    SELECT 1 FROM auth_credentials c
    WHERE c.user_id = $1 AND c.handle IS NOT NULL AND c.removed_at IS NOT NULL
        AND (c.id IN (credential_id, factor_id)
            OR (factor_id = -1 AND auth_api_keys.created_at BETWEEN c.added_at AND c.removed_at)))

-- name: list_key_owners
SELECT DISTINCT user_id AS id FROM auth_api_keys WHERE user_id > $1 ORDER BY user_id LIMIT $2

-- name: revoke_key
DELETE FROM auth_api_keys WHERE user_id = $1 AND id = $2 RETURNING name
