INSERT INTO auth_credentials (user_id, kind, handle, public_id, label, detail, added_at)
SELECT user_id, 'oidc', issuer || ' ' || subject, id, email, issuer, created_at
FROM auth_identities ORDER BY created_at, issuer;

DROP TABLE auth_identities;
