-- A mailed link remembers the language and the page of whoever asked for it.
ALTER TABLE auth_link_requests ADD COLUMN next_path TEXT;
ALTER TABLE auth_tokens ADD COLUMN language TEXT;
ALTER TABLE auth_tokens ADD COLUMN next_path TEXT;

-- New recovery codes, sealed, for as long as the page of the session that made them shows them.
CREATE TABLE auth_unsaved_codes (
    user_id BIGINT PRIMARY KEY REFERENCES auth_users ON DELETE CASCADE,
    session_hash TEXT NOT NULL,
    codes TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
