-- A database of release 0.2.0 has both tables already if its app loaded the module sf-auth-notices.

-- Where each account has signed in. `mark` is a digest of the address and the browser, and the
-- latest row has the account's language.
CREATE TABLE IF NOT EXISTS auth_notice_devices (
    user_id BIGINT NOT NULL REFERENCES auth_users ON DELETE CASCADE,
    mark TEXT NOT NULL,
    generation BIGINT NOT NULL,
    language TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, mark)
) STRICT;

-- Notices over the cap, which wait to be sent as one. They belong to the address and not to the
-- account, so that neither a new email nor a deletion keeps them from the owner.
CREATE TABLE IF NOT EXISTS auth_held_notices (
    email TEXT NOT NULL,
    event TEXT NOT NULL,
    language TEXT,
    times BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    PRIMARY KEY (email, event)
) STRICT;
