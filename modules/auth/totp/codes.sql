-- name: set_pending_secret
-- A secret waits in the session that gave the password for it, so no other session can see it.
UPDATE auth_sessions SET totp_pending = $2, totp_pending_until = $3 WHERE token_hash = $1

-- name: find_pending_secret
SELECT totp_pending, totp_pending_until FROM auth_sessions WHERE token_hash = $1

-- name: spend_recovery_code
DELETE FROM auth_credentials WHERE id = $1

-- name: add_unsaved_codes
INSERT INTO auth_unsaved_codes (user_id, session_hash, codes, expires_at) VALUES ($1, $2, $3, $4)

-- name: find_unsaved_codes
SELECT codes FROM auth_unsaved_codes WHERE user_id = $1 AND session_hash = $2 AND expires_at > $3

-- name: forget_unsaved_codes
DELETE FROM auth_unsaved_codes WHERE user_id = $1 AND session_hash = $2

-- name: delete_unsaved_codes
DELETE FROM auth_unsaved_codes WHERE user_id = $1

-- name: find_sealed_enrolments
-- An account may have several, so a limit could cut its rows in two. They are few.
SELECT user_id AS id, 'totp ' || user_id AS purpose, totp_pending AS sealed FROM auth_sessions
WHERE user_id > $1 AND totp_pending IS NOT NULL ORDER BY user_id

-- name: reseal_enrolment
UPDATE auth_sessions SET totp_pending = $3 WHERE user_id = $1 AND totp_pending = $2

-- name: find_sealed_secrets
SELECT id, 'totp ' || user_id AS purpose, secret AS sealed FROM auth_credentials
WHERE id > $1 AND kind = 'totp' ORDER BY id LIMIT 500

-- name: reseal_secret
UPDATE auth_credentials SET secret = $3 WHERE id = $1 AND secret = $2

-- name: find_sealed_codes
SELECT user_id AS id, 'totp ' || user_id AS purpose, codes AS sealed FROM auth_unsaved_codes
WHERE user_id > $1 ORDER BY user_id LIMIT 500

-- name: reseal_codes
UPDATE auth_unsaved_codes SET codes = $3 WHERE user_id = $1 AND codes = $2
