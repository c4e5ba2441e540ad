-- Release 0.1.0 counted an account's budgets, and signed its device cookies, under its email. An
-- account of that time keeps this email for both, whatever its address becomes.
ALTER TABLE auth_users ADD COLUMN legacy_email TEXT;
UPDATE auth_users SET legacy_email = email;

-- It is no foreign key, because the log outlives an account.
ALTER TABLE auth_events ADD COLUMN user_id BIGINT;
UPDATE auth_events SET user_id =
    (SELECT id FROM auth_users u WHERE u.email = auth_events.email AND u.created_at <= auth_events.at)
WHERE email IS NOT NULL;
CREATE INDEX sf_auth_events_by_user ON auth_events (user_id, id);

ALTER TABLE auth_tokens ADD COLUMN data TEXT;
CREATE INDEX sf_auth_tokens_by_user ON auth_tokens (user_id);

-- When the owner last proved themselves in this session, if that was after it began.
ALTER TABLE auth_sessions ADD COLUMN confirmed_at BIGINT;
