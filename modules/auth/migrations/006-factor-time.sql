-- When a second factor was last given in this session.
ALTER TABLE auth_sessions ADD COLUMN factor_at BIGINT;
