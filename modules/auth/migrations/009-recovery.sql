-- The address that a change's recovery link goes to, and the link's digest once it is mailed. Both
-- are NULL for a change that has no link, or whose link has ended.
ALTER TABLE auth_changes ADD COLUMN link_address TEXT;
ALTER TABLE auth_changes ADD COLUMN link_hash TEXT;
CREATE UNIQUE INDEX sf_auth_changes_by_link ON auth_changes (link_hash) WHERE link_hash IS NOT NULL;
CREATE INDEX sf_auth_changes_by_link_address ON auth_changes (link_address) WHERE link_address IS NOT NULL;

-- A credential that the mailbox alone could get is no proof for the changes before this time.
ALTER TABLE auth_credentials ADD COLUMN doubted_until BIGINT NOT NULL DEFAULT 0;

-- A deleted account keeps its row for a while, with a placeholder for its email.
ALTER TABLE auth_users ADD COLUMN closed BIGINT NOT NULL DEFAULT 0;

-- Deletions under way. `name` is the account's until the deletion is final. `addresses` are all that
-- it has had, with spaces between them, until their mail is deleted.
CREATE TABLE auth_deletions (
    user_id BIGINT PRIMARY KEY,
    name TEXT,
    addresses TEXT,
    due_at BIGINT NOT NULL
) STRICT;
CREATE INDEX sf_auth_deletions_by_time ON auth_deletions (due_at);
CREATE INDEX sf_auth_deletions_by_name ON auth_deletions (name);
