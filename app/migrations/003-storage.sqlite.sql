-- The sum of each user's files, so that checking the quota reads one row however many they have.
CREATE TABLE storage_used (
    user_id INTEGER PRIMARY KEY REFERENCES auth_users (id) ON DELETE CASCADE,
    size INTEGER NOT NULL
) STRICT;

INSERT INTO storage_used
SELECT user_id, sum(size) FROM files WHERE user_id IS NOT NULL GROUP BY user_id;

-- A file has no user when it is added, and none when it is deleted, so only this changes a sum.
CREATE TRIGGER files_change_hands AFTER UPDATE OF user_id ON files BEGIN
    UPDATE storage_used SET size = size - old.size WHERE user_id = old.user_id;
    INSERT INTO storage_used SELECT new.user_id, new.size WHERE new.user_id IS NOT NULL
    ON CONFLICT (user_id) DO UPDATE SET size = size + excluded.size;
END;
