-- name: set_pending_secret
-- A secret waits in the session that gave the password for it, so no other session can see it.
UPDATE auth_sessions SET totp_pending = $2, totp_pending_until = $3 WHERE token_hash = $1

-- name: find_pending_secret
SELECT totp_pending, totp_pending_until FROM auth_sessions WHERE token_hash = $1

-- name: drop_pending_secrets
UPDATE auth_sessions SET totp_pending = NULL WHERE user_id = $1 AND totp_pending IS NOT NULL

-- name: holds_secret
totp_secret IS NOT NULL

-- name: set_secret
UPDATE auth_users SET totp_secret = $3, totp_step = $4
WHERE id = $1 AND generation = $2 AND totp_secret IS NULL

-- name: remove_secret
UPDATE auth_users SET totp_secret = NULL, totp_step = 0 WHERE id = $1

-- name: spend_step
UPDATE auth_users SET totp_step = $3 WHERE id = $1 AND totp_secret = $2 AND totp_step < $3

-- name: add_recovery_code
INSERT INTO auth_recovery_codes (user_id, code_hash) VALUES ($1, $2)

-- name: spend_recovery_code
DELETE FROM auth_recovery_codes WHERE user_id = $1 AND code_hash = $2

-- name: count_recovery_codes
SELECT count(*) AS remaining FROM auth_recovery_codes WHERE user_id = $1

-- name: delete_recovery_codes
DELETE FROM auth_recovery_codes WHERE user_id = $1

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
SELECT id, 'totp ' || id AS purpose, totp_secret AS sealed FROM auth_users
WHERE id > $1 AND totp_secret IS NOT NULL ORDER BY id LIMIT 500

-- name: reseal_secret
UPDATE auth_users SET totp_secret = $3 WHERE id = $1 AND totp_secret = $2

-- name: find_sealed_codes
SELECT user_id AS id, 'totp ' || user_id AS purpose, codes AS sealed FROM auth_unsaved_codes
WHERE user_id > $1 ORDER BY user_id LIMIT 500

-- name: reseal_codes
UPDATE auth_unsaved_codes SET codes = $3 WHERE user_id = $1 AND codes = $2
