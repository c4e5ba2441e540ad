CREATE TABLE bookmarks (
    user_id BIGINT NOT NULL REFERENCES auth_users (id) ON DELETE CASCADE,
    url TEXT NOT NULL,
    PRIMARY KEY (user_id, url)
) STRICT;
