-- name: list_devices
SELECT mark, generation, language FROM auth_notice_devices WHERE user_id = $1 ORDER BY seen_at DESC

-- name: note_device
INSERT INTO auth_notice_devices (user_id, mark, generation, language, seen_at)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (user_id, mark) DO UPDATE
SET generation = excluded.generation, language = excluded.language, seen_at = excluded.seen_at

-- name: forget_device
DELETE FROM auth_notice_devices WHERE user_id = $1 AND mark = $2

-- name: set_language
UPDATE auth_notice_devices SET language = $2 WHERE user_id = $1 AND language <> $2

-- name: find_earlier_sign_in
SELECT id FROM auth_events WHERE user_id = $1 AND event = 'login' LIMIT 1

-- name: hold_notice
INSERT INTO auth_held_notices (email, event, language, times, first_at) VALUES ($1, $2, $3, 1, $4)
ON CONFLICT (email, event) DO UPDATE SET times = auth_held_notices.times + 1

-- name: list_due_notices
SELECT email, event FROM auth_held_notices WHERE first_at <= $1 LIMIT $2

-- name: take_held_notice
DELETE FROM auth_held_notices WHERE email = $1 AND event = $2 RETURNING language, times, first_at
