-- The first characters of a key, by which its owner tells it from the others.
ALTER TABLE auth_api_keys ADD COLUMN start TEXT;
