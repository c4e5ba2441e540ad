-- Reset links, sign-up links (which have no account yet) and second-factor challenges.
CREATE TABLE auth_tokens (
    token_hash TEXT PRIMARY KEY,
    purpose BIGINT NOT NULL,
    email TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE auth_addresses (
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    address TEXT NOT NULL,
    generation BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, address)
);

CREATE TABLE auth_recovery_codes (
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    code_hash TEXT NOT NULL,
    PRIMARY KEY (user_id, code_hash)
);

CREATE INDEX auth_sessions_by_user ON auth_sessions (user_id);
CREATE INDEX auth_sessions_by_age ON auth_sessions (created_at);
CREATE INDEX auth_sessions_by_use ON auth_sessions (used_at);
CREATE INDEX auth_tokens_by_email ON auth_tokens (email);
CREATE INDEX auth_tokens_by_expiry ON auth_tokens (expires_at);
CREATE INDEX auth_addresses_by_expiry ON auth_addresses (expires_at);
CREATE INDEX auth_events_by_time ON auth_events (at);
CREATE INDEX auth_events_by_email ON auth_events (email, id);
