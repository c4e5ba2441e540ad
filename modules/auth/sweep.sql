-- name: sweep_idle_sessions
DELETE FROM auth_sessions
WHERE token_hash IN (SELECT token_hash FROM auth_sessions WHERE used_at <= $1 LIMIT $2)

-- name: sweep_old_sessions
DELETE FROM auth_sessions
WHERE token_hash IN (SELECT token_hash FROM auth_sessions WHERE created_at <= $1 LIMIT $2)

-- name: sweep_tokens
DELETE FROM auth_tokens
WHERE token_hash IN
    (SELECT token_hash FROM auth_tokens WHERE expires_at <= $1 AND next_path IS NULL LIMIT $2)

-- name: sweep_tokens_with_next
DELETE FROM auth_tokens
WHERE token_hash IN (SELECT token_hash FROM auth_tokens WHERE expires_at <= $1 LIMIT $2)

-- name: sweep_unsaved_codes
DELETE FROM auth_unsaved_codes
WHERE user_id IN (SELECT user_id FROM auth_unsaved_codes WHERE expires_at <= $1 LIMIT $2)

-- name: sweep_addresses
DELETE FROM auth_addresses
WHERE expires_at <= $1 AND (user_id, address) IN
    (SELECT user_id, address FROM auth_addresses WHERE expires_at <= $1 LIMIT $2)

-- name: sweep_events
DELETE FROM auth_events WHERE id IN (SELECT id FROM auth_events WHERE at <= $1 LIMIT $2)
