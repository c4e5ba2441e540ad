-- What the session that made a key had used, as in auth_sessions. The key ends with those credentials.
ALTER TABLE auth_api_keys ADD COLUMN credential_id BIGINT;
ALTER TABLE auth_api_keys ADD COLUMN factor_id BIGINT;
