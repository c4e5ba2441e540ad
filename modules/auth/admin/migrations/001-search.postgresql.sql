-- Names that start alike stand together only in the order of their bytes. SQLite calls that order
-- "binary", so with this name one statement searches both databases.
CREATE COLLATION IF NOT EXISTS "binary" FROM pg_catalog."C";
CREATE INDEX sf_auth_users_by_bytes ON auth_users (email COLLATE "binary");
