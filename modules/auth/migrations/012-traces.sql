-- Releases 0.1.0 and 0.2.0 kept the events of a deleted account whole. Those of 0.1.0 have no user_id.
UPDATE auth_events SET email = NULL, address = NULL, detail = NULL
WHERE (user_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM auth_users u WHERE u.id = auth_events.user_id))
    OR (user_id IS NULL AND email IN (SELECT email FROM auth_events WHERE event = 'user-deleted'));
