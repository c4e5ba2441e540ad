-- Times are milliseconds since 1970. A key works while `generation` is its account's.
CREATE TABLE auth_api_keys (
    digest TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    generation BIGINT NOT NULL,
    name TEXT NOT NULL,
    features TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    used_at BIGINT
);
CREATE INDEX sf_auth_api_keys_by_user ON auth_api_keys (user_id);
