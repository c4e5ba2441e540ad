-- The journal of the last week's changes, with the account as it was just before each. It has no
-- foreign key, since a deletion is a change too. `address` is NULL unless a request made the change.
CREATE TABLE auth_changes (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id BIGINT NOT NULL,
    at BIGINT NOT NULL,
    event TEXT NOT NULL,
    name_before TEXT NOT NULL,
    client_generation_before BIGINT NOT NULL,
    address TEXT,
    agent TEXT
) STRICT;
CREATE INDEX sf_auth_changes_by_user ON auth_changes (user_id, id);
CREATE INDEX sf_auth_changes_by_time ON auth_changes (at);

-- `added_in` and `removed_in` are changes, so an account had a credential just before change N if
-- added_in < N and removed_in is NULL or at least N. One that is older than the journal has 0.
CREATE TABLE auth_credentials (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    kind TEXT NOT NULL,
    handle TEXT,
    public_id TEXT,
    label TEXT,
    secret TEXT,
    detail TEXT,
    counter BIGINT NOT NULL DEFAULT 0,
    added_at BIGINT NOT NULL,
    added_in BIGINT NOT NULL DEFAULT 0,
    used_at BIGINT,
    removed_at BIGINT,
    removed_in BIGINT
) STRICT;

INSERT INTO auth_credentials (user_id, kind, secret, added_at)
SELECT id, 'password', password_hash, created_at FROM auth_users WHERE password_hash <> '';
INSERT INTO auth_credentials (user_id, kind, secret, counter, added_at)
SELECT id, 'totp', totp_secret, totp_step, created_at FROM auth_users WHERE totp_secret IS NOT NULL;
INSERT INTO auth_credentials (user_id, kind, secret, added_at)
SELECT id, 'recovery-code', code_hash, created_at FROM auth_recovery_codes JOIN auth_users ON id = user_id;

CREATE INDEX sf_auth_credentials_by_user ON auth_credentials (user_id, kind);
CREATE UNIQUE INDEX sf_auth_credentials_by_handle ON auth_credentials (kind, handle)
    WHERE handle IS NOT NULL AND removed_at IS NULL;
CREATE INDEX sf_auth_credentials_by_removal ON auth_credentials (removed_at) WHERE removed_at IS NOT NULL;

DROP TABLE auth_recovery_codes;
ALTER TABLE auth_users DROP COLUMN password_hash;
ALTER TABLE auth_users DROP COLUMN totp_secret;
ALTER TABLE auth_users DROP COLUMN totp_step;

-- A session or a token lives as long as its row.
DELETE FROM auth_sessions WHERE generation <> (SELECT generation FROM auth_users WHERE id = user_id);
ALTER TABLE auth_sessions DROP COLUMN generation;
ALTER TABLE auth_sessions ADD COLUMN method TEXT;
ALTER TABLE auth_sessions ADD COLUMN credential_id BIGINT;
ALTER TABLE auth_sessions ADD COLUMN factor_id BIGINT;

DELETE FROM auth_tokens WHERE generation <> (SELECT generation FROM auth_users WHERE id = user_id);
ALTER TABLE auth_tokens DROP COLUMN generation;
ALTER TABLE auth_tokens ADD COLUMN kind TEXT;
UPDATE auth_tokens SET kind = CASE purpose
    WHEN 0 THEN 'reset' WHEN 1 THEN 'signup' WHEN 2 THEN 'challenge' WHEN 3 THEN 'hint' WHEN 10 THEN 'email' END;
ALTER TABLE auth_tokens DROP COLUMN purpose;

-- Device cookies are not stored, and API keys are another module's, so a counter ends each.
ALTER TABLE auth_users ADD COLUMN key_generation BIGINT NOT NULL DEFAULT 1;
UPDATE auth_users SET key_generation = generation WHERE generation <> 1;
ALTER TABLE auth_users RENAME COLUMN generation TO client_generation;
