-- Each %s stands for a list of parameters, so that one statement serves many accounts.

-- name: find_taken
SELECT email FROM auth_users WHERE email IN (VALUES %s)

-- name: add_users
INSERT INTO auth_users (email, features, created_at, disabled) VALUES %s
RETURNING id, email

-- name: add_passwords
INSERT INTO auth_credentials (user_id, kind, secret, added_at) VALUES %s

-- name: add_changes
INSERT INTO auth_changes (user_id, at, event, name_before, client_generation_before)
SELECT id, created_at, 'user-added', email, client_generation FROM auth_users WHERE email IN (VALUES %s)

-- name: add_events
INSERT INTO auth_events (at, event, user_id, email, detail) VALUES %s

-- name: end_signups
DELETE FROM auth_tokens WHERE email IN (VALUES %s)
