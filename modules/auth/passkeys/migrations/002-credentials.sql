INSERT INTO auth_credentials (user_id, kind, handle, public_id, label, secret, detail, counter, added_at, used_at)
SELECT user_id, 'passkey', credential_id, id, name, public_key, user_handle, sign_count, created_at, used_at
FROM auth_passkeys ORDER BY created_at, id;

DROP TABLE auth_passkeys;
