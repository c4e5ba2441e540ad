-- `credential_id`, `user_handle` and `public_key`, which is a COSE key, are in URL-safe Base64.
-- `id` is the start of the digest of `credential_id`, which may be too long for an address.
CREATE TABLE auth_passkeys (
    id TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    credential_id TEXT NOT NULL,
    user_handle TEXT NOT NULL,
    public_key TEXT NOT NULL,
    sign_count BIGINT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    used_at BIGINT
);
CREATE INDEX sf_auth_passkeys_by_user ON auth_passkeys (user_id);

-- A challenge is stored only once it has been answered, and then until it has expired.
CREATE TABLE auth_passkey_spent_challenges (
    digest TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sf_auth_passkey_spent_challenges_by_expiry ON auth_passkey_spent_challenges (expires_at);
