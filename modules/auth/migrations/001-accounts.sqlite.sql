-- Times are milliseconds since 1970. `generation` rises when the password changes or the account
-- is disabled; a session, token or address that carries an earlier one is dead.
CREATE TABLE auth_users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    features TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    generation BIGINT NOT NULL DEFAULT 1,
    disabled BIGINT NOT NULL DEFAULT 0,
    unlocks BIGINT NOT NULL DEFAULT 0,
    totp_secret TEXT,
    totp_step BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE auth_sessions (
    token_hash TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    generation BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    used_at BIGINT NOT NULL,
    address TEXT NOT NULL,
    agent TEXT NOT NULL,
    totp_pending TEXT,
    totp_pending_until BIGINT
) WITHOUT ROWID;

CREATE TABLE auth_link_requests (
    id INTEGER PRIMARY KEY,
    purpose BIGINT NOT NULL,
    email TEXT NOT NULL,
    language TEXT NOT NULL,
    address TEXT NOT NULL
);

CREATE TABLE auth_events (
    id INTEGER PRIMARY KEY,
    at BIGINT NOT NULL,
    event TEXT NOT NULL,
    email TEXT,
    address TEXT,
    detail TEXT
);
