-- A file on disk is named by its row's id. A row with no user is a file on its way in or out.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER REFERENCES auth_users (id) ON DELETE SET NULL,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    spared_until INTEGER NOT NULL, -- the sweep leaves a file that is on its way in
    UNIQUE (user_id, name)
);
